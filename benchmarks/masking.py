"""How often masking finds personal data, how often it takes something else for it, and how long it takes.

Run `python -m benchmarks.masking`. It needs no server. With `--show`, it prints each mistake.
"""

import argparse
import hashlib
import json
import random
import time
import uuid
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path

import phonenumbers
from phonenumbers import PhoneNumberFormat, PhoneNumberType
from stdnum import iban, luhn

from handoffs.masking.masker import Masker
from handoffs.masking.settings import KINDS

ROOT = Path(__file__).parents[1]
EACH = 2000
REGIONS = ["GB", "DE"]
rng = random.Random(11)


def masker(regions: list[str] = REGIONS) -> Masker:
    return Masker(b"benchmark", {"kinds": KINDS, "phone_regions": regions})


def digits(count: int) -> str:
    return str(rng.randrange(10 ** (count - 1), 10**count))


def day() -> date:
    return date(2020, 1, 1) + timedelta(days=rng.randrange(4000))


def amount() -> str:
    text = f"{rng.uniform(1, 10 ** rng.randint(3, 12)):,.{rng.choice([0, 2])}f}"
    thousands, point = rng.choice([(",", "."), (".", ","), (" ", ","), ("", ".")])
    text = text.translate({ord(","): thousands, ord("."): point})
    return rng.choice(["Refund ${}", "Refund {} EUR", "It came to {} in all", "Balance +{}", "-{}"]).format(text)


def order() -> str:
    shapes = [
        digits(rng.randint(5, 18)),
        f"{digits(3)}-{digits(7)}-{digits(7)}",
        f"{digits(3)}-{digits(3)}-{digits(4)}",
    ]
    return rng.choice([*shapes, f"A-{digits(5)}", f"{day().year}/{digits(6)}", f"INV-{day().year}-{digits(6)}"])


def diff() -> str:
    lines = (f"{rng.choice('+- ')}{rng.choice([digits(11), f'x = {rng.random()}', '@app.route'])}" for _ in range(6))
    return f"index {digits(7)}..{digits(7)} 100644\n@@ -{digits(4)},7 +{digits(4)},9 @@\n" + "\n".join(lines)


def card() -> str:
    start = rng.choice(["4", "51", "55", "2221", "6011", "35", "37"])
    body = start + digits((14 if start == "37" else 15) - len(start))
    number, gap = body + luhn.calc_check_digit(body), rng.choice(["", " ", "-"])
    cuts = (0, 4, 10, 15) if start == "37" else (0, 4, 8, 12, 16)
    return gap.join(number[a:b] for a, b in pairwise(cuts))


def account() -> str:
    country, rest = rng.choice(
        [("DE", digits(18)), ("GB", "NWBK" + digits(14)), ("FR", digits(23)), ("NO", digits(11))]
    )
    number = country + iban.calc_check_digits(f"{country}00{rest}") + rest
    return str(rng.choice([number, iban.format(number)]))


def phones(form: int) -> Iterator[tuple[str, str]]:
    """Yield the region and the text of libphonenumber's example of each country's fixed and mobile numbers."""
    for region in sorted(phonenumbers.SUPPORTED_REGIONS):
        for kind in (PhoneNumberType.FIXED_LINE, PhoneNumberType.MOBILE):
            if number := phonenumbers.example_number_for_type(region, kind):
                yield region, phonenumbers.format_number(number, form)


HARMLESS: dict[str, Callable[[], str]] = {
    "Order numbers after a word such as “order”": lambda: (
        f"{rng.choice(['Order', 'invoice no.', 'order_id:'])} {order()}"
    ),
    "The same with no such word": lambda: f"Look into {order()} today",
    "Amounts": amount,
    "Dates and times": lambda: day().strftime(
        rng.choice(["%Y-%m-%d 14:05:33", "%d.%m.%Y", "Call on %m/%d/%Y 10 am", "%Y%m%d140533", "%d %m %Y", "%s000"])
    ),
    "Hashes and UUIDs": lambda: rng.choice(
        [
            hashlib.sha256(rng.randbytes(8)).hexdigest()[: rng.choice([7, 16, 40, 64])],
            str(uuid.UUID(int=rng.getrandbits(128))),
        ]
    ),
    "Versions and IP addresses": lambda: (
        rng.choice(["react@", "v", "Chrome ", "host "])
        + ".".join(digits(rng.randint(1, 4)) for _ in range(rng.randint(3, 4)))
    ),
    "Diffs of numbers": diff,
}


def personal() -> dict[str, list[tuple[str, list[str]]]]:
    national = list(phones(PhoneNumberFormat.NATIONAL))
    international = [*phones(PhoneNumberFormat.INTERNATIONAL), *phones(PhoneNumberFormat.E164)]
    return {
        "Card numbers": [(card(), REGIONS) for _ in range(EACH)],
        "IBANs": [(account(), REGIONS) for _ in range(EACH)],
        "Phone numbers with +": [(text, REGIONS) for _, text in international],
        "National phone numbers of a listed country": [(text, [region]) for region, text in national],
        "National phone numbers after “phone”": [(f"phone: {text}", []) for _, text in national],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--show", action="store_true")
    show = parser.parse_args().show

    def report(name: str, what: str, mistakes: list[str], total: int) -> None:
        print(f"{name}: {len(mistakes):,} of {total:,} {what}", *(mistakes[:12] if show else ()), sep="\n    ")

    for name, make in HARMLESS.items():
        texts = [make() for _ in range(EACH)]
        report(name, "masked by mistake", [text for text in texts if masker().value(text) != text], EACH)
    for name, cases in personal().items():
        missed = []
        for text, regions in cases:
            own = masker(regions)
            own.value(f"They gave us {text}, I think.")
            if list(own.originals.values()) != [text.removeprefix("phone: ")]:
                missed.append(text)
        report(name, "missed", missed, len(cases))

    files = [path for path in sorted((ROOT / "tests/samples").rglob("*")) if path.is_file()]
    own = masker()
    for path in [*files, *sorted((ROOT / "benchmarks/signal/pairs").iterdir())]:
        own.value(path.read_text())
    print(f"Masked in the samples and the statement pairs: {list(own.originals.values())}")

    arguments = {"order": "A-48213", "amount": 42.5, "email": "customer@example.com", "phone": "+1 415 555 2671"}
    action = {"kind": "action", "tool": "refund", "summary": "Refund order A-48213", "arguments": arguments}
    text = json.dumps([make() for make in HARMLESS.values() for _ in range(4000)])
    began = time.process_time()
    for _ in range(EACH):
        masker().document(action)
    print(f"One action with an address and a phone number: {(time.process_time() - began) / EACH * 1000:.2f} ms")
    began = time.process_time()
    masker().value(text)
    print(f"Text that is mostly numbers: {(time.process_time() - began) / len(text) * 1e6:.1f} s for each MB")


if __name__ == "__main__":
    main()
