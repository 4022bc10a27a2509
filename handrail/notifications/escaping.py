"""Making text safe for a message, where nothing like a page's escaping can be relied on.

Each service has its own markup, and most link bare addresses by themselves. So the characters that mean
something in any of them are swapped for ones that read the same and mean nothing.
"""

import re

from handoffs.text import HIDDEN, shorten

_TWINS = {char: chr(ord(char) + 0xFEE0) for char in "@<>[]*_`~|\\#&$=+"} | {
    ":": "\N{MODIFIER LETTER COLON}",
    ".": "\N{ONE DOT LEADER}",
    "/": "\N{DIVISION SLASH}",
}
_ACTIVE = re.compile(
    r"""
      [@<>\[\]*`~|\\\#]
    | (?<![a-zA-Z0-9])_ | _(?![a-zA-Z0-9])     # emphasis, which one underscore inside a word is not
    | &(?=\#?\w+;)                             # an entity
    | \$(?=.*\$)                               # a formula
    | =(?=[?=]) | \+(?=\+)                     # an encoded word in a mail header, a highlight, an underline
    | (?<!\d):(?=\S) | :(?=[^\d\s])            # a scheme or an emoji, but not a time
    | (?<=\S)\.(?=[^\W\d_]) | (?<=\d)\.(?=\d+\.\d+\.\d)  # a host's name or address
    | (?<!\w)/(?=\S)                           # a bot's command, or an address without a scheme
    """,
    re.VERBOSE,
)
# Link finders take these for dots too.
_OTHER_DOTS = re.compile("[\u3002\uff0e\uff61](?=[a-zA-Z0-9])")


def escape_for_message(text: str, length: int = 200) -> str:
    """One line. A hidden character becomes a visible mark."""
    line = HIDDEN.sub("\N{REPLACEMENT CHARACTER}", shorten(text, length))
    return _ACTIVE.sub(lambda found: _TWINS[found[0]], _OTHER_DOTS.sub(".", line))
