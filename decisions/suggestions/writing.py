"""Writes a rule as YAML, and puts it into a policy's text without touching anything else there."""

import json
import re
from typing import Any

import yaml

from decisions.policy.parsing import read_policy
from decisions.policy.rules import Policy
from handoffs.errors import Conflict, Refused
from handoffs.text import HIDDEN

_PLAIN = re.compile(r"[A-Za-z][\w.-]*( [A-Za-z0-9][\w.-]*)*|[1-9]\d*[%h]", re.ASCII)
_RESERVED = frozenset({"true", "false", "yes", "no", "on", "off", "y", "n", "null"})


def quoted(text: str) -> str:
    return HIDDEN.sub(lambda found: f"\\U{ord(found[0]):08x}", json.dumps(text, ensure_ascii=False))


def as_yaml(rule: dict[str, Any]) -> str:
    """Return the rule as an item of a list, with each condition on a line of its own."""
    return "- " + "\n  ".join(_lines(rule)) + "\n"


def _lines(values: dict[str, Any], nested: tuple[str, ...] = ("when",)) -> list[str]:
    lines = []
    for name, value in values.items():
        if name in nested:
            inner = _lines(value, ("arguments", "total") if name == "when" else ())
            lines += [f"{name}:", *(f"  {line}" for line in inner)]
        else:
            lines.append(f"{_flow(name)}: {_flow(value)}")
    return lines


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(name)}: {_flow(item)}" for name, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if isinstance(value, str):
        return value if _PLAIN.fullmatch(value) and value.lower() not in _RESERVED else quoted(value)
    return json.dumps(value)


def with_rule(source: str, rule: dict[str, Any], index: int) -> tuple[str, Policy]:
    """Return the text with the rule inserted at this index, and the policy that it then holds."""
    rules = read_policy(source).rules
    expected = Policy(rules=[*rules[:index], *read_policy(f"rules:\n{as_yaml(rule)}").rules, *rules[index:]])
    try:
        edited = _inserted(source, rule, index)
        if read_policy(edited) == expected:
            return edited, expected
        cause = "Its text is laid out in a way that Handrail cannot edit."
    except (yaml.YAMLError, ValueError):
        cause = "Its text is laid out in a way that Handrail cannot edit."
    except Refused as error:
        cause = error.message
    raise Conflict("cannot_edit", f"The rule was not added to the policy. {cause} Copy the rule in by hand.")


def _inserted(source: str, rule: dict[str, Any], index: int) -> str:
    # JSON may be indented with tabs, which YAML refuses. Spaces in their place leave every position as it is.
    root = yaml.compose(source.replace("\t", " "), yaml.SafeLoader)
    if not isinstance(root, yaml.MappingNode):
        raise ValueError("The policy is inside other text.")
    [(key, rules)] = root.value
    start, end, newline = rules.start_mark.index, rules.end_mark.index, "\r\n" if "\r\n" in source else "\n"
    items = rules.value if isinstance(rules, yaml.SequenceNode) else None
    if items is None:
        raise ValueError("`rules` is not a list.")

    if rules.flow_style and (items or root.flow_style):
        text = json.dumps(rule)
        if index < len(items):
            at = items[index].start_mark.index
            return f"{source[:at]}{text},{_gap_before(source, at, newline)}{source[at:]}"
        at = items[-1].end_mark.index if items else start + 1
        lead = f",{_gap_before(source, items[-1].start_mark.index, newline)}" if items else ""
        return source[:at] + lead + text + source[at:]

    if rules.flow_style:  # `rules: []`
        before = source[:start].rstrip(" ") + source[start + 1 : end - 1].rstrip(" ")
        source, indent, last = before + source[end:], key.start_mark.column + 2, len(before)
    else:
        indent, last = rules.start_mark.column, _end_of(items[-1])
    lines = source.split("\n")
    if index < len(items):
        line = source.count("\n", 0, items[index].start_mark.index)
        while not lines[line].lstrip().startswith("-"):
            line -= 1
        # A comment just above a rule is about that rule.
        while (
            lines[line - 1].lstrip().startswith("#") and len(lines[line - 1]) - len(lines[line - 1].lstrip()) <= indent
        ):
            line -= 1
    else:
        line = source.count("\n", 0, last - 1) + 1
        while line < len(lines) and lines[line].startswith(" " * (indent + 1)) and lines[line].lstrip().startswith("#"):
            line += 1
    ending = newline.removesuffix("\n")
    if line == len(lines):
        lines[-1:] = [lines[-1] + ending, ""]
    lines[line:line] = [" " * indent + each + ending for each in as_yaml(rule).split("\n")[:-1]]
    return "\n".join(lines)


def _gap_before(source: str, at: int, newline: str) -> str:
    indent = source[source.rfind("\n", 0, at) + 1 : at]
    return " " if indent.strip() else newline + indent


def _end_of(node: yaml.Node) -> int:
    """A block's own end comes after the comments that follow it, so find the end of its last value."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return int(node.end_mark.index)
