"""Makes untrusted text safe in mail and chat messages, which have no common way to escape it.

Each service has its own markup, and most turn bare addresses into links. So each character that is markup in any
of them is replaced by one that looks the same and has no special meaning.
"""

import re

from handoffs.text import HIDDEN, shorten

_LOOKALIKES = {char: chr(ord(char) + 0xFEE0) for char in "@<>[]*_`~|\\#&$=+"} | {
    ":": "\N{MODIFIER LETTER COLON}",
    ".": "\N{ONE DOT LEADER}",
    "/": "\N{DIVISION SLASH}",
}
_MARKUP = re.compile(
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
# Services that detect links also treat these characters as dots.
_OTHER_DOTS = re.compile("[\u3002\uff0e\uff61](?=[a-zA-Z0-9])")


def escape_for_message(text: str, length: int = 200) -> str:
    """Return the text on one line, with its markup disabled and each hidden character made visible."""
    line = HIDDEN.sub("\N{REPLACEMENT CHARACTER}", shorten(text, length))
    return _MARKUP.sub(lambda found: _LOOKALIKES[found[0]], _OTHER_DOTS.sub(".", line))
