"""Finds routes whose handoffs people always approve without edits."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from decisions.models import ReviewKind, ReviewState, Verdict
from decisions.policy.rules import Policy, Request
from decisions.suggestions.arguments import runs_code
from handoffs.db.id_lists import id_list
from handoffs.document import Kind
from handoffs.models import Handoff, Status
from handoffs.text import fold
from handrail.insights.allowing import SuggestedRule, suggest_rule
from handrail.insights.figures import Figure, Figures
from handrail.insights.window import Row, Window, as_text

LEAST_APPROVALS = 5
MOST_HABITS = 10
_TRIED = 20  # how many of a route's newest handoffs are evaluated to position its rule
_TESTED = ("kind", "sender", "receiver", "document", "phase", "flags")


@dataclass
class Habit:
    label: str
    kind: str
    figure: Figure
    verdicts: int
    people: int
    allowance: SuggestedRule


@dataclass
class Habits:
    found: list[Habit]
    unexamined: int  # further routes that qualify, but were over the limit


def habits_in(window: Window, figures: Figures) -> Habits:
    given = Verdict.objects.filter(
        review__project=window.project, review__seq__gte=window.first_seq, review__kind=ReviewKind.HANDOFF
    )
    approvers: dict[str, list[int]] = defaultdict(list)
    rejected = set()
    for handoff, verdict, person in given.order_by().values_list(as_text("review__handoff_id"), "verdict", "person_id"):
        if verdict == "approve":
            approvers[handoff].append(person)
        else:
            rejected.add(handoff)
    judged = [row for row in window.cards if row.id in approvers or row.id in rejected]
    objected = rejected | _revoked(judged) | {row.id for row in judged if window.cards[row].is_edited}

    routes: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    spoilt = set()
    for route, row in _with_routes(window, judged, objected):
        if row.id in objected:
            spoilt.add(route)
        elif window.cards[row].state == ReviewState.SETTLED:
            routes[route].append(row)
    # Skip routes with no receiver. A rule cannot express that, and leaving out `to` would allow every receiver.
    plain = [route for route, rows in routes.items() if len(rows) >= LEAST_APPROVALS and route[2]]
    plain = sorted(set(plain) - spoilt, key=lambda route: (-len(routes[route]), route))

    policy, found = Policy.model_validate(window.project.policy), list[Habit]()
    for examined, route in enumerate(plain):
        if len(found) == MOST_HABITS or examined == 5 * MOST_HABITS:
            return Habits(found, len(plain) - examined)
        rows = routes[route]
        requests = _requests(rows[:_TRIED])
        # This rule would allow any arguments, which for a shell is any command.
        if not any(runs_code(each.arguments) for each in requests) and (allowance := suggest_rule(requests, policy)):
            first = requests[0]
            label = f"{first.sender} runs {first.tool}" if first.tool else f"{first.sender} → {first.receiver}"
            figure = figures.of("approved", *route, title=f"Approved unedited: {label}")
            figure.seqs = [row.seq for row in rows]
            people = [person for row in rows for person in approvers[row.id]]
            found.append(Habit(label, first.kind, figure, len(people), len(set(people)), allowance))
    return Habits(found, 0)


def _revoked(rows: list[Row]) -> set[str]:
    """Return the handoffs whose approval a person revoked, which count against their route."""
    if not (ids := [row.id for row in rows if row.status == Status.WITHDRAWN]):
        return set()
    withdrawn = Handoff.objects.filter(pk__in=ids)
    return {
        pk for pk, outcome in withdrawn.values_list(as_text("pk"), "outcome") if (outcome or {}).get("by") == "people"
    }


def _with_routes(window: Window, rows: list[Row], objected: set[str]) -> Iterator[tuple[tuple[str, ...], Row]]:
    """Yield each row with its route.

    An action's route ends at its tool, which only the document holds. So documents are loaded only for senders with
    enough approvals to qualify.
    """
    plain = Counter(fold(row.sender) for row in rows if row.kind == Kind.ACTION and row.id not in objected)
    actions = [row.seq for row in rows if row.kind == Kind.ACTION and plain[fold(row.sender)] >= LEAST_APPROVALS]
    tools = {
        seq: document.get("tool", "")
        for seq, document in window.project.handoffs.filter(seq__in=id_list(actions))
        .values_list("seq", "document")
        .iterator(20)
    }
    for row in rows:
        yield (
            (row.kind, fold(row.sender), fold(tools.get(row.seq, "") if row.kind == Kind.ACTION else row.receiver)),
            row,
        )


def _requests(rows: list[Row]) -> list[Request]:
    return [
        Request(
            each.kind,
            each.sender,
            each.receiver,
            each.doc.tool if each.kind == Kind.ACTION else "",
            each.doc.arguments,
            each.phase,
            each.flag_codes,
        )
        for each in Handoff.objects.filter(pk__in=[row.id for row in rows]).only(*_TESTED).order_by("-seq")
    ]
