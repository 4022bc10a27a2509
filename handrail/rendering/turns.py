"""Renders one turn of the conversation that an agent sent with its request."""

from contextlib import suppress

from django.utils.safestring import SafeString

from handoffs.document import Turn
from handoffs.errors import Unreadable
from handoffs.parsing.json_text import read_json
from handoffs.parsing.values import plain
from handrail.rendering.folding import folded
from handrail.rendering.values import value


def turn_text(turn: Turn) -> SafeString:
    """Render a tool's JSON result as a table of values, and anything else as plain text."""
    if turn.role == "tool" and turn.text.startswith(("{", "[")):
        with suppress(Unreadable):
            return value(plain(read_json(turn.text)))
    return folded(turn.text)
