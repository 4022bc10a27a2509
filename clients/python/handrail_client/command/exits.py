"""How the command ends. Its own codes stand apart from those that programs tend to use."""

import sys

from handrail_client import errors

ERROR = 90
REJECTED = 92
STILL_PENDING = 95
INTERRUPTED = 130
_CODES = {
    errors.Incomplete: 91,
    errors.Rejected: REJECTED,
    errors.Expired: 93,
    errors.Superseded: 94,
    errors.Withdrawn: 94,
    errors.StillPending: STILL_PENDING,
    errors.InDoubt: 96,
    errors.Unreachable: 97,
}


class Unusable(errors.HandrailError):
    """A file or an input that the command cannot work with."""


def code_for(error: Exception) -> int:
    return next((code for kind, code in _CODES.items() if isinstance(error, kind)), ERROR)


def say(text: str) -> None:
    """Standard output is left to the result. Other people's text cannot drive the terminal."""
    shown = "".join(character if character.isprintable() or character == "\n" else " " for character in text)
    print(f"handrail-agent: {shown}", file=sys.stderr, flush=True)
