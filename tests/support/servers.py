"""`handrail` as a real process."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.programs import eventually

HANDRAIL = [sys.executable, "-m", "handrail"]
# For `handrail_after`. It makes the rate limit's minute last one second.
SHORT_MINUTE = "from handrail.web import rate_limit; rate_limit._MINUTE /= 60"


def handrail_after(code):
    """Return a command that runs `code`, which may change a limit that has no setting, and then acts as `handrail`."""
    setup = "import os, django; os.environ['DJANGO_SETTINGS_MODULE'] = 'handrail.settings'; django.setup()"
    return [sys.executable, "-c", f"{setup}\n{code}\nimport handrail.cli; handrail.cli.main()"]


def clean_environment(**variables):
    # With PYTHONDONTWRITEBYTECODE, every process would compile all that it imports again.
    dropped = ("HANDRAIL_", "DJANGO_", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE")
    return {name: value for name, value in os.environ.items() if not name.startswith(dropped)} | variables


class Running:
    """A command that keeps running, once it has printed that it is `ready`."""

    def __init__(self, command, env, *, ready, cwd=None, seconds=90):
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name) / "log"
        with self._log.open("w") as log:
            self.process = subprocess.Popen(command, env=env, cwd=cwd, stdout=log, stderr=log)
        try:
            eventually(lambda: ready in self.output or self.process.poll() is not None, seconds)
            assert self.process.poll() is None, self.output
        except BaseException:
            self.stop()
            raise

    @property
    def output(self):
        return self._log.read_text()

    def printed(self, pattern):
        return eventually(lambda: re.search(pattern, self.output))[1]

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.process.kill()
            self._folder.cleanup()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


class Server(Running):
    def __init__(self, env, *arguments, port=0, command=HANDRAIL, cwd=None):
        super().__init__([*command, "serve", "--port", str(port), *arguments], env, ready="Its data is in", cwd=cwd)
        self.url = self.printed(r"Handrail is at (\S+)")
        self.port = port or int(self.url.rpartition(":")[2])


class Worker(Running):
    def __init__(self, env):
        super().__init__([*HANDRAIL, "worker"], env, ready="The worker is running")
