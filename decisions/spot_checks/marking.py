"""A person marks a spot check right or wrong."""

from decisions.models import SpotCheck, SpotCheckState
from decisions.policy import stops
from handoffs.actors import Actor
from handoffs.db.masking import masked
from handoffs.db.transaction import project_transaction
from handoffs.errors import Conflict, Forbidden, Invalid, NotFound
from handoffs.models import Role
from handoffs.projects.roles import require_person


def mark(check: SpotCheck, verdict: str, *, by: Actor, reason: str = "") -> SpotCheck:
    """Record the mark, which is final. It changes the rule's counts, and never the request or its task."""
    with project_transaction(check.project_id) as log:
        require_person(log.project, by, Role.REVIEWER, "mark a spot check")
        reason = masked(log.project, reason)
        if verdict not in (SpotCheckState.RIGHT, SpotCheckState.WRONG):
            raise Invalid("unknown_verdict", "A spot check takes one of: right, wrong.", field="verdict")
        found = log.project.spot_checks.select_related("handoff__task").filter(pk=check.pk).first()
        if found is None:
            raise NotFound("This spot check is gone, because its task was erased.")
        check, handoff = found, found.handoff
        if not check.is_open:
            message = f"{check.actor['name']} has already marked this {check.state}. Your mark was not used."
            raise Conflict("already_settled", message)
        if by.uses_personal_key and handoff.actor.get("personal_key") and handoff.actor["person_id"] == by.person_id:
            raise Forbidden("own_submission", "A personal key cannot mark what it submitted. Use the browser.")

        check.state, check.reason, check.marked_at = verdict, reason, log.now
        check.person_id, check.actor = by.person_id, by.as_json()
        check.save()
        tally = log.project.rule_tallies.get(key=check.rule_key)
        tally.checked += 1
        tally.wrong += verdict == SpotCheckState.WRONG
        tally.save()
        data = {"id": str(check.pk), "number": handoff.number, "verdict": verdict, "reason": reason}
        data["rule_key"] = check.rule_key
        log.append("spot_check.marked", by, data, task=log.task(handoff.task_id), handoff_id=handoff.pk)
        if verdict == SpotCheckState.WRONG:
            stops.stop_if_over(tally, log=log)
    return check
