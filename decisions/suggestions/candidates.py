"""Sorts approved requests into groups of like ones, and drafts the conditions that would cover each group."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from decisions.policy.rules import exact_glob
from decisions.suggestions.arguments import (
    LEAST_PER_CHOICE,
    Arguments,
    Parameter,
    Use,
    arguments_of,
    is_number,
    parameters_of,
)
from decisions.suggestions.limits import limits_for
from decisions.verdict_history.records import Record
from handoffs.actions.arguments import as_text
from handoffs.actions.identifiers import Role
from handoffs.digests import digest
from handoffs.text import HIDDEN, fold, listed, shorten

LEAST_APPROVALS = 20
MOST_SENDERS = 5
MOST_ABSENT = 20
LONGEST_VALUE = 500
TOTAL_WITHIN = "24h"


@dataclass(frozen=True)
class Candidate:
    subject: str  # completes "All 212 …"
    when: dict[str, Any]  # as a policy writes it


@dataclass
class Group:
    key: str  # stays the same when more approvals move a limit, so that a dismissal lasts
    kind: str
    senders: list[str]  # empty for any
    receiver: str = ""
    tool: str = ""
    approvals: list[Record] = field(default_factory=list)
    candidates: Iterable[Candidate] = ()  # the widest first

    @property
    def conditions(self) -> dict[str, Any]:
        names = {"from": self.senders, "to": [self.receiver], "tool": [self.tool]}
        globs = {name: [exact_glob(each) for each in values if each] for name, values in names.items()}
        return {
            **({} if self.tool else {"kind": self.kind}),
            **{name: values if values[1:] else values[0] for name, values in globs.items() if values},
            "warning": "none",
        }


def topic_of(record: Record) -> tuple[str, ...]:
    """Return a request's tool or its route. No suggested rule spans two of these."""
    request = record.request
    names = (request.tool,) if request.kind == "action" else (request.sender, request.receiver)
    return (request.kind, *map(fold, names))


def groups_in(approvals: Sequence[Record], objections: Sequence[Record]) -> Iterator[Group]:
    """All the records must have the same topic."""
    first, topic = approvals[0].request, topic_of(approvals[0])
    # A rule cannot say "to nobody", and without `to` or `tool` it would allow every one.
    if not all(topic) or len(approvals) < LEAST_APPROVALS:
        return
    if first.kind == "action":
        yield from _groups_of_actions(approvals, objections)
        return
    group = Group(digest(topic)[:16], first.kind, [first.sender], first.receiver, approvals=list(approvals))
    group.candidates = [Candidate(f"{first.kind}s from {first.sender} to {first.receiver}", group.conditions)]
    yield group


def _groups_of_actions(approvals: Sequence[Record], objections: Sequence[Record]) -> Iterator[Group]:
    tool = approvals[0].request.tool
    readable = [(record, found) for record in approvals if (found := arguments_of(record.request.arguments))]
    refused = [found for record in objections if (found := arguments_of(record.request.arguments))]
    parameters = parameters_of(tool, [arguments for _, arguments in readable])
    # Only one argument gets a list of values. With two, the rule would allow pairs that nobody has seen.
    choices = [path for path, parameter in parameters.items() if parameter.use == Use.CHOICE]
    varying = max(choices, key=lambda path: len({each[path].text for _, each in readable if path in each}), default="")

    alike: defaultdict[str, list[tuple[Record, Arguments]]] = defaultdict(list)
    for record, arguments in readable:
        if (shape := _shape(arguments, parameters, varying)) is not None:
            alike[digest([topic_of(record), shape])[:16]].append((record, arguments))
    known = Counter(path for arguments in [*(each for _, each in readable), *refused] for path in arguments)
    optional = [path for path, _ in known.most_common() if path not in parameters or parameters[path].use != Use.FREE]
    for key, members in alike.items():
        if len(members) >= LEAST_APPROVALS:
            senders = {fold(record.request.sender): record.request.sender for record, _ in members}
            names = sorted(senders.values()) if len(senders) <= MOST_SENDERS else []
            group = Group(key, "action", names, tool=tool, approvals=[record for record, _ in members])
            drafting = _Drafting(group, [arguments for _, arguments in members], parameters, varying, optional)
            group.candidates = drafting.candidates(refused)
            yield group


def _shape(arguments: Arguments, parameters: dict[str, Parameter], varying: str) -> dict[str, Any] | None:
    """Return what like requests have in common, or None if no rule could pin this request down."""
    shape: dict[str, Any] = {}
    for path, argument in arguments.items():
        use = parameters[path].use
        if use == Use.NUMBER and not (is_number(argument) and 1e-9 <= float(min(argument.value, 1e19)) <= 1e18):
            return None
        if use in (Use.EXACT, Use.CHOICE):
            if argument.is_listed or len(argument.text) > LONGEST_VALUE or HIDDEN.search(argument.text):
                return None
            shape[path] = None if path == varying else argument.value
        elif use != Use.FREE:
            shape[path] = None
    return shape or None


