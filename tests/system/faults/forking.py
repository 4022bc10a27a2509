"""Starts servers quickly, by forking them from a process that has done nothing but import the code.

Each fork runs `handrail serve` from its beginning, so it opens the database and recovers it as any new server would.
"""

import gc
import os
import re
import signal
import sys
import threading
import traceback
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages

from tests.support.programs import eventually
from tests.support.servers import Running

ROOT = Path(__file__).parents[3]
PRELOADED = ("uvicorn", "handoffs", "decisions", "handrail.api", "handrail.server", "handrail.notifications")


class ForkedServers(Running):
    def __init__(self, env):
        super().__init__([sys.executable, "-m", __name__], env, ready="Ready to fork", cwd=ROOT)

    @contextmanager
    def one_to_kill(self):
        """Start a server and give its port. The server gets SIGKILL when the block ends."""
        before = len(self.output)

        def printed(pattern):
            found = eventually(lambda: re.search(f"{pattern}|Traceback", self.output[before:]), 90)
            assert "Traceback" not in self.output[before:], self.output[before:]
            return int(found[1])

        self.process.send_signal(signal.SIGUSR1)
        pid = printed(r"Forked (\d+)\n")
        try:
            yield printed(r"Handrail is at \S+:(\d+)\n")
        finally:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        assert printed(r"Ended with (\S+)\n") == -signal.SIGKILL


def _preload():
    import django
    from django.conf import settings
    from django.db import connection

    os.environ["DJANGO_SETTINGS_MODULE"] = "handrail.settings"
    django.setup()
    for name in (settings.ROOT_URLCONF, "handrail.page_urls", "handrail.cli", "handrail.asgi", "PIL.Image"):
        import_module(name)
    for name in PRELOADED:
        for module in walk_packages(import_module(name).__path__, f"{name}."):
            if not re.search(r"migrations|__main__|websockets|workers|background\.(broker|worker)", module.name):
                with suppress(ImportError):  # uvicorn has modules for libraries that are not installed
                    import_module(module.name)
    # A fork must inherit neither of these.
    assert connection.connection is None
    assert threading.active_count() == 1
    gc.freeze()


def _serve():
    from handrail.cli import main

    try:
        print("Forked", os.getpid(), flush=True)
        main(["serve", "--port", "0"])
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


if __name__ == "__main__":
    _preload()
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    print("Ready to fork", flush=True)
    while signal.sigwait([signal.SIGUSR1]):
        if not (child := os.fork()):
            _serve()
        print("Ended with", os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
