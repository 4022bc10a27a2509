"""Input for the fuzz tests: long repetitive text, and samples that work with a few of their parts spoilt."""

import copy
import json
import re
import signal
from contextlib import contextmanager, suppress

import pytest
from django.db import connection
from hypothesis import Phase, note, seed, settings
from hypothesis import strategies as st

from handoffs.errors import Refused
from tests.app.traces.test_fuzzing import places
from tests.system.faults.form import LONG, SEED

SIGNS = [
    *"[](){}<>:,-#|*_`~!&?'\"\\/=.@%+ \t\n\xa0\u200b\x1b1aA",
    ": ",
    "- ",
    "\n\n",
    "\n  ",
    "é",
    "字",
    "✅",
    "http://",
]
ODD_TEXTS = [
    *("", " ", "0", "-1", "1e999", "1e-999999", "NaN", "9" * 30, "9" * 5000, "²", "٣", "1,250.00", "null", "true"),
    *("\0", "\ud800", "\u202e", "\u2028", "\r", "a\nb", "İß", "a" * 300, "{", "{a}", "*", "..", "<b>", "%", "\\"),
    *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "99999999999d", "0s", "arguments.", "a@example.com"),
]
ODD_VALUES = [
    *ODD_TEXTS,
    *(None, True, False, 0, -1, 1.5, 2**31, 2**63, 10**400, 1e308, -1e308, 5e-324),
    *([], {}, [None], [[]], [{}], ["a", "a"], {"": None}, {"a": {"b": 1}}),
]
LENGTH, SECONDS = 100_000, 4


def fuzz(short, long):
    """Set the number of examples. PostgreSQL is slower and runs the same readers, so it gets a third as many."""
    long = long if connection.vendor == "sqlite" else long // 3

    def decorate(test):
        phases = [Phase.explicit, Phase.generate]
        return seed(SEED)(settings(max_examples=long if LONG else short, phases=phases)(test))

    return decorate


def made_of(pieces, least=0, most=4):
    return st.lists(st.sampled_from(pieces), min_size=least, max_size=most).map("".join)


def pumped(pieces):
    """A start, a piece that is repeated, and an end: what makes a pattern or a parser go back over its input."""
    return st.tuples(made_of(pieces), made_of(pieces, 1, 3), made_of(pieces, most=2))


def written_out(start, piece, end):
    return start + piece * (LENGTH // len(piece)) + end


@contextmanager
def no_hang():
    """In CPU time. Reading this much takes under a second; going over it once for each character takes many."""

    def stop(*_):
        pytest.fail(f"Still reading after {SECONDS} s")

    before = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS)
    try:
        with suppress(Refused):
            yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def spoilt(spoil, *samples):
    """A strategy for one of the samples, changed in one to three places."""

    def make(chance):
        sample = copy.deepcopy(chance.choice(samples))
        for _ in range(chance.choice([1, 1, 1, 2, 3])):
            sample = spoil(chance, sample)
        note(f"The spoilt input is {sample!a}")
        return sample

    return st.randoms(use_true_random=True).map(make)


def a_value(chance, whole):
    """Remove or replace one value of a JSON structure, or edit one of its texts."""
    if not (found := list(places(whole))):
        return whole
    (parent, key), (donor, other) = chance.choice(found), chance.choice(found)
    match chance.choice(["remove", "copy", "edit", "edit", "replace", "replace", "replace"]):
        case "remove":
            del parent[key]
        case "copy":
            parent[key] = copy.deepcopy(donor[other])
        case "edit" if isinstance(parent[key], str):
            parent[key] = a_word(chance, parent[key])
        case _:
            parent[key] = copy.deepcopy(chance.choice(ODD_VALUES))
    return whole


def a_word(chance, text):
    """Remove, repeat, replace or insert one word, sign or line of a text, or cut the text short."""
    parts = (text.splitlines(True) if chance.random() < 0.25 else re.findall(r"\w+|\W", text)) or [""]
    at, odd = chance.randrange(len(parts)), chance.choice(chance.choice([SIGNS, ODD_TEXTS, parts]))
    if chance.random() < 0.05:
        return "".join(parts[:at])
    parts[at] = chance.choice(["", parts[at] * 2, odd, odd, odd + parts[at]])
    return "".join(parts)


def a_byte(chance, data):
    """Overwrite, remove or insert a few bytes, or cut the data short. Headers and trailers are hit most often."""
    at = int(chance.betavariate(0.5, 0.5) * len(data))
    if chance.random() < 0.1:
        return data[:at]
    new = chance.choice([b"", b"\0", b"\xff", b"\xff\xff\xff\x7f", b"\r\n", chance.randbytes(2)])
    return data[:at] + new + data[at + chance.choice([len(new), len(new), 0, 1]) :]


def as_bytes(given):
    """Return a text or a JSON value as it would be sent or saved, even if it is not valid Unicode."""
    return (given if isinstance(given, str) else json.dumps(given)).encode(errors="surrogatepass")
