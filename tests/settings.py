"""The product's settings, with a data folder of the test run's own."""

import atexit
import gc
import os
import shutil
import tempfile

gc.set_threshold(50_000)  # as the `handrail` command does
for name in [name for name in os.environ if name.startswith("HANDRAIL_") and not name.startswith("HANDRAIL_TEST_")]:
    del os.environ[name]
# In memory where there is room, since each commit is flushed and no test here depends on that.
_MEMORY = "/dev/shm" if os.access("/dev/shm", os.W_OK) and shutil.disk_usage("/dev/shm").free > 2**31 else None
os.environ["HANDRAIL_DATA"] = tempfile.mkdtemp(prefix="handrail-test-", dir=_MEMORY)
os.environ["HANDRAIL_DATABASE_URL"] = os.environ.get("HANDRAIL_TEST_DATABASE_URL", "")
atexit.register(shutil.rmtree, os.environ["HANDRAIL_DATA"], ignore_errors=True)

from handrail.settings import *  # noqa: E402, F403
from handrail.settings import DATABASES  # noqa: E402

if DATABASES["default"]["ENGINE"] == "handrail.sqlite":
    # A file, not memory: threads and servers share it, and the write lock is under test too.
    DATABASES["default"]["TEST"] = {"NAME": str(DATABASES["default"]["NAME"])}
else:
    # Emptying the tables after a test can deadlock with a server's job. That one must give way, as it tries again.
    DATABASES["default"].setdefault("OPTIONS", {})["options"] = "-c deadlock_timeout=20s"
PASSWORD_HASHERS = [
    "django.contrib.auth.hashers.MD5PasswordHasher",
    "django.contrib.auth.hashers.PBKDF2PasswordHasher",
]
