"""Gets the text out of an uploaded file."""

import gzip
import json
import re
import zipfile
import zlib
from io import BytesIO

_MOST_BYTES = 50_000_000  # unpacked, for one file
_MOST_PARTS = 2000
# A word processor can split a name over several runs of text, so only the end of a paragraph or a cell is a space.
_BREAK = re.compile(r"</(?:\w+:)?(?:p|h|si|c|tc|table-cell)>|<(?:\w+:)?(?:br|tab|s|line-break)\b[^<>]*/>")
_TAG = re.compile(r"<[^<>]*>")


def texts_of(data: bytes) -> tuple[list[str], bool]:
    """Return the file's texts, and whether they are all that it says. That is false for an image or a PDF."""
    try:
        if data.startswith(b"PK\x03\x04"):
            return _unzipped(data)
        if data.startswith(b"\x1f\x8b"):
            unpacked = gzip.GzipFile(fileobj=BytesIO(data)).read(_MOST_BYTES)
            text, is_whole = _decoded(unpacked)
            return [text], is_whole and len(unpacked) < _MOST_BYTES
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError):
        return [_decoded(data)[0]], False  # It is damaged, encrypted or packed in an unknown way.
    text, is_whole = _decoded(data)
    return [text], is_whole


def _unzipped(data: bytes) -> tuple[list[str], bool]:
    """Read a ZIP archive, which is also what Word, Excel and OpenDocument files are."""
    texts, room = [], _MOST_BYTES
    with zipfile.ZipFile(BytesIO(data)) as archive:
        parts = archive.infolist()
        is_whole = len(parts) <= _MOST_PARTS
        for part in parts[:_MOST_PARTS]:
            # Python unpacks the other methods without a limit on their size.
            if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or part.file_size > room:
                is_whole = False
                continue
            with archive.open(part) as file:
                text, is_text = _decoded(file.read(part.file_size))
            room, is_whole = room - part.file_size, is_whole and is_text
            texts += [_TAG.sub("", _BREAK.sub(" ", text))] if part.filename.endswith(".xml") else []
            texts += [text, part.filename]
    return texts, is_whole


def _decoded(data: bytes) -> tuple[str, bool]:
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        # Keep what is valid UTF-8, and read the rest as Windows saves Western text.
        text = data.decode(errors="surrogateescape")
        text = text.translate({0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)})
    is_text = "\0" not in text and not text.startswith("%PDF")
    # The pictures and documents that hold text among other bytes often have it in UTF-16.
    return (text if is_text else f"{text.replace(chr(0), ' ')} {text.replace(chr(0), '')}"), is_text
