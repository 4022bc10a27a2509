"""A command's words after expansion. A part that the text does not determine is replaced by a marker character."""

import re
from fnmatch import fnmatchcase

# The markers are private-use characters, so they pass through the parser when a word is read again as a script.
UNKNOWN = "\U0010fff0"  # the value of a variable or a substitution
GLOB = "\U0010fff1"  # an unquoted wildcard, which stands for the names of files
ITEM = "\U0010fff2"  # what `xargs` or `find` fills in
MARKERS = f"[{UNKNOWN}{GLOB}{ITEM}]"
ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=")

Words = tuple[str, ...]


class Unreadable(Exception):
    """The command cannot be followed. The message completes the sentence "Held because …"."""


def listed(names: str) -> Words:
    """A long list of names, written with only spaces between them."""
    return tuple(names.split())


def is_known(text: str) -> bool:
    return not re.search(MARKERS, text)


def program_name(word: str) -> str:
    """`/usr/bin/Terraform`, `terraform.exe` and npm's `terraform@2` are all `terraform`."""
    return re.sub(r"(?<=.)(\.exe|@[^@]*)$", "", word.rpartition("/")[2].lower())


def could_match(glob: str, text: str) -> bool:
    """Whether some value of the text's markers fits a pattern in which only `*` is special."""
    wanted, found = glob.split("*"), re.split(MARKERS, text)
    if len(found) == 1:
        return _fits(wanted, text)
    if len(wanted) == 1:
        return _fits(found, glob)
    # When both have a wildcard, each can absorb the middle of the other, so only their two ends can conflict.
    starts_agree = wanted[0].startswith(found[0]) or found[0].startswith(wanted[0])
    return starts_agree and (wanted[-1].endswith(found[-1]) or found[-1].endswith(wanted[-1]))


def _fits(parts: list[str], text: str) -> bool:
    return fnmatchcase(text, "*".join(re.sub(r"[*?[]", r"[\g<0>]", part) for part in parts))
