"""Finding, installing and starting the programs that the tests use.

`python -m tests.support.programs` installs those that are missing, and needs only the standard library.
"""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

# Each by its Debian package, with the names that its program goes by.
PROGRAMS = {
    "chromium": ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "google-chrome-stable"),
    "full-chromium": ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable"),
    "firefox-esr": ("firefox-esr", "firefox"),
    "postgresql": ("pg_ctl",),
    "redis-server": ("redis-server", "valkey-server"),
    "nodejs": ("node", "nodejs"),
    "npm": ("npm",),
    "nginx-light": ("nginx",),
}
# The same engine without a browser's windows, which starts several times faster. Older Debians lack it.
_LIGHTER = {"chromium": "chromium-headless-shell"}
# The lighter one cannot show notifications, so the test of them needs the whole browser.
_PACKAGES = {"full-chromium": "chromium"}
IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0


def in_ci():
    return os.environ.get("CI", "").lower() == "true"


def find(package):
    off_the_path = [*sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True), "/usr/sbin"]
    path = os.pathsep.join([os.environ.get("PATH", ""), *map(str, off_the_path)])
    return next(filter(None, (shutil.which(name, path=path) for name in PROGRAMS[package])), None)


def how_to_get(package):
    name = _PACKAGES.get(package, package)
    return f"{name} was not found. Install it (`apt-get install {name}` on Debian) and put it on PATH."


def need(package):
    """The program's path. Without it the test is skipped or, in CI, fails."""
    import pytest

    return find(package) or (pytest.fail if in_ci() else pytest.skip)(how_to_get(package))


def install_missing():
    missing = [package for package in PROGRAMS if not find(package)]
    if missing and IS_ROOT and shutil.which("apt-get"):
        print("Installing", ", ".join(missing), flush=True)
        env = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
        subprocess.run(["apt-get", "update", "-qq"], env=env, check=False)
        for names in (_PACKAGES | _LIGHTER, _PACKAGES):
            packages = [names.get(package, package) for package in missing]
            install = ["apt-get", "install", "-qq", "--no-install-recommends", *packages]
            if not subprocess.run(install, env=env, check=False, stdout=subprocess.DEVNULL).returncode:
                break


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while True:
        began = time.monotonic()
        if result := condition():
            return result
        assert began < deadline, f"{condition} did not come true in {seconds} s"
        # A condition that makes a request is asked less often, since it slows down what it waits for.
        time.sleep(min(0.02 + 4 * (time.monotonic() - began), 0.1))


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class PostgreSQL:
    """A cluster of our own on a free port, which can be stopped and started again."""

    def __init__(self, pg_ctl, options=""):
        self._options = options
        self._pg_ctl, self._port, self._is_running = Path(pg_ctl).resolve(), free_port(), False
        self._user = "nobody" if IS_ROOT else None  # PostgreSQL refuses to run as root
        self.url = f"postgresql://handrail@127.0.0.1:{self._port}/postgres"

    def _control(self, *arguments):
        command = [self._pg_ctl, "--silent", "-D", f"{self._folder}/data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, env={**os.environ, "LC_ALL": "C"})

    def start(self):
        options = f"-h 127.0.0.1 -p {self._port} -k {self._folder} {self._options}"
        self._control("start", "-l", f"{self._folder}/log", "-o", options)
        self._is_running = True

    def stop(self, mode="fast"):
        if self._is_running:
            self._control("stop", "-m", mode)
            self._is_running = False

    def __enter__(self):
        with ExitStack() as stack:
            self._folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="handrail-pg-"))
            if self._user:
                shutil.chown(self._folder, self._user)
            self._control("initdb", "-o", "--auth=trust --username=handrail --encoding=UTF8 --no-sync")
            self.start()
            stack.callback(self.stop, "immediate")
            self._close = stack.pop_all().close
        return self

    def __exit__(self, *_):
        self._close()


class Redis:
    """A Redis of our own on a free port. It stores nothing, so it starts empty each time."""

    def __init__(self, program, *options):
        self._program, self._options, self._port = program, options, free_port()
        self.url = f"redis://127.0.0.1:{self._port}/0"

    def start(self):
        command = [self._program, "--bind", "127.0.0.1", "--port", str(self._port), "--save", "", *self._options]
        self._folder = tempfile.TemporaryDirectory()  # A replica writes what it receives to a file.
        self._process = subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=self._folder.name)
        try:
            eventually(lambda: listens(self._port))
        except BaseException:
            self.stop()
            raise

    def kill(self):
        self._process.kill()
        self.stop()

    def stop(self):
        self._process.terminate()
        self._process.wait()
        self._folder.cleanup()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()


@contextmanager
def postgresql(pg_ctl, options=""):
    with PostgreSQL(pg_ctl, options) as cluster:
        yield cluster.url


@contextmanager
def redis(program):
    with Redis(program) as server:
        yield server.url


if __name__ == "__main__":
    install_missing()
