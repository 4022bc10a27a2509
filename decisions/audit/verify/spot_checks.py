"""Compares the marked spot checks, the rules' counts and the rules that went back to asking with their events.

No event records a draw, so the checks that are still open and the counts of allowed requests are not covered.
"""

from collections import Counter

from django.db.models import Count

from decisions.audit.verify.rows import Break, Scope, comparing, paired, read, unlogged
from decisions.models import RuleTally, SpotCheck, SpotCheckState
from handoffs.events import types_that_verify
from handoffs.models import Project


def check(scope: Scope) -> None:
    marked = scope.of(SpotCheck, through="handoff__").exclude(state=SpotCheckState.OPEN).order_by("handoff_id")
    columns = "rule_key state person_id actor reason marked_at"
    rows = read(marked, columns, id="handoff_id", own_id="id")
    events = scope.events("handoff_id", type__in=types_that_verify("spot_check"))
    for row, own in paired(rows, events, "handoff_id", lambda event: f"The spot check of handoff {event.handoff_id}"):
        subject = f"The mark on spot check {row.own_id}"
        if not own:
            raise unlogged(subject)
        event = own[-1]
        with comparing(subject) as same:
            same(
                event,
                person=([row.person_id, row.actor], [event.actor["person_id"], event.actor]),
                verdict=(row.state, event.data["verdict"]),
                reason=(row.reason, event.data["reason"]),
                rule=(row.rule_key, event.data["rule_key"]),
                time=(row.marked_at, event.at),
            )


def check_rules(scope: Scope) -> None:
    """Call this after `check`, since it relies on the marks."""
    marks = (
        scope.of(SpotCheck).exclude(state=SpotCheckState.OPEN).values_list("rule_key", "state").annotate(Count("id"))
    )
    counted: Counter[tuple[str, str]] = Counter()
    for row in read(scope.of(RuleTally), "key checked wrong"):
        with comparing(f"The tally of rule {row.key}"):
            counted.update({(row.key, "right"): row.checked - row.wrong, (row.key, "wrong"): row.wrong})
    counted.subtract({(key, state): count for key, state, count in marks})
    for (key, _), difference in counted.items():
        if difference:
            raise Break(f"The tally of rule {key} was changed: it does not match the rule's spot checks.")

    stopped: dict[str, dict[str, int]] = {}
    for event in scope.events(type__in=types_that_verify("rule")):
        stopped.pop(event.data["key"], None)
        if event.type == "rule.stopped":
            stopped[event.data["key"]] = {name: event.data[name] for name in ("checked", "wrong")}
    [project] = read(Project.objects.filter(pk=scope.project_id), "stopped_rules")
    if project.stopped_rules != stopped:
        raise Break("The list of rules that went back to asking was changed: it is not as the events record.")
