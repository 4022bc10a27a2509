"""Runs PyYAML's event parser and rewords its errors. PyYAML's constructors, which guess types, are never used."""

import re
from collections.abc import Iterator
from typing import Any

from handoffs.errors import Unreadable
from handoffs.parsing.text import storable, unix_lines
from handoffs.parsing.values import too_deep

_CONTROL = re.compile("[\x01-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffe\uffff]")
_ODD_SPACE = re.compile(r"[^:]*+:[^\S \t]")
QUOTE_IT = "If it is text, put the whole value in quotes."


def invalid(cause: str, line: int, fix: str) -> Unreadable:
    return Unreadable("invalid_yaml", f"This YAML cannot be read: {cause} at line {line}. {fix}", line=line)


def prepared(text: str) -> str:
    """Normalize the text for parsing. The positions in parser events refer to this result."""
    return storable(unix_lines(text)).lstrip("\ufeff")


def events_of(text: str, *, first_line: int = 1) -> Iterator[Any]:
    """Yield parser events one at a time, so that the caller can stop before deep nesting makes the parser slow."""
    import yaml

    if control := _CONTROL.search(text):
        line = first_line + text.count("\n", 0, control.start())
        raise invalid(f"there is a control character (U+{ord(control[0]):04X})", line, "Take it out.")
    try:
        yield from yaml.parse(text, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except yaml.MarkedYAMLError as error:
        raise _explained(error, text.split("\n"), first_line) from None
    except (yaml.YAMLError, ValueError, OverflowError):
        raise invalid("a character or an escape is not valid in the text", first_line, "Take it out.") from None


def _explained(error: Any, lines: list[str], first_line: int) -> Unreadable:
    problem, context = error.problem or "", error.context or ""
    if "nesting" in problem:
        return too_deep()
    at = min(error.problem_mark.line, len(lines) - 1)
    began = min(error.context_mark.line, at) if error.context_mark else at
    if re.match(r" *\t", lines[at]):
        return invalid("a tab is used to indent", at + first_line, "Indent with spaces.")
    for near in (began, max(at - 1, 0), at):
        if _ODD_SPACE.match(lines[near]):
            return invalid("a no-break or wide space follows a colon", near + first_line, "Use an ordinary space.")
    if "simple key" in context:
        return invalid("a `key: value` pair was expected", began + first_line, "Add the colon and a space, or indent.")
    if "escape" in problem or "hexdecimal" in problem or "hexadecimal" in problem:
        return invalid("a backslash starts no known escape", at + first_line, "Use single quotes, or double it.")
    if "quoted scalar" in context:
        return invalid("a quote that is never closed opens", began + first_line, "Close it.")
    if "flow" in context:
        return invalid("a bracket is not closed, or lacks a comma,", began + first_line, f"Mend it. {QUOTE_IT}")
    if "mapping values" in problem:
        fix = "Check the indentation, and put text that contains `: ` in quotes."
        return invalid("a colon is out of place", at + first_line, fix)
    if "next token" in context or "alias" in context or "anchor" in context or "tag" in context:
        return invalid("a value starts with a sign that YAML reserves", at + first_line, QUOTE_IT)
    return invalid("something is out of place", at + first_line, f"Check the indentation. {QUOTE_IT}")
