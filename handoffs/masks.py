"""The text that stands for a masked value, such as `[card ending 4242 #k3f9x2m7qa]`. It is part of the stored format.

The ten characters after `#` are a keyed digest of the value in its normal form. A value that was written another way,
such as with capitals or spaces, gets a second digest after a hyphen. So two masks are equal only if their texts were,
and totals can still tell that two spellings are one customer.
"""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

Originals = Mapping[str, Any]  # for each mask, the text or number that it stands for

_DIGESTS = r"#[a-z0-9]{10}(?:-[a-z0-9]{5,40})?\]"
EMAIL_MASK = re.compile(rf"\[email at ([\w.-]{{1,255}}) {_DIGESTS}")
MASK = re.compile(
    rf"\[(?:email at [\w.-]{{1,255}}|(?:phone|card|account) ending \w{{1,4}}|masked|copied mask) {_DIGESTS}"
)


def masks_in(value: Any) -> Iterator[str]:
    """Yield the masks in a JSON value, including those in its keys."""
    if isinstance(value, str):
        if " #" in value:
            yield from MASK.findall(value)
    elif isinstance(value, dict | list):
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from masks_in(item)


def has_masks(value: Any) -> bool:
    return any(masks_in(value))


def without_spelling(text: str, masks: re.Pattern[str] = MASK) -> str:
    """Drop the second digest of each mask, so that all spellings of a value are equal."""
    if " #" not in text:
        return text
    return masks.sub(lambda found: f"{found[0][: found[0].index('#') + 11]}]", text)


def unmasked(value: Any, originals: Originals) -> Any:
    """Return a JSON value with its originals put back. A mask that has none stays as it is."""
    if not originals:
        return value
    if isinstance(value, str):
        return originals[value] if value in originals else _in_text(value, originals)
    if isinstance(value, list):
        return [unmasked(item, originals) for item in value]
    if isinstance(value, dict):
        return {_in_text(key, originals): unmasked(item, originals) for key, item in value.items()}
    return value


def as_text(original: Any) -> str:
    return original if isinstance(original, str) else json.dumps(original)


def _in_text(text: str, originals: Originals) -> str:
    return MASK.sub(lambda found: as_text(originals.get(found[0], found[0])), text) if " #" in text else text
