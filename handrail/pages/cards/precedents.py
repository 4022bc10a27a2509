"""What happened before: the project's other requests for the same tool that name the same thing."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from decisions.task_state import action_keys
from decisions.task_state.action_keys import Match
from handoffs.actions.arguments import flatten
from handoffs.actions.identifiers import Identifier, Role, conflicts, identifiers_of, is_code, is_file
from handoffs.actions.money import sums_in
from handoffs.actions.titles import shown_value
from handoffs.digests import same_json
from handoffs.document import Kind
from handoffs.models import Handoff, Status
from handoffs.text import listed, shorten

MOST_LISTED = 20
# What became of a request, the most alarming first. Any other fate, such as a failure or an expiry, raises no warning.
_FATES = ("ran", "in_doubt", "started", "approved", "waiting", "refused")
_WARNINGS = {
    "ran": "has already been {done}",
    "in_doubt": "may already have been {done}",
    "started": "is being {done} right now",
    "approved": "is already approved, and has yet to run",
    "waiting": "is also waiting on another card",
    "refused": "was refused before",
}


@dataclass(frozen=True)
class Precedent:
    handoff: Handoff
    is_exact: bool  # it has the same arguments
    is_same_thing: bool  # it is for the same order or the like, where others only share a customer or the like
    shared: str  # what the two have in common, in words

    @property
    def fate(self) -> str:
        return _fate(self.handoff.status, self.handoff.operation_state)

    @property
    def result(self) -> str:
        """The beginning of its result, on one line."""
        parts = flatten((self.handoff.operation or {}).get("result"))
        said = (f"{' '.join(each.words)}: {each.text[:200]}".removeprefix(": ") for each in parts[:8])
        return shorten(", ".join(said), 200)


@dataclass(frozen=True)
class Alert:
    text: str
    tone: str
    precedent: Precedent
    others: int  # how many more requests had the same fate


class Known(dict[UUID, tuple[Handoff, Any, list[Identifier]]]):
    """Related requests, each with the arguments that count and what they name. The rows of a table share one."""

    def load(self, ids: list[UUID]) -> None:
        for other in Handoff.objects.filter(pk__in=[pk for pk in ids if pk not in self]).select_related("task"):
            # What ran is what was approved, which an edit may have made different from what was asked.
            allowed = (other.outcome or {}).get("arguments")
            arguments = other.doc.arguments if allowed is None else allowed
            self[other.pk] = other, arguments, identifiers_of(arguments)


def precedents_of(
    handoff: Handoff, edit: dict[str, Any], *, last_round: Handoff | None = None, known: Known | None = None
) -> dict[str, Any]:
    """Return the related requests and, while this one can still be stopped, the warnings that they call for."""
    if handoff.kind != Kind.ACTION:
        return {}
    arguments = edit.get("arguments", handoff.doc.arguments)
    is_undecided = _fate(handoff.status, handoff.operation_state) in ("waiting", "approved")
    groups = action_keys.matches(handoff, arguments, later_too=is_undecided)
    if not (chosen := _most_telling(groups, without=handoff)):
        return {}
    own, known = identifiers_of(arguments), Known() if known is None else known
    if not known.keys() >= set(chosen[:MOST_LISTED]):
        known.load(chosen[:MOST_LISTED])
    found = [each for pk in chosen[:MOST_LISTED] if (each := _compare(handoff.doc.tool, arguments, own, *known[pk]))]
    found.sort(key=lambda each: (not each.is_same_thing, -each.handoff.seq))
    # The last round has a notice of its own, which gives its reason.
    alarming = [each for each in found if each.is_same_thing and each.handoff != last_round]
    return {
        "precedents": found,
        "has_more_precedents": len(chosen) > MOST_LISTED,
        "alerts": _alerts(alarming, handoff.doc.tool, arguments, own) if is_undecided else [],
    }


def _most_telling(groups: list[list[Match]], *, without: Handoff) -> list[Any]:
    """Order the matches' ids so that every key's latest request of each fate comes before the second of any."""
    ranks: dict[Any, tuple[int, int, int]] = {}
    for group in groups:
        seen = dict.fromkeys((*_FATES, ""), 0)
        for match in sorted(group, key=lambda match: -match.seq):
            if match.handoff_id != without.pk:
                fate = _fate(match.status, match.operation_state)
                rank = (seen[fate], (*_FATES, "").index(fate), -match.seq)
                ranks[match.handoff_id] = min(rank, ranks.get(match.handoff_id, rank))
                seen[fate] += 1
    return sorted(ranks, key=ranks.__getitem__)


def _fate(status: str, operation_state: str) -> str:
    if operation_state == "succeeded" or status == Status.RECORDED:
        return "ran"
    if operation_state in ("in_doubt", "started"):
        return operation_state
    if status == Status.APPROVED:
        return "" if operation_state else "approved"
    return {"pending": "waiting", "rejected": "refused"}.get(status, "")


def _compare(
    tool: str, arguments: Any, own: list[Identifier], other: Handoff, theirs: Any, named: list[Identifier]
) -> Precedent | None:
    if same_json(arguments, theirs):
        return Precedent(other, is_exact=True, is_same_thing=True, shared="")
    shared = [each for each in own if each.identifies and each in named]
    differing = {each.role for each in conflicts(named, own)}
    if not shared or (Role.SCOPE in differing and not any(each.name == "address" for each in shared)):
        return None
    if Role.SETTING in differing:
        is_same = False
    elif shared[0].role == Role.DEAL:
        is_same = True
    elif is_code(shared[0].argument):
        is_same = not differing and same_json(_bound_values(arguments), _bound_values(theirs))
    else:
        is_same = not differing and (shared[0].role == Role.RECORD or _pay_the_same(tool, arguments, theirs))
    return Precedent(other, is_exact=False, is_same_thing=is_same, shared=_in_words(shared))


def _bound_values(arguments: Any) -> list[Any]:
    """One SQL statement with other parameters is another deed."""
    names = ("params", "parameters", "args", "values", "bindings", "variables")
    return [each.value for each in flatten(arguments) if each.names and each.names[0][-1] in names]


def _pay_the_same(tool: str, first: Any, second: Any) -> bool:
    ours, theirs = ([each.text for each in sums_in(tool, flatten(side))] for side in (first, second))
    return bool(ours) and ours == theirs


def _in_words(shared: list[Identifier]) -> str:
    def one(each: Identifier) -> str:
        if is_code(each.argument):
            return f"the same {each.argument.noun}"
        name = "address" if each.argument.label == "to" else each.argument.label
        return f"{shorten(name, 30)} {shown_value(each.value if each.name == 'address' else each.argument.text)}"

    return listed([one(each) for each in shared[:2]])


def _alerts(precedents: list[Precedent], tool: str, arguments: Any, own: list[Identifier]) -> list[Alert]:
    is_money = any(not each.label for each in sums_in(tool, flatten(arguments)))
    # Coding agents run the same command, and write the same file, many times a day.
    is_routine = any(each.argument.noun in ("command", "cmd") or is_file(each.argument) for each in own)
    alerts = []
    for fate in _FATES:
        if alike := [each for each in precedents if each.fate == fate]:
            first = max(alike, key=lambda each: each.is_exact)
            subject = "This exact request" if first.is_exact else f"A request for {first.shared}"
            text = f"{subject} {_WARNINGS[fate].format(done='paid' if is_money else 'run')}."
            is_grave = fate in ("ran", "in_doubt", "started") and (is_money or first.is_exact)
            tone = "" if is_routine and fate == "ran" and not is_money else "bad" if is_grave else "warn"
            alerts.append(Alert(text, tone, first, len(alike) - 1))
    return alerts
