"""Writes numbers and times of day in one form, however they were spelt."""

import re
from decimal import Decimal

from handoffs.compare.tokens import COUNTS, SCALES

_HAN_DIGITS = dict(zip("零一二三四五六七八九两", (*range(10), 2), strict=True))
_HAN_SCALES = {"十": 10, "百": 100, "千": 1000, "万": 10_000, "천": 1000, "만": 10_000}
_SUFFIXES = {"k": 1000, "K": 1000, "M": 10**6, "bn": 10**9, **_HAN_SCALES}
NUMBER = (
    r"(?:(?<![\w.%)-])-)?(?:(?<![\w.])\.)?[0-9]{1,30}+(?:[.,][0-9]{1,30}+| [0-9]{3}(?![0-9])){0,8}+"
    r"(?:(?:[kKM]|bn)(?![A-Za-z])|(?:st|nd|rd|th)\b|[万千천만])?"
    r"|[二三四五六七八九两十][零一二三四五六七八九十百千万]{0,12}|一[十百千万][零一二三四五六七八九十百千万]{0,12}"
)
_ORDINALS = "fourth fifth sixth seventh eighth ninth tenth"
SPELT = {
    **{word: count for word, count in COUNTS.items() if count},  # "zero" is read as a denial
    **{word: count for count, word in enumerate(_ORDINALS.split(), 4)},
    **SCALES,
}
_PARTS = re.compile(r"(-?[0-9., ]+)(.*)")
_GROUPED = re.compile(r"-?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")


def value_of(written: str, language: str) -> str:
    if not (parts := _PARTS.fullmatch(written)):
        return str(_han(written))
    digits, suffix = re.sub(r"(?<!\d)\.", "0.", parts[1].replace(" ", "")), parts[2]
    if language in ("de", "es", "fr", "ru"):
        digits = digits.translate(str.maketrans(".,", ",."))
    digits = digits.replace(",", "") if _GROUPED.fullmatch(digits) else digits
    if "," in digits or digits.count(".") > 1:
        return digits
    if suffix in _SUFFIXES:
        return f"{(Decimal(digits) * _SUFFIXES[suffix]).normalize():f}"
    # Other zeros stay, because version 3.10 is not version 3.1, and mode 0600 is not 600.
    return re.sub(r"\.0+$", "", digits)


def clock_time(written: str) -> str:
    hour, minute, *_ = [*map(int, re.findall(r"\d+", written)), 0]
    if half := re.search("[ap]", written.lower()):
        hour = hour % 12 + 12 * (half[0] == "p")
    return f"{hour}:{minute:02}"


def _han(written: str) -> int:
    total = section = digit = 0
    for character in written:
        if character in _HAN_DIGITS:
            digit = _HAN_DIGITS[character]
        elif character == "万":
            total, section, digit = total + (section + digit) * 10_000, 0, 0
        else:
            section, digit = section + (digit or 1) * _HAN_SCALES[character], 0
    return total + section + digit
