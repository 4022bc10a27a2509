"""Turn the bytes of a file or a request into text."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from handoffs.errors import Unreadable

_DECLARES_WINDOWS_1252 = re.compile(r'charset="?(windows-1252|cp1252|iso-8859-1|latin-?1)\b', re.IGNORECASE)
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def decode(raw: bytes) -> str:
    """Decode UTF-8, UTF-16 or UTF-32, with or without a byte order mark, as `json.loads` does for bytes.

    The first four bytes decide the encoding. A statistical detector is not used, because it would turn a damaged file
    into wrong text instead of an error.
    """
    try:
        return raw.decode(json.detect_encoding(raw))
    except UnicodeDecodeError as error:
        encoding = json.detect_encoding(raw)
        line = error.object[: error.start].decode(encoding, errors="replace").count("\n") + 1
        raise encoding_error(encoding, line=line) from None


def open_text(path: Path, newline: str | None = None) -> TextIO:
    """Open a file that may be too long to hold in memory, in the encoding that `decode` would use."""
    with path.open("rb") as file:
        return path.open(encoding=json.detect_encoding(file.read(4)), newline=newline)


def read_text(raw: bytes, *, content_type: str = "") -> str:
    """Decode a document, convert its line ends, and drop byte order marks and a DOS end-of-file character."""
    return unix_lines(_decode_as_declared(raw, content_type)).lstrip("\ufeff").removesuffix("\x1a")


def _decode_as_declared(raw: bytes, content_type: str) -> str:
    # Some HTTP libraries label all text ISO-8859-1, so the label only counts for bytes that are not valid UTF-8.
    try:
        return decode(raw)
    except Unreadable:
        if _DECLARES_WINDOWS_1252.search(content_type) and json.detect_encoding(raw).startswith("utf-8"):
            with suppress(UnicodeDecodeError):
                return raw.decode("cp1252")
        raise


def encoding_error(encoding: str, *, line: int) -> Unreadable:
    name = encoding.removesuffix("-sig").upper()
    return Unreadable("bad_encoding", f"Line {line} is not valid {name} text. Save or send it as UTF-8.")


def unix_lines(text: str) -> str:
    # A file that went through Windows' text mode twice has two carriage returns before each line feed.
    return re.sub(r"\r\r\n|\r\n?", "\n", text) if "\r" in text else text


def storable(text: str) -> str:
    """Replace NUL and lone surrogates with U+FFFD, because PostgreSQL can store neither."""
    return text if text.isprintable() else _UNSTORABLE.sub("\ufffd", text)