@dataclass
class _Drafting:
    group: Group
    members: list[Arguments]
    parameters: dict[str, Parameter]
    varying: str
    optional: list[str]  # every argument that the tool has been given, and that matters

    def candidates(self, refused: Sequence[Arguments]) -> Iterator[Candidate]:
        if self.varying not in self.members[0]:
            yield from self._with_limits(self.members, [])
            return
        counts = Counter(each[self.varying].value for each in self.members)
        common = sorted((value for value, count in counts.items() if count >= LEAST_PER_CHOICE), key=as_text)
        doubtful = {each[self.varying].value for each in refused if self.varying in each}
        clean = [value for value in common if value not in doubtful]
        for values in [common] if clean == common else [common, clean]:
            if values:
                yield from self._with_limits(
                    [each for each in self.members if each[self.varying].value in values], values
                )

    def _with_limits(self, members: list[Arguments], values: list[Any]) -> Iterator[Candidate]:
        pinned: dict[str, Any] = {
            path: values if path == self.varying else [members[0][path].value]
            for path in self._paths(Use.EXACT, Use.CHOICE)
        }
        numbers: dict[str, list[Any]] = {
            path: [each[path].value for each in members] for path in self._paths(Use.NUMBER)
        }
        if not numbers:
            yield self._candidate(pinned, {})
            return
        main = max(numbers, key=lambda path: (self.parameters[path].is_money, max(numbers[path])))
        others = {
            path: self._range(path, seen, next(limits_for(seen))) for path, seen in numbers.items() if path != main
        }
        for limit in limits_for(numbers[main]):
            yield self._candidate(pinned, {main: self._range(main, numbers[main], limit), **others})

    def _range(self, path: str, seen: list[Any], limit: float) -> dict[str, float]:
        """A smaller sum of money is safer. For another number, such as a count of servers, that is not certain."""
        lowest = {"over": 0} if self.parameters[path].is_money else {"at_least": min(seen)}
        return {**lowest, "at_most" if limit in seen else "under": limit}

    def _candidate(self, pinned: dict[str, list[Any]], ranges: dict[str, dict[str, float]]) -> Candidate:
        absent = [path for path in self.optional if path not in self.members[0]][:MOST_ABSENT]
        main = next(iter(ranges), "")
        if main and self.parameters[main].is_money and not any(each.is_unit for each in self.parameters.values()):
            absent.append(f"{main.rpartition('.')[0]}.currency".lstrip("."))
        # `a` cannot be absent while `a.b` is there, nor the other way round.
        absent = [path for path in absent if not any(_are_nested(path, other) for other in self.members[0])]
        tests = {
            **ranges,
            **{path: values if values[1:] else values[0] for path, values in pinned.items()},
            **{path: {"present": True} for path in self._paths(Use.RECORD) if not (ranges or pinned)},
            **{path: {"present": False} for path in absent},
        }
        when = {**self.group.conditions, "arguments": tests}
        if main and (per := self._paid_for(main)):
            limit = dict([[*ranges[main].items()][-1]])
            when["total"] = {"of": f"arguments.{main}", "per": [f"arguments.{per}"], "within": TOTAL_WITHIN, **limit}
        return Candidate(self._subject(pinned, ranges), when)

    def _paid_for(self, amount: str) -> str:
        """Return the argument that best says what an amount is for, so that splitting the amount does not get by."""
        uses = (Use.RECORD, Use.CHOICE) if self.parameters[amount].is_money else (Use.RECORD,)
        roles = {path: self.parameters[path].role or Role.SETTING for path in self._paths(*uses)}

        def rank(path: str) -> tuple[bool, bool, Role]:
            # An id of an unknown kind may be new for each request, as a request's own id is.
            return roles[path] == Role.DEAL and not self._names_itself(path), roles[path] == Role.PARTY, roles[path]

        return max((path for path in roles if roles[path] >= Role.PARTY), key=rank, default="")

    def _names_itself(self, path: str) -> bool:
        """Whether this is such as the `refund_id` of the tool `refund`, which differs between the parts of a split."""
        return fold(self.group.tool).rstrip("s").split("_")[-1] == self.parameters[path].example.noun and any(
            self.parameters[other].role == Role.DEAL for other in self._paths(Use.RECORD) if other != path
        )

    def _subject(self, pinned: dict[str, list[Any]], ranges: dict[str, dict[str, float]]) -> str:
        units = [path for path in pinned if ranges and self.parameters[path].is_unit]
        lead, terms = f"{self.group.tool} requests", []
        for index, (path, tests) in enumerate(ranges.items()):
            unit = [as_text(pinned[each][0]) for each in units if not index]
            limit = f"under {tests['under']:,}" if "under" in tests else f"up to {tests['at_most']:,}"
            if not index and self.parameters[path].example.words == ["amount"]:
                lead = " ".join([lead, limit, *unit])
            else:
                terms.append(" ".join([path, limit, *unit]))
        for path, values in pinned.items():
            if path not in units:
                terms.append(f"{path} {' or '.join(f'“{shorten(as_text(value), 60)}”' for value in values)}")
        return f"{lead} with {listed(terms)}" if terms else lead

    def _paths(self, *uses: Use) -> list[str]:
        return sorted(path for path in self.members[0] if self.parameters[path].use in uses)


def _are_nested(first: str, second: str) -> bool:
    return first.startswith(f"{second}.") or second.startswith(f"{first}.")
