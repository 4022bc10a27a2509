"""Bytes to text, however the file was saved."""

import codecs
import re

from handoffs.errors import Unreadable

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_WESTERN = re.compile(r'charset="?(windows-1252|cp1252|iso-8859-1|latin-?1)\b', re.IGNORECASE)
_NOT_WESTERN = re.compile(rb"[\x81\x8d\x8f\x90\x9d]")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def encoding_of(start: bytes) -> str:
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows as a zero beside each of the first characters.
    zeros = [byte == 0 for byte in start[:4]]
    if zeros in ([False, True, True, True], [True, True, True, False]):
        return "utf-32-be" if zeros[0] else "utf-32-le"
    if zeros in ([False, True], [False, True, False, True]):
        return "utf-16-le"
    if zeros in ([True, False], [True, False, True, False]):
        return "utf-16-be"
    return "utf-8-sig"


def decode(raw: bytes) -> str:
    encoding = encoding_of(raw)
    try:
        return raw.decode(encoding)
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(encoding, errors="replace")
        raise wrong_encoding(encoding, line=before.count("\n") + 1) from None


def read_text(raw: bytes, *, content_type: str = "") -> str:
    """Decoded, with Unix line ends and without the marks that editors leave at either end."""
    try:
        text = decode(raw)
    except Unreadable:
        # Nearly any bytes are valid Windows-1252, so it is never guessed: Polish or Russian would be misread.
        if not _WESTERN.search(content_type) or encoding_of(raw) != "utf-8-sig" or _NOT_WESTERN.search(raw):
            raise
        text = raw.decode("cp1252")
    return unix_lines(text).lstrip("\ufeff").removesuffix("\x1a")


def wrong_encoding(encoding: str, *, line: int) -> Unreadable:
    name = encoding.removesuffix("-sig").upper()
    return Unreadable("bad_encoding", f"Line {line} is not valid {name} text. Save or send it as UTF-8.")


def unix_lines(text: str) -> str:
    # A file that went through Windows' text mode twice has two returns before each line feed.
    return re.sub(r"\r\r\n|\r\n?", "\n", text)


def storable(text: str) -> str:
    """NUL and lone surrogates become U+FFFD: PostgreSQL holds neither."""
    return _UNSTORABLE.sub("\ufffd", text)
