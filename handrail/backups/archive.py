"""The backup file format, which is gzipped JSON Lines.

The file has a header, then each table's name and rows, then an end marker. Every later release must be able to read it.
"""

import gzip
import json
import zlib
from collections.abc import Iterable, Iterator
from typing import IO, Any, Literal

from pydantic import BaseModel, ValidationError

from handoffs.errors import Unreadable

VERSION = 1
_OPENING = b'{"format":"handrail-backup",'


class Header(BaseModel):
    format: Literal["handrail-backup"] = "handrail-backup"
    version: int = VERSION
    release: str
    made_at: str
    migrations: list[tuple[str, str]]
    secret_key: str


class Table(BaseModel):
    model: str
    columns: list[str]


def write(target: IO[bytes], header: Header, tables: Iterable[tuple[Table, Iterable[list[Any]]]]) -> dict[str, int]:
    """Write a backup to `target`, and return the number of rows of each model."""
    counts: dict[str, int] = {}
    with gzip.GzipFile(filename="", fileobj=target, mode="wb", compresslevel=3) as file:
        file.write(_line(header.model_dump()))
        for table, rows in tables:
            file.write(_line(table.model_dump()))
            counts[table.model] = 0
            for row in rows:
                file.write(_line(row))
                counts[table.model] += 1
        file.write(_line({"end": counts}))
    return counts


def _line(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode() + b"\n"


def is_backup(source: IO[bytes]) -> bool:
    try:
        return gzip.GzipFile(fileobj=source, mode="rb").read(len(_OPENING)) == _OPENING
    except (OSError, EOFError, zlib.error):
        return False


def damaged(how: str) -> Unreadable:
    return Unreadable("damaged_backup", f"The backup is damaged: {how}.")


def too_new(release: object, what: str) -> Unreadable:
    message = f"The backup was made by a newer Handrail ({release}): this one does not know {what}. Upgrade first."
    return Unreadable("newer_backup", message)


class Reader:
    """Reads a backup in one pass without seeking, so that it can come from a pipe."""

    def __init__(self, source: IO[bytes]) -> None:
        self._file = gzip.GzipFile(fileobj=source, mode="rb")
        self.counts: dict[str, int] = {}
        self.header = self._read_header()
        self._ahead = self._next()

    def _read_header(self) -> Header:
        try:
            opening = self._file.read(len(_OPENING))
        except EOFError:
            raise _cut_short() from None
        except (OSError, zlib.error):
            opening = b""
        if opening != _OPENING:
            message = "This is not a Handrail backup. Give the file as `handrail backup` wrote it, still compressed."
            raise Unreadable("not_a_backup", message)
        said = self._next(opening)
        if isinstance(said.get("version"), int) and said["version"] > VERSION:
            raise too_new(said.get("release"), f"its format, {said['version']}")
        try:
            return Header.model_validate(said)
        except ValidationError:
            raise damaged("its header is incomplete") from None

    def _next(self, start: bytes = b"") -> Any:
        line = start + self._read_line()
        if not line.endswith(b"\n"):
            raise _cut_short()
        try:
            return json.loads(line)
        except ValueError:
            raise damaged("a line in it is not JSON") from None

    def _read_line(self) -> bytes:
        try:
            return self._file.readline()
        except EOFError:
            raise _cut_short() from None
        except (OSError, zlib.error) as error:
            raise damaged(f"it cannot be unpacked ({error})") from None

    def tables(self) -> Iterator[tuple[Table, Iterator[list[Any]]]]:
        while not (isinstance(self._ahead, dict) and "end" in self._ahead):
            try:
                table = Table.model_validate(self._ahead)
            except ValidationError:
                raise damaged("a table in it has no name") from None
            self.counts[table.model] = 0
            yield table, self._rows(table)
        # Reading past the end is what makes gzip compare its checksum.
        if self._read_line() or self._ahead["end"] != self.counts:
            raise damaged("it does not hold the rows that it says it does")

    def _rows(self, table: Table) -> Iterator[list[Any]]:
        while isinstance(row := self._next(), list):
            self.counts[table.model] += 1
            yield row
        self._ahead = row


def _cut_short() -> Unreadable:
    return Unreadable("truncated_backup", "The backup is cut short: its end is missing. Copy it again.")
