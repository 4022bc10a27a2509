"""Finds e-mail addresses and phone, card and bank numbers in a text.

A number's digits alone rarely say what it is, so its shape and the words before it count too. No match crosses a line,
and every pattern takes linear time.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple


class Found(NamedTuple):
    start: int
    end: int
    hint: str  # what a reviewer may know of it, such as `card ending 4242`
    normal: str  # the same for every spelling of the value


# Latin, Greek and Cyrillic. Scripts written without spaces would make a whole sentence part of the address.
_LETTER = "A-Za-zÀ-ÖØ-öø-ɏΑ-ώЀ-ԯ"
_EMAIL = re.compile(
    rf"(?<![{_LETTER}0-9_.+-])(?:(?<=\\)[nrt])?+[.+-]*+(?P<address>(?P<name>[{_LETTER}0-9_.+-]++)(?:@|%40)"
    rf"(?P<domain>(?:[{_LETTER}0-9-]{{1,63}}+\.){{1,8}}(?P<last>[{_LETTER}]{{2,24}}+)))(?![0-9(])"
)
_FILE_ENDINGS = frozenset(
    {"png", "jpg", "jpeg", "gif", "svg", "webp", "avif", "js", "ts", "css", "json", "yaml", "yml", "service", "patch"}
)
_LONGEST_DOMAIN = 255

# A number stands alone: it is not part of a word, a decimal or an id with hyphens. In escaped text it can follow `\n`.
_STARTS = r"(?:(?<![A-Za-z0-9_])(?<![0-9]\.)(?<![A-Za-z0-9]-)|(?<=\\[nrt]))"
_ENDS = r"(?![A-Za-z0-9_%]|[.:][0-9]|-[A-Za-z0-9])"
_GAP = "[ \xa0\u202f]"
_HAS_NUMBER = re.compile(r"[0-9]{2}[^0-9\n]{0,2}[0-9]{2}")
_CARD = re.compile(
    rf"(?=[0-9]){_STARTS}(?:[0-9]{{13,19}}+|(?<![0-9]{{4}}{_GAP})[0-9]{{4}}(?P<gap>{_GAP}|-)"
    rf"(?:[0-9]{{6}}(?P=gap)[0-9]{{4,5}}|[0-9]{{4}}(?P=gap)[0-9]{{4}}(?P=gap)[0-9]{{4}}(?!(?P=gap)[0-9]{{4}}))){_ENDS}"
)
# Visa, Mastercard and Mir, Maestro, Discover and UnionPay, JCB; American Express; Diners Club.
_ISSUED = re.compile(r"(?:4\d|2[2-7]|5\d|6\d|35)\d{14}|3[47]\d{13}|3[0689]\d{12}")
_IBAN = re.compile(
    rf"{_STARTS}[A-Za-z]{{2}}[0-9]{{2}}(?:[A-Za-z0-9]{{11,30}}+|(?:(?:{_GAP}|-)[A-Za-z0-9]{{1,4}}+){{3,8}})(?![A-Za-z0-9])"
)
_DIGIT_GROUPS = re.compile(
    rf"(?=[0-9(+])(?:{_STARTS}|(?<=[_-])(?=\+))(?:\(?\+)?\(?[0-9]{{1,18}}+(?:(?:\)?(?:{_GAP}|[./\u2011\u2013-])\(?|[()])[0-9]{{1,15}}+){{0,7}}"
    rf"{_ENDS}"
)
_NORTH_AMERICAN = re.compile(r"(?:1[ -])?(?:\([2-9]\d\d\) ?\d{3}[ -]|[2-9]\d\d-\d{3}-)\d{4}")
# Digits with no gap, a decimal, or thousands. Only a word before it can make such a number a phone number.
_PLAIN_NUMBER = re.compile(r"\d+(?:\.\d+)?|[1-9]\d{0,2}(?:\W\d{3})+")
_DATE = re.compile(
    r"(?:(?:19|20)\d\d([./-])\d\d?\1\d\d?|\d\d?([./-])\d\d?\2(?:19|20)?\d\d|(?:19|20)\d\d-(?:19|20)\d\d)(?: |$)"
)
_IP_ADDRESS = re.compile(r"\d{1,3}(?:\.\d{1,3}){3}")
_HUNK = re.compile(r"^@@ -\d+(?:,\d+)? \+\d", re.MULTILINE)
_WORD_BREAK = re.compile(r"_|(?<=[a-z])(?=[A-Z])")


def _cue(words: str) -> re.Pattern[str]:
    """Return a pattern for text that ends in one of these words, or in one and a few such as `number is`."""
    filler = r"[\s:=#\"'`*.(/\[\\：はが-]|\b(?:numbers?|no|num|nr|is|was|me|him|her|them|us|back|on|at|value)\b"
    return re.compile(rf"(?<![a-z])(?:{words})s?(?:{filler}){{0,12}}\Z")


_PHONE_NOUN = _cue(
    "(?:tele|cell)?phone|tel|mobile|fax|whats ?app|msisdn|telefon(?:nummer|o)?|handy|tel[eé]fono|m[oó]vil|téléphone"
    "|電話(?:番号)?"
)
_PHONE_VERB = _cue("call(?:ed|er|back)?|cell|dial|ring|text|sms|reach|contact")
_CARD_NOUN = _cue("card (?:number|no|num)|(?:credit|debit) card|cc (?:number|num)|pan|kartennummer")
_BANK_NOUN = _cue(
    "(?:account|acct|routing|transit) (?:number|no|num)|(?:bank|checking|savings) account|sort code|bsb|iban"
    "|kontonummer"
)
_OTHER_NOUN = _cue(
    "order|invoice|ticket|tracking|ref|reference|id|sku|part|serial|imei|isbn|ean|gtin|build|version|transaction|txn|run"
    "|job|commit|issue|case|shipment|parcel|booking|receipt|po|seed|nonce|hash|checksum|timestamp|bestellung|pedido|注文"
)
_SUM_NOUN = _cue("amount|total|balance|sum|price|delta|change|size|count|usd|eur|gbp|jpy|[$€£¥]")
_CENTS = re.compile(",[0-9]{2}(?![0-9,])")
_UNIT = re.compile(r" ?(?:[$€£¥]|(?:usd|eur|gbp|jpy|bytes|ms|ns|rows|tokens)\b)", re.IGNORECASE)


def find(text: str, kinds: Collection[str], *, label: str = "", regions: Sequence[str] = ()) -> Iterator[Found]:
    """Yield the matches, which may overlap. `label` is the name of the field that holds the text."""
    if "email" in kinds and ("@" in text or "%40" in text):
        yield from _emails(text)
    if not _HAS_NUMBER.search(text):
        return
    if "bank" in kinds:
        yield from _ibans(text)
    if "card" in kinds:
        yield from _cards(text, label)
    if "phone" in kinds or "bank" in kinds:
        yield from _phones_and_accounts(text, kinds, label, regions)


def _before(text: str, start: int, label: str) -> str:
    """Return the words before a match in lower case, with names such as `phoneNumber` split."""
    words = f"{label[-60:]}: {text[:start]}" if start < 40 else text[start - 40 : start]
    return _WORD_BREAK.sub(" ", words).lower()


def _digits(text: str) -> str:
    return re.sub("[^0-9]", "", text)


def _emails(text: str) -> Iterator[Found]:
    for match in _EMAIL.finditer(text):
        start, end = match.span("address")
        # These are a login on a host, as in `git@example.com:shop/api.git`, and a file such as `logo@2x.png`.
        is_login = match["name"] == "git" or text.endswith("://", 0, start)
        if not is_login and match["last"].lower() not in _FILE_ENDINGS and len(match["domain"]) <= _LONGEST_DOMAIN:
            domain = match["domain"].replace("İ", "i").lower()
            yield Found(start, end, f"email at {domain}", f"{match['name'].lower()}@{domain}")


def _cards(text: str, label: str) -> Iterator[Found]:
    from stdnum import luhn

    for match in _CARD.finditer(text):
        digits, before = _digits(match[0]), _before(text, match.start(), label)
        is_card = _ISSUED.fullmatch(digits) and luhn.is_valid(digits)
        if _CARD_NOUN.search(before) or (is_card and not (_OTHER_NOUN.search(before) or _SUM_NOUN.search(before))):
            yield Found(*match.span(), f"card ending {digits[-4:]}", digits)


def _ibans(text: str) -> Iterator[Found]:
    from stdnum import iban

    position = 0
    while match := _IBAN.search(text, position):
        position = match.start() + 4
        for written in _shortened(match[0]):
            compact = re.sub(r"\W", "", written).upper()
            if len(compact) >= 15 and iban.is_valid(compact, check_country=False):
                position = match.start() + len(written)
                yield Found(match.start(), position, f"account ending {compact[-4:].lower()}", compact)
                break


def _shortened(written: str) -> Iterator[str]:
    """Yield the text, and then the text without each last word in turn, since that may be the next word or number."""
    yield written
    for gap in reversed(list(re.finditer(_GAP, written))):
        yield written[: gap.start()]


def _phones_and_accounts(text: str, kinds: Collection[str], label: str, regions: Sequence[str]) -> Iterator[Found]:
    position, is_diff = 0, "@@ -" in text and bool(_HUNK.search(text))
    while match := _DIGIT_GROUPS.search(text, position):
        start, written, position = match.start(), match[0], match.end()
        if is_diff and written[0] == "+" and (start == 0 or text[start - 1] == "\n"):
            position = start + 1  # This plus marks an added line.
            continue
        if written[0] == "(" and ")" not in written:
            start, written = start + 1, written[1:]
        if len(written) < 6:
            continue
        before = _before(text, start, label)
        found = _account(written, start, before) if "bank" in kinds else None
        # In a row of a CSV file, a comma and two digits are the next column.
        is_sum = _UNIT.match(text, position) or (_CENTS.match(text, position) and not written[1:].isdecimal())
        if not found and "phone" in kinds and not is_sum:
            is_recipient = written == text and label.rpartition(" ")[2].lower() == "to"
            found = _phone(written, start, "call " if is_recipient else before, regions)
        if found:
            position = found.end
            yield found


def _account(written: str, start: int, before: str) -> Found | None:
    """Outside the IBAN, account numbers have no common form. Only their label tells them."""
    if not _BANK_NOUN.search(before) or len(digits := _digits(written)) < 6:
        return None
    return Found(start, start + len(written), f"account ending {digits[-4 if len(digits) > 9 else -2 :]}", digits)


def _phone(written: str, start: int, before: str, regions: Sequence[str]) -> Found | None:
    is_international = "+" in written
    if _DATE.match(written) or _IP_ADDRESS.fullmatch(written):
        return None
    is_named = bool(_PHONE_NOUN.search(before))
    is_likely = is_named or bool(_PHONE_VERB.search(before))
    if not is_likely and _PLAIN_NUMBER.fullmatch(written):
        return None
    if _SUM_NOUN.search(before) or (not is_international and _OTHER_NOUN.search(before)):
        return None
    shortest = 6 if is_named else 7
    candidates = [each for each in _shortened(written) if shortest <= len(_digits(each)) <= 16]
    if not (is_international or is_likely):
        candidates = [each for each in candidates if each == written or _NORTH_AMERICAN.fullmatch(each)]
    # A shorter number that is valid comes before a longer one that only could be.
    for each, phone in sorted(
        ((each, _read_phone(each, regions)) for each in candidates), key=lambda pair: not pair[1].is_valid
    ):
        if is_international:
            fits = phone.is_valid or (phone.is_possible and len(_digits(each)) >= 11)
        else:
            fits = phone.is_grouped or bool(_NORTH_AMERICAN.fullmatch(each)) or (is_likely and phone.is_valid)
        if fits or (is_named and (phone.is_valid or "." not in each)):
            return Found(start, start + len(each), f"phone ending {phone.normal[-2:]}", phone.normal)
    return None


class _Phone(NamedTuple):
    normal: str
    is_possible: bool = False  # it has a length that its country uses
    is_valid: bool = False  # it is in a range that its country has given out
    is_national: bool = False  # it is valid, and has the digits that are dialled within its country
    is_grouped: bool = False  # it is valid, and its digits are grouped as that country groups them


def _read_phone(written: str, regions: Sequence[str]) -> _Phone:
    """Read the number as each of the countries would, and return the reading that fits best."""
    readings = (
        _read_in(written, region) for region in (("US",) if "+" in written else dict.fromkeys((*regions, "US")))
    )
    return max(readings, key=lambda phone: (phone.is_grouped, phone.is_national, phone.is_valid, phone.is_possible))


def _read_in(written: str, region: str) -> _Phone:
    import phonenumbers

    try:
        number = phonenumbers.parse(written, region)
    except phonenumbers.NumberParseException:
        return _Phone(_digits(written))
    is_valid = phonenumbers.is_valid_number(number)
    if not (is_valid or "+" in written or (region == "US" and _NORTH_AMERICAN.fullmatch(written))):
        return _Phone(_digits(written))
    normal = phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
    if "+" in written or not is_valid:
        length = phonenumbers.is_possible_number_with_reason(number)
        return _Phone(normal, length == phonenumbers.ValidationResult.IS_POSSIBLE, is_valid)
    national = phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.NATIONAL)
    return _Phone(normal, True, True, _digits(written) == _digits(national), _is_grouped_like(written, national))


def _is_grouped_like(written: str, national: str) -> bool:
    """Whether it has the groups of the national form. After an area code that starts with 0, any will do."""
    groups, usual = re.findall("[0-9]+", written), re.findall("[0-9]+", national)
    has_area_code = usual[0].startswith("0") and groups[0] == usual[0] and "".join(groups) == "".join(usual)
    return len(groups) > 1 and (groups == usual or has_area_code)
