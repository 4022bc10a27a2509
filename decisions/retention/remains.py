"""What is left of each row when it is pruned: all that erasure leaves, and what Insights and reports need besides.

These functions change instances and make no query. Applying one to a row that is pruned already changes nothing.
"""

from dataclasses import replace
from itertools import count
from typing import Any

from decisions.audit.erase import rows
from decisions.audit.erase.blanks import ERASED
from decisions.loops import counting
from decisions.models import Review, ReviewKind
from decisions.suggestions.arguments import runs_code
from handoffs.checks.completeness import lacked
from handoffs.document import Kind
from handoffs.flags import FLAGS, omission_key
from handoffs.models import Event, Handoff, Project, Task
from handoffs.phases import Phase, position

# The columns that the functions below may change.
TASK = (
    *("goal", "plan", "acceptance", "phases", "turn_id", "last_note_id", "last_transfer_id", "silent_since", "trail"),
    *("loop", "loop_counts_after", "unattended", "attended_after", "incomplete_in_a_row"),
)
HANDOFF = (
    *("document", "headline", "problems", "flags", "stored_terms", "outcome", "ending", "attempts", "operation_key"),
    *("loop_answer", "phase", "vocabulary", "fingerprint", "turn_id", "unpaired", "trace_id", "thread_id", "call_id"),
    *("has_work", "awaits_return"),
)
REVIEW = ("title", "why", "closing", "detail", "edit", "likeness", "rank")
VERDICT = ("reason", "detail")
DECISION = ("text", "options", "option", "reason", "link", "end_reason")


def prune_task(task: Task, project: Project) -> None:
    """Leave the task as new work should find it: with its owner and its sign-offs to come, and nothing else."""
    task.goal, task.plan, task.acceptance, task.turn_id = "", [], [], ""
    task.last_note_id = task.last_transfer_id = task.silent_since = None
    task.phases = [phase.as_json() for phase in _phases(task, [Phase(**each) for each in project.phases])]
    counting.reset_counts(task)


def _phases(task: Task, usual: list[Phase]) -> list[Phase]:
    """A phase keeps its approvers. It keeps its words only as far as they are the project's, not the task's own."""
    phases: list[Phase] = []
    for number, phase in enumerate(task.phase_list, start=1):
        if (index := position(usual, phase.name)) is not None:
            checks = [check for check in phase.acceptance if check in usual[index].acceptance]
            phases.append(replace(phase, acceptance=checks))
        else:
            names = (f"Phase {each}" for each in count(number))
            name = next(name for name in names if position([*usual, *phases], name) is None)
            phases.append(replace(phase, name=name, acceptance=[]))
    return phases


def prune_handoff(handoff: Handoff) -> None:
    document, outcome, problems, flags = handoff.document, handoff.outcome, handoff.problems, handoff.flags
    rows.blank_handoff(handoff)
    handoff.problems, handoff.flags = [_problem(each) for each in problems], [_flag(each) for each in flags]
    handoff.outcome = outcome and handoff.outcome | _rule_in(outcome)
    # A delegation that is still open ends, since its receiver would otherwise act without its constraints.
    handoff.has_work = handoff.awaits_return = False
    if handoff.kind == Kind.ACTION and document.get("tool"):
        handoff.document["tool"], handoff.headline = document["tool"], f"{document['tool']} · {ERASED}"
        if runs_code(document.get("arguments")):
            # Without this, Insights would suggest a rule that allows any command.
            handoff.document["arguments"] = {"command": ERASED}


def _rule_in(outcome: dict[str, Any]) -> dict[str, Any]:
    """The reason that the policy gave is the policy's text, and names the rule."""
    names = ("reason", "rule") if outcome["by"] == "policy" else ("rule",)
    return {name: outcome[name] for name in names if name in outcome}


def _problem(problem: dict[str, str]) -> dict[str, str]:
    """A missing field or artifact was named by Handrail or by a contract. Any other name may be the sender's."""
    if not (name := lacked(problem)):
        return {"code": problem["code"], "field": ERASED, "message": ERASED}
    return {"code": problem["code"], "field": problem["field"], "message": f"`{name}` is missing."}


def _flag(flag: dict[str, Any]) -> dict[str, Any]:
    kept: dict[str, Any] = {name: flag[name] for name in ("code", "level", "cause", "first", "how") if name in flag}
    if (omission := FLAGS[flag["code"]].omission) and flag.get("text"):
        # What is missing was named by a contract. What was dropped is in an agent's words.
        is_contracts = omission.chart == "missing"
        kept |= {"text": flag["text"]} if is_contracts else {"text": ERASED, "text_digest": omission_key(flag)}
    return kept | {"message": ERASED}


def prune_review(review: Review) -> None:
    why = review.why
    rows.blank_review(review)
    if review.kind == ReviewKind.HANDOFF:
        review.why = why  # It names the rule, in the policy's words.


def prune_event(event: Event, handoff: Handoff | None, review: Review | None) -> None:
    """`handoff` and `review` are the event's own, and must have been pruned."""
    data = event.data
    rows.blank_event(event, handoff, review)
    if "outcome" in data:
        event.data["outcome"] |= _rule_in(data["outcome"])
    # The goal becomes empty rather than `[erased]`, so that the task's next handoff can give it a new one.
    for values in {"task.described": [event.data], "task.edited": event.data.values()}.get(event.type, ()):
        if "goal" in values:
            values["goal"] = ""
