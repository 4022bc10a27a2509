"""Works out how a rule should treat each argument of a tool, from the values that people approved."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from handoffs.actions.arguments import Argument, flatten
from handoffs.actions.identifiers import Role, is_code, is_file, role_of
from handoffs.actions.money import sums_in

MOST_ARGUMENTS = 30
MOST_CHOICES = 8
LEAST_PER_CHOICE = 5
_UNITS = frozenset({"currency", "ccy", "unit", "denomination", "uom"})
_EXPLANATIONS = frozenset({"reason", "justification", "rationale", "explanation"})
# Beside an amount or a command these only describe the request. Otherwise they may be its whole point.
_REMARKS = frozenset({"note", "memo", "description", "comment"})
_PLACES = frozenset({"url", "uri", "host", "hostname", "domain", "email", "to", "recipient", "phone"})
_RUNS = frozenset({"code", "expression", "program", "prompt", "arg", "argument"})
# These numbers name something, so that a range of them means nothing.
_LABELS = frozenset({"pid", "port", "uid", "gid", "version", "revision", "index", "signal", "mode", "status", "level"})
# The values of an argument that gives a currency or a unit, whatever it is called.
_UNIT = re.compile(r"[A-Z]{3}|[$€£¥₹]|(?i:usd|eur|gbp|jpy|[kmgt]i?b|[kmc]?[gml]|lbs?|oz)")
_ID = re.compile(r"(?=.*\d)#?\w[\w-]{0,63}")

Arguments = dict[str, Argument]  # by dotted path. A list is its first item, under the list's path.


class Use(Enum):
    FREE = auto()  # any value will do
    RECORD = auto()  # it names an order, an account or the like, and any one will do
    CHOICE = auto()  # one of a few values, of which the rule lists those that were approved often
    NUMBER = auto()  # it gets a limit
    EXACT = auto()  # each value needs a rule, and evidence, of its own


@dataclass(frozen=True)
class Parameter:
    use: Use
    example: Argument
    is_money: bool
    role: Role | None

    @property
    def is_unit(self) -> bool:
        return self.example.noun in _UNITS


def arguments_of(value: Any) -> Arguments | None:
    """Return None if a rule could not name every one of them."""
    flat = flatten(value) if isinstance(value, dict) else []
    found: Arguments = {}
    for argument in flat:
        steps = []
        for step in argument.path:
            if isinstance(step, int):
                break
            if "." in step or step != step.strip() or not step.isprintable() or len(step) > 100:
                return None
            steps.append(step)
        found.setdefault(".".join(steps), argument)
    return found if 0 < len(found) <= MOST_ARGUMENTS else None


def parameters_of(tool: str, requests: Sequence[Arguments]) -> dict[str, Parameter]:
    seen: defaultdict[str, list[Argument]] = defaultdict(list)
    for arguments in requests:
        for path, argument in arguments.items():
            seen[path].append(argument)
    examples = {path: next(filter(is_number, values), values[0]) for path, values in seen.items()}
    money = {found.parts[0].path for found in sums_in(tool, list(examples.values())) if is_number(found.parts[0])}
    has_code = any(_runs(example) for example in examples.values())
    return {
        path: Parameter(
            _use_of(examples[path], values, is_money=examples[path].path in money, pays=bool(money), has_code=has_code),
            examples[path],
            examples[path].path in money,
            None if examples[path].is_listed or _runs(examples[path]) else role_of(examples[path]),
        )
        for path, values in seen.items()
    }


def _use_of(example: Argument, values: list[Argument], *, is_money: bool, pays: bool, has_code: bool) -> Use:
    role = role_of(example)
    names_something = role is not None and role >= Role.PARTY
    if _runs(example) or example.noun in _UNITS:
        return Use.EXACT
    if example.is_incidental:
        return Use.FREE
    if is_money:
        return Use.NUMBER
    if any(each.is_listed for each in values):
        return Use.FREE if pays and not has_code else Use.EXACT
    if all(_UNIT.fullmatch(each.text) for each in values):
        return Use.EXACT
    if role != Role.DEAL and _are_few(values):
        return Use.CHOICE
    if example.noun in _EXPLANATIONS or (example.noun in _REMARKS and (pays or has_code)):
        return Use.FREE
    if names_something and not is_file(example) and (pays or _are_ids(example, values)):
        return Use.RECORD
    return Use.NUMBER if is_number(example) and example.noun not in _LABELS else Use.EXACT


def runs_code(arguments: Any) -> bool:
    """Whether a call has an argument such as a command, a script or a query."""
    return any(map(_runs, flatten(arguments)))


def _runs(argument: Argument) -> bool:
    return is_code(argument) or (argument.noun in _RUNS and len(argument.words) == 1)


def _are_few(values: list[Argument]) -> bool:
    counts = Counter(each.text for each in values)
    common = [count for count in counts.values() if count >= LEAST_PER_CHOICE]
    return len(common) <= MOST_CHOICES and sum(common) >= 0.8 * len(values)


def _are_ids(example: Argument, values: list[Argument]) -> bool:
    return example.noun not in _PLACES and all(_ID.fullmatch(each.text) for each in values)


def is_number(argument: Argument) -> bool:
    return type(argument.value) in (int, float) and not argument.is_listed
