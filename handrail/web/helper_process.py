"""A second Python process, which lets a busy server use a second core for work that needs no database.

It starts when it is first needed. It ends after a quiet spell, and when the server ends in any way, since that closes
its input. `ProcessPoolExecutor` does neither, and passes each call through two more threads that wait for the GIL.
"""

import gc
import logging
import math
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import django

logger = logging.getLogger(__name__)
Result = TypeVar("Result")
_PATIENCE = 0.25  # seconds that a caller waits for its turn, so that one slow call does not hold up the others
_BUFFER = 1024 * 1024  # A result is read in one piece, since the reader waits for the GIL after each piece.


class HelperProcess:
    def __init__(self, *, quiet_seconds: float = 30) -> None:
        self._quiet_seconds = quiet_seconds
        self._turn = threading.Lock()
        self._process: Any = None
        self._used_at = self._failed_at = -math.inf

    def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Call a function that changes nothing. If the process stays busy or has just failed, the call is made here."""
        if time.monotonic() > self._failed_at + self._quiet_seconds and self._turn.acquire(timeout=_PATIENCE):
            self._used_at = time.monotonic()
            try:
                result: Result = self._ask(pickle.dumps((function, arguments)))
                return result
            except Exception as error:  # After any failure, the next caller could read the rest of this answer.
                logger.warning("The helper process failed, so the server does its work for a while: %r", error)
                self._failed_at = time.monotonic()
                self._end()
            finally:
                self._used_at = time.monotonic()
                self._turn.release()
        return function(*arguments)

    def _ask(self, call: bytes) -> Any:
        if self._process is None:
            self._process = _start()
            threading.Thread(target=self._end_when_quiet, args=[self._process], name="helper", daemon=True).start()
        self._process.stdin.write(call)
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)

    def _end_when_quiet(self, process: subprocess.Popen[bytes]) -> None:
        """End the process when it has had no call for a while, or has not answered one in that time."""
        while self._process is process and time.monotonic() < self._used_at + self._quiet_seconds:
            time.sleep(self._quiet_seconds / 4)
        if self._turn.locked():
            process.kill()  # Its caller then gets an error, and gives up the turn.
        with self._turn:
            if self._process is process:
                self._end()

    def _end(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(OSError), process:
                process.kill()


def _start() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},  # so that it finds the same code, and no other
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=_BUFFER,
        pipesize=_BUFFER,
        start_new_session=True,  # or it would get the terminal's Ctrl+C
    )


def _answer_calls() -> None:
    calls, results, sys.stdout = sys.stdin.buffer, sys.stdout.buffer, sys.stderr
    gc.set_threshold(50_000)
    django.setup()
    # If a call fails, the server makes it again and logs the error, with the filters that keep secrets out of its log.
    with suppress(Exception):
        while True:
            function, arguments = pickle.load(calls)
            results.write(pickle.dumps(function(*arguments)))
            results.flush()


if __name__ == "__main__":
    _answer_calls()
