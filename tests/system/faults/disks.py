"""Ways for a server's disk to be full, none of which touches the machine's own."""

import os
import resource
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest


@contextmanager
def small_disk(megabytes):
    """A tmpfs, or None where mounting is not allowed."""
    with tempfile.TemporaryDirectory(prefix="handrail-disk-") as folder:
        command = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", folder]
        if subprocess.run(command, capture_output=True, check=False).returncode:
            yield None
            return
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", folder], check=True)


@contextmanager
def filled(disk, *, but):
    """Leave room for a few writes, so that one of them runs out part of the way through."""
    assert disk.is_mount()
    space, ballast = os.statvfs(disk), disk / "ballast"
    ballast.write_bytes(bytes(space.f_bavail * space.f_frsize - but))
    try:
        yield
    finally:
        ballast.unlink()


@contextmanager
def files_limited(process, size):
    """As a quota does. It needs no privilege."""
    if not hasattr(resource, "prlimit"):
        pytest.skip("Only Linux can limit a running process.")
    before = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        with suppress(ProcessLookupError):
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, before)
