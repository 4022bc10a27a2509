"""A person gives a verdict on a review. `effects` has what each verdict then does."""

from dataclasses import replace

from decisions.cards import approvals, signoff_cards
from decisions.cards.storage import card_of, close_card, log_card_event, reread
from decisions.lifecycle import retries
from decisions.loops import counting
from decisions.models import Review, ReviewKind, ReviewState, Verdict
from decisions.reviews import edits, kinds, loop_release
from decisions.reviews.kinds import Effect, VerdictInput
from handoffs.actors import Actor
from handoffs.db import compiled_queries
from handoffs.db.transaction import UnitOfWork, project_transaction
from handoffs.errors import Conflict, Forbidden, Invalid
from handoffs.models import Role
from handoffs.projects.roles import require_person, require_role
from handoffs.text import listed, shorten

_PLEASE = {
    "reason": "Give a reason for rejecting: it is what the agent will work from.",
    "answer": "Write the answer that the agents should get.",
    "owner": "Name the agent that should own the task.",
}


def give_verdict(review: Review, judgement: VerdictInput, *, by: Actor) -> Review:
    """One verdict settles a review, unless it is an approval and more are needed."""
    with project_transaction(review.project_id) as log:
        review = reread(review, log)
        role = require_person(log.project, by, Role.REVIEWER, "give a verdict")
        _refuse_if_changed(review, judgement)
        if judgement.verdict == "did_not_happen" and review.kind == ReviewKind.OPERATION and review.handoff:
            retries.refresh_terms(review, log.handoff(review.handoff), log=log)
        require_role(log.project, role, review.role, f"settle this {review.kind}")
        _refuse_own_work(review, by)
        effect, is_approval = _understand(review, judgement), judgement.verdict in approvals.APPROVING
        if is_approval:
            judgement = _prepare_approval(review, judgement, by, role, log)
        elif obstacle := approvals.resolver_obstacle(review, by, role):
            raise obstacle
        given = Verdict(
            review=review,
            person_id=by.person_id or 0,
            actor=by.as_json(),
            verdict=judgement.verdict,
            digest=review.digest,
            reason=judgement.reason,
            detail=judgement.extras,
            at=log.now,
        )
        compiled_queries.insert(given)
        people = approvals.counted(review) if is_approval else [by.name]
        settles = not is_approval or approvals.are_enough(review, people)
        said = {"verdict": judgement.verdict, "reason": judgement.reason, "settles": settles, **judgement.extras}
        log_card_event(review, "verdict.given", said, by=by, log=log)
        if settles:
            frees_loop = review.kind == ReviewKind.LOOP and judgement.verdict in ("answer", "continue")
            released = loop_release.foresee(review, by, role) if frees_loop else []
            review.settled_by = people
            close_card(review, ReviewState.SETTLED, closing=f"{listed(people)} {effect.closing}.", by=by, log=log)
            effect.carry_out(review, judgement, by, log)
            _approve_released(released, by)
        if review.task_id:
            counting.reset_unattended(log.task(review.task_id))
    return review


def _approve_released(released: list[loop_release.Release], by: Actor) -> None:
    """Each gets a verdict on its own card, so that the usual rules apply and the record names who approved it."""
    for release in released:
        if release.outcome == "approved" and (card := card_of(release.handoff)) and card.is_open:
            give_verdict(card, VerdictInput("approve", card.digest), by=by)


def _prepare_approval(review: Review, judgement: VerdictInput, by: Actor, role: Role, log: UnitOfWork) -> VerdictInput:
    """Return the judgement with only what its edit really changes. One that changes nothing is a plain approval."""
    handoff = log.handoff(review.handoff) if judgement.edit and review.handoff else None
    changes = edits.changes_in(judgement.edit, review, handoff) if handoff else {}
    if obstacle := approvals.obstacle(review, by, role, editing=bool(changes)):
        raise obstacle
    if handoff and changes:
        edits.apply_edit(review, handoff, changes, by=by, log=log)
    if review.kind == ReviewKind.SIGNOFF and not judgement.reason and (unmet := signoff_cards.unmet(review)):
        message = f"“{shorten(unmet[0])}” has failed or is unchecked. Say why you sign off all the same."
        raise Invalid("reason_required", message, field="reason")
    return replace(judgement, edit=changes)


def _refuse_own_work(review: Review, by: Actor) -> None:
    # By person rather than by key, so that a second personal key is no way round.
    own = any(sent.get("personal_key") and sent["person_id"] == by.person_id for sent in review.submitters)
    if own and by.uses_personal_key:
        raise Forbidden("own_submission", "A personal key cannot settle what it submitted. Use the browser.")


def _refuse_if_changed(review: Review, judgement: VerdictInput) -> None:
    if review.state == ReviewState.SETTLED:
        raise Conflict("already_settled", f"This was already settled: {review.closing} Your verdict was not used.")
    if review.state == ReviewState.EXPIRED or review.is_overdue:
        raise Conflict("expired", "Its deadline has passed, so nothing was decided. The agent must ask again.")
    if not review.is_open:
        newer = review.handoff.superseded_by if review.handoff else None
        raise Conflict(
            "stale",
            f"This no longer waits for a verdict. {review.closing} Nothing was decided.",
            superseded_by=str(newer) if newer else None,
        )
    if not was_shown(review, judgement):
        raise Conflict("stale", "This has changed since you saw it. Nothing was decided: read it again.")


def was_shown(review: Review, judgement: VerdictInput) -> bool:
    return judgement.digest == review.digest


def _understand(review: Review, judgement: VerdictInput) -> Effect:
    choices = kinds.EFFECTS[review.kind]
    effect = choices.get(judgement.verdict)
    if effect is None:
        raise Invalid("unknown_verdict", f"This {review.kind} takes one of: {', '.join(choices)}.", field="verdict")
    if effect.requires and not getattr(judgement, effect.requires):
        raise Invalid(f"{effect.requires}_required", _PLEASE[effect.requires], field=effect.requires)
    for name in judgement.extras:
        if name not in (*effect.takes, effect.requires):
            raise Invalid("unused_field", f"`{name}` does not go with `{judgement.verdict}` here.", field=name)
    return effect
