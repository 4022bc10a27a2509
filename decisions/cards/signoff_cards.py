"""A sign-off card shows a phase's work and evidence, and is updated whenever either changes."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Q

from decisions.cards.kinds import new_card
from decisions.cards.storage import open_card, update_card
from decisions.models import Review, ReviewKind, ReviewState
from decisions.task_state.findings import time_of
from handoffs import clock
from handoffs.actors import SYSTEM, Actor
from handoffs.compare.matching import Statements
from handoffs.db.transaction import UnitOfWork
from handoffs.document import Check
from handoffs.models import Handoff, Status, Task
from handoffs.phases import position

MOST = 200
_LIVE = (Status.APPROVED, Status.RECORDED, Status.PENDING)
_WORST_LAST = ("passed", "not_performed", "failed")


def current_card(task: Task) -> Review | None:
    card = task.reviews.filter(pk=task.signoff_id, state=ReviewState.OPEN).first() if task.signoff_id else None
    task.signoff_id = card.pk if card else None
    return card


def open_or_update_card(
    task: Task, *, by: Actor, submitter: dict[str, Any], log: UnitOfWork, summary: str = ""
) -> Review:
    """Open the current phase's card, or bring the open one up to date."""
    card = current_card(task) or new_card(ReviewKind.SIGNOFF, task=task, blocks_agent=True)
    task.signoff_id = card.pk
    if submitter not in card.submitters:
        card.submitters = [*card.submitters, submitter]
        if card.detail:
            card.save(update_fields=["submitters"])
    _fill(card, task, summary or card.detail.get("summary", ""), by, log)
    return card


def sync_card(task: Task, *, log: UnitOfWork) -> None:
    """Update the open card. Newer work changes its digest, so no approval covers work that its approver never saw."""
    if card := current_card(task):
        _fill(card, task, card.detail["summary"], SYSTEM, log)


def _fill(card: Review, task: Task, summary: str, by: Actor, log: UnitOfWork) -> None:
    is_new, shown = not card.detail, snapshot(task, summary)
    if not shows(card, shown):
        phase = task.phase_list[task.phase_index]
        card.detail, card.needs, card.required = shown, phase.needs, phase.approvers
        card.title = f"Sign off {phase.name}" + (f" and start {shown['next']}" if shown["next"] else "")
        card.why = f"{phase.name} needs {'one approver' if phase.needs == 1 else f'{phase.needs} approvers'}"
        (open_card if is_new else update_card)(card, shown=shown, by=by, log=log)


def shows(card: Review, shown: dict[str, Any]) -> bool:
    """Return whether the card already shows this snapshot.

    A card from release 0.1.0 has no `parts`. Adding them would change its digest and discard its signatures.
    """
    rows = [{name: value for name, value in row.items() if name != "parts"} for row in shown["checks"]]
    return card.detail in (shown, shown | {"checks": rows})


def snapshot(task: Task, summary: str) -> dict[str, Any]:
    """Return what the card shows. It refers to each artifact by its handoff, whose document never changes."""
    phase, *later = task.phase_list[task.phase_index :]
    artifacts: dict[str, dict[str, Any]] = {}
    checks: list[dict[str, Any]] = []
    completed: dict[str, None] = {}
    for handoff in _work_of_phase(task):
        source = {"handoff": str(handoff.pk), "number": handoff.number, "agent": handoff.sender}
        reported = [
            {
                **check.model_dump(exclude={"fields", "checked_at"}),
                "at": clock.stamp(time_of(check.checked_at, handoff)),
                **source,
            }
            for check in sorted(_checks_of_phase(handoff, task), key=lambda check: _WORST_LAST.index(check.result))
        ]
        if handoff.status not in _LIVE:
            # Its work no longer counts, but sending it back or taking it back does not fix a check that failed.
            checks += [{**check, "status": handoff.status} for check in reported if check["result"] == "failed"]
            continue
        for index, artifact in enumerate(handoff.doc.artifacts):
            # Naming a file again must not hide the text that was sent for it.
            if (
                artifact.content
                or artifact.url
                or artifact.file
                or not artifacts.get(artifact.path, {}).get("readable")
            ):
                readable = bool(artifact.content or artifact.url or artifact.file)
                artifacts[artifact.path] = {"path": artifact.path, "index": index, "readable": readable, **source}
        checks += reported
        completed |= dict.fromkeys(handoff.doc.completed)
    checks.sort(key=lambda check: check["at"])
    newest_first = sorted({check["claim"]: check for check in checks}.values(), key=lambda check: check["at"])[::-1]
    return {
        "phase": phase.as_json(),
        "next": later[0].name if later else None,
        "summary": summary,
        "checks": _beside_evidence(phase.acceptance, newest_first),
        "artifacts": list(artifacts.values()),
        "completed": list(completed)[-MOST:],
    }


def _work_of_phase(task: Task) -> Iterator[Handoff]:
    """Yield the handoffs whose work counts in the current phase, oldest first."""
    phases, now = task.phase_list, task.phase_index
    rows = task.handoffs.filter(Q(phase=task.phase) | Q(phase_index=now), has_work=True)
    for handoff in reversed(rows.exclude(status=Status.INCOMPLETE).order_by("-number")[:MOST]):
        is_for_later = (position(phases, handoff.phase) or 0) > now
        # One that was held for this sign-off hands over what this phase produced, so it counts in both.
        if not is_for_later or "phase_not_signed_off" in handoff.flag_codes:
            yield handoff


def _checks_of_phase(handoff: Handoff, task: Task) -> list[Check]:
    """Return the handoff's checks. If it is for a later phase, leave out those that only that phase asks for."""
    phases, now = task.phase_list, task.phase_index
    named = position(phases, handoff.phase) or 0
    if named <= now:
        return handoff.doc.checks
    ours, theirs = Statements(phases[now].acceptance), Statements(phases[named].acceptance)
    return [
        check for check in handoff.doc.checks if theirs.find(check.claim) is None or ours.find(check.claim) is not None
    ]


def _beside_evidence(acceptance: list[str], newest_first: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """List each acceptance check with its latest result, and then any other check that failed or was not performed.

    A passed check of only a part of an acceptance check goes into that row's `parts`, and does not change its result.
    """
    wanted, rows = Statements(acceptance), [{"text": text, "result": "not_performed"} for text in acceptance]
    found: list[dict[str, Any]] = [{**row, "required": True, "evidence": None, "parts": []} for row in rows]
    others = []
    for check in newest_first:
        index = wanted.find(check["claim"])
        # One half of a two-part check proves only that half.
        if index is not None and Statements([check["claim"]]).find(acceptance[index]) is not None:
            if found[index]["evidence"] is None:
                found[index] |= {"result": check["result"], "evidence": check}
        elif check["result"] != "passed":
            others.append({"text": check["claim"], "result": check["result"], "required": False, "evidence": check})
        elif index is not None:
            found[index]["parts"].append(check)
    return found + others


def unmet(card: Review) -> list[str]:
    return [row["text"] for row in card.detail["checks"] if row["result"] != "passed"]
