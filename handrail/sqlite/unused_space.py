"""Overwrites the old copies of rows that SQLite leaves in its files, in short steps beside other writers.

`secure_delete` zeroes a row when it is deleted or changed, and a page when it is freed. Two kinds of copy survive it:

- The write-ahead log holds earlier versions of pages until it is truncated.
- When SQLite rebalances a b-tree, it can leave copies of the rows that it moved in a page's unallocated region, between
  the cell pointers and the cells. Deleting such a row later does not touch its copy.

The only statement that clears those regions is `VACUUM`, which blocks writers while it copies the whole database. So
this module writes zeros to them directly. SQLite never reads them, which makes it safe to stop at any point. The layout
of a page is described at https://www.sqlite.org/fileformat2.html#b_tree_pages.
"""

import os
import sqlite3
import struct
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from io import FileIO
from itertools import islice
from pathlib import Path

from handrail.sqlite.base import WriteLock

_HEADER_SIZES = {2: 12, 5: 12, 10: 8, 13: 8}  # by a b-tree page's first byte: interior pages, then leaves
_CELLS = struct.Struct(">3xHH")  # how many cells a page has, and where the first of them starts
_READ_BYTES = 1 << 20
_LOCK_BYTES_AT = 1 << 30  # SQLite stores nothing in the page at this offset, and Windows refuses to read it
_PAGES_IN_A_STEP = 250
_READER_WAIT = 0.02  # seconds for which a step keeps writers waiting, while it waits for readers

# These are never closed, because closing any handle to a file drops the locks that SQLite holds on it in this process.
_handles: dict[tuple[int, int], FileIO] = {}
_clearing = threading.Lock()


class Interrupted(Exception):
    """The work was told to stop, or a reader kept an old snapshot for too long."""


def clear(path: Path, stopping: threading.Event, *, patience: float) -> None:
    """Empty the write-ahead log and zero every page's unallocated region. Wait `patience` seconds for each reader."""
    with (
        _one_at_a_time(stopping),
        closing(sqlite3.connect(path, isolation_level=None, timeout=_READER_WAIT)) as database,
        closing(WriteLock(path)) as lock,
    ):
        file = _DatabaseFile(path, database, lock, stopping, patience)
        before = file.setting("data_version")
        file.clear()
        if file.setting("data_version") != before:
            # A write can renumber neighbouring pages, and so move one into the part that had already been read.
            file.clear()


@contextmanager
def _one_at_a_time(stopping: threading.Event) -> Iterator[None]:
    """The threads of a process share one handle to the file, and so its position."""
    while not _clearing.acquire(timeout=0.2):
        if stopping.is_set():
            raise Interrupted
    try:
        yield
    finally:
        _clearing.release()


class _DatabaseFile:
    def __init__(
        self, path: Path, database: sqlite3.Connection, lock: WriteLock, stopping: threading.Event, patience: float
    ) -> None:
        self._database, self._lock, self._stopping, self._patience = database, lock, stopping, patience
        self._log = Path(f"{path}-wal")
        status = path.stat()
        if (identity := (status.st_dev, status.st_ino)) not in _handles:
            _handles[identity] = FileIO(os.open(path, os.O_RDWR | getattr(os, "O_BINARY", 0)), "r+", closefd=False)
        self._file = _handles[identity]
        database.execute("PRAGMA synchronous=FULL")
        self._page_size = self.setting("page_size")

    def setting(self, name: str) -> int:
        return int(self._database.execute(f"PRAGMA {name}").fetchone()[0])

    def clear(self) -> None:
        self._step([])
        pages = self._pages_to_clear()
        while some := list(islice(pages, _PAGES_IN_A_STEP)):
            self._step(some)

    def _pages_to_clear(self) -> Iterator[int]:
        """Yield their offsets. This reads without the lock, so `_step` looks at each page again."""
        kinds, offset = self._kinds(), self._page_size  # The first page holds only the schema.
        while data := self._read(offset, _READ_BYTES - offset % _READ_BYTES):
            if self._stopping.is_set():
                raise Interrupted
            for at in range(0, len(data) - self._page_size + 1, self._page_size):
                if self._leftovers(data, at, kinds):
                    yield offset + at
            offset += len(data)
            offset += self._page_size * (offset == _LOCK_BYTES_AT)

    def _step(self, pages: list[int]) -> None:
        with self._alone():
            kinds = self._kinds()
            for offset in pages:
                page = self._read(offset, self._page_size)
                if len(page) == self._page_size and (region := self._leftovers(page, 0, kinds)):
                    self._file.seek(offset + region.start)
                    self._file.write(bytes(len(region)))
        os.fsync(self._file.fileno())
        self._stopping.wait(0.01 if pages else 0)

    def _kinds(self) -> set[int]:
        """Return the first bytes that only a b-tree page can have.

        An overflow page or a list of free pages begins with a page number, whose first byte is 0 or 1 up to 128 GB.
        With `auto_vacuum`, which Handrail does not set, there are also pages that begin with a byte from 1 to 5.
        """
        highest = max(self.setting("page_count") >> 24, 5 if self.setting("auto_vacuum") else 0)
        return {kind for kind in _HEADER_SIZES if kind > highest}

    def _leftovers(self, data: bytes, at: int, kinds: set[int]) -> range | None:
        """Return the unallocated region of the page that starts at `at`, if it holds anything but zeros."""
        if data[at] not in kinds:
            return None
        cells, first_cell = _CELLS.unpack_from(data, at)
        start, end = _HEADER_SIZES[data[at]] + 2 * cells, first_cell or 65536
        if start < end <= self._page_size and data.count(0, at + start, at + end) < end - start:
            return range(start, end)
        return None

    def _read(self, offset: int, size: int) -> bytes:
        self._file.seek(offset)
        return self._file.read(size)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Hold the write lock with the log empty. The main file is then up to date, and nothing else can change it."""
        deadline = time.monotonic() + self._patience
        while True:
            with self._lock.held():
                if self._begin_with_empty_log():
                    with self._database:
                        yield
                        # Any commit makes other connections drop their cached pages, which they could write back.
                        self._database.execute(f"PRAGMA user_version = {self.setting('user_version')}")
                    return
            if self._stopping.wait(0.2) or time.monotonic() > deadline:
                raise Interrupted

    def _begin_with_empty_log(self) -> bool:
        is_blocked, _, _ = self._database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if is_blocked:
            return False
        # SQLite's own lock keeps out programs that do not know of ours. One of them may have written just now.
        self._database.execute("BEGIN IMMEDIATE")
        if self._log.stat().st_size:
            self._database.rollback()
        return self._database.in_transaction
