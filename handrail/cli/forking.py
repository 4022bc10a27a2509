"""Runs one-off work in a child process, because Python seldom gives memory back to the system."""

import os
import sys
import threading
from collections.abc import Callable


def in_child(work: Callable[[], object]) -> None:
    """Do the work in a copy of this process, and wait for it. Call this before any thread has started.

    An error is reported by the child in the usual way, and this process then exits too. Forking is safe only on Linux,
    so other systems do the work in this process.
    """
    if sys.platform != "linux":
        work()
        return
    from django.db import connections

    connections.close_all()
    sys.stdout.flush()
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        os.close(writing)
        threading.Thread(target=_end_with_parent, args=[reading], daemon=True).start()
        work()
        connections.close_all()
        sys.stdout.flush()
        os._exit(0)
    os.close(reading)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    os.close(writing)
    if status:
        sys.exit(status if status > 0 else f"handrail: the start was stopped by signal {-status}.")


def _end_with_parent(pipe: int) -> None:
    os.read(pipe, 1)  # Nothing is ever written, so this returns only when the parent has gone.
    os._exit(1)
