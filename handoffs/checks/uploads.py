"""The first step for an uploaded file, before it is stored: check its size, scan it, and find out what it is."""

import codecs
import hashlib
import mimetypes
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from io import BytesIO

from handoffs.credentials import REMOVED, remove_credentials
from handoffs.errors import Invalid, TooLarge
from handoffs.masking.masker import Masker
from handoffs.parsing.text import storable
from handoffs.text import HIDDEN

MAX_FILE_BYTES = 10 * 1024 * 1024
_LIMIT = f"10 MB ({MAX_FILE_BYTES:,} bytes)"
TOO_LARGE = f"The file is over the limit of {_LIMIT}. Make it smaller, or give a link to it as the artifact's `url`."
UNKNOWN_TYPE = "application/octet-stream"

# By Pillow's name for the format. MPO is the JPEG that many phones write.
IMAGE_TYPES = {"PNG": "image/png", "JPEG": "image/jpeg", "MPO": "image/jpeg", "GIF": "image/gif", "WEBP": "image/webp"}
_MOST_PIXELS = 64_000_000  # a small file can hold a picture that would exhaust the reviewer's browser
_EXIF_ORIENTATION, _TURNED_SIDEWAYS = 0x0112, (5, 6, 7, 8)
_LONGEST_NAME = 150
# The scan holds the interpreter's lock, so long text is scanned in pieces. They overlap by more than a private key.
_PIECE, _OVERLAP = 256_000, 16_000
_HAS_OFFSETS = (b"%PDF", b"%!PS")  # A change of length would break these, even where they hold only text.


@dataclass(frozen=True)
class Upload:
    data: bytes
    name: str
    type: str
    sha256: str
    width: int
    height: int
    sent_sha256: str = ""  # if its text was masked: the SHA-256 of the bytes that were sent


def screen_upload(data: bytes, *, name: str, claimed_type: str) -> Upload:
    if len(data) > MAX_FILE_BYTES:
        raise TooLarge("too_large", TOO_LARGE)
    if not data:
        raise Invalid("empty_file", f"The file is empty. Send at least 1 byte, and at most {_LIMIT}.")
    name, image = _safe_name(name), _as_image(data)
    if image is None:
        _refuse_credentials(data)
    media_type, width, height = image or (_other_type(claimed_type, name), 0, 0)
    name = name or "file" + (mimetypes.guess_extension(media_type) or "")
    return Upload(data, name, media_type, hashlib.sha256(data).hexdigest(), width, height)


def mask_upload(upload: Upload, masker: Masker) -> Upload:
    """Mask the name of a file and, if it is plain text, its content. Every other byte stays as it is."""
    upload, data = replace(upload, name=masker.value(upload.name)), upload.data
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and len(data) % 2 == 0:
        codec = ("utf-16-le" if data.startswith(codecs.BOM_UTF16_LE) else "utf-16-be", "surrogatepass")
    elif upload.width or b"\0" in data or data.startswith(_HAS_OFFSETS):
        return upload
    else:
        codec = ("utf-8", "surrogateescape")
    text, parts, start = data.decode(*codec), [], 0
    while start < len(text):
        end = text.find("\n", start + _PIECE) + 1 or len(text)
        parts.append(masker.value(text[start:end]))
        start = end
    if (masked := "".join(parts)) == text:
        return upload
    data = masked.encode(*codec)
    return replace(upload, data=data, sha256=hashlib.sha256(data).hexdigest(), sent_sha256=upload.sha256)


def _safe_name(name: str) -> str:
    """Return a name that can be saved on any system: no folder, no hidden character and no leading dot."""
    name = remove_credentials(HIDDEN.sub("", storable(name)))[0]
    name = re.sub(r'[<>:"|?*]', "_", " ".join(re.split(r"[/\\]", name)[-1].split())).strip(". ")
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 21]}…{name[-20:]}"


def _as_image(data: bytes) -> tuple[str, int, int] | None:
    """Return the type, width and height of a raster image that browsers can show. Its pixels are not decoded."""
    from PIL import Image

    try:
        with Image.open(BytesIO(data), formats=("PNG", "JPEG", "GIF", "WEBP")) as image:
            media_type, (width, height) = IMAGE_TYPES[image.format or ""], image.size
            if media_type == "image/jpeg" and image.getexif().get(_EXIF_ORIENTATION) in _TURNED_SIDEWAYS:
                width, height = height, width
            image.verify()
    except Exception:  # Pillow raises many kinds of error for a damaged file.
        return None
    return (media_type, width, height) if 0 < width * height <= _MOST_PIXELS else None


def _other_type(claimed: str, name: str) -> str:
    found = claimed.partition(";")[0].strip().lower()
    # curl sends the form type when it is given none.
    says_nothing = found in (UNKNOWN_TYPE, "application/x-www-form-urlencoded")
    if says_nothing or not re.fullmatch(r"[a-z0-9.+-]{1,30}/[a-z0-9.+_-]{1,100}", found):
        guess, packing = mimetypes.guess_type(name)
        found = guess if guess and not packing else UNKNOWN_TYPE
    return UNKNOWN_TYPE if found in IMAGE_TYPES.values() else found


def _refuse_credentials(data: bytes) -> None:
    """Refuse a text file that holds a secret. Removing the secret, as from a handoff, would change its checksum."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", "replace")
    elif b"\0" not in data:
        text = data.decode(errors="replace")
    else:
        return
    for start, piece in _pieces(text):
        # Without earlier marks of removal, the first mark in the result is where the secret was.
        clean, found = remove_credentials(piece.replace(REMOVED, "*" * len(REMOVED)))
        if found:
            line = text.count("\n", 0, start + clean.index(REMOVED)) + 1
            message = f"Line {line:,} of the file holds {found[0].kind}, so nothing was stored. Remove it and retry."
            raise Invalid("credential_in_file", message, line=line)


def _pieces(text: str) -> Iterator[tuple[int, str]]:
    for start in range(0, len(text), _PIECE):
        # A piece begins with a line if it can, since the end of a word may look like the prefix of a key.
        begin = text.rfind("\n", max(0, start - _OVERLAP), start) + 1 or start
        yield begin, text[begin : start + _PIECE + _OVERLAP]
