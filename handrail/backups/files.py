"""Writes a file that holds secrets: atomically, and readable only by its owner."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from handoffs.keyring import sync_folder


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=".handrail-", suffix=".part")
    try:
        with os.fdopen(handle, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    sync_folder(path.parent)
