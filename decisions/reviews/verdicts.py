"""Give a verdict on a card. The table in `decisions.cards.kinds` says which verdicts each kind of card takes."""

from dataclasses import dataclass, field, replace
from typing import Any

from decisions.cards import approvals
from decisions.cards.kinds import CARD_KINDS, VerdictType, function
from decisions.cards.storage import close_card, log_card_event, reread, save_revision
from decisions.loops import counting
from decisions.models import Review, ReviewState, Verdict
from decisions.policy.totals import running
from decisions.reviews import edits, line_comments
from decisions.reviews.masked_verdicts import mask_conditions, mask_edit
from decisions.standing import granting
from decisions.standing.terms import read_terms
from handoffs.actors import SYSTEM, Actor
from handoffs.credentials import remove_credentials
from handoffs.db import compiled_queries, instances
from handoffs.db.masking import masked
from handoffs.db.transaction import UnitOfWork, project_transaction
from handoffs.errors import Conflict, Forbidden, Invalid
from handoffs.models import Project, Role
from handoffs.projects.roles import require_person, require_role
from handoffs.text import listed

_PLEASE = {
    "reason": "Give a reason for rejecting: it is what the agent will work from.",
    "answer": "Write the answer that the agents should get.",
    "owner": "Name the agent that should own the task.",
}


@dataclass(frozen=True)
class VerdictInput:
    """A person's verdict, with the digest of the card that they saw."""

    verdict: str
    digest: str
    reason: str = ""
    edit: dict[str, Any] = field(default_factory=dict)
    option: str = ""
    link: str = ""
    answer: str = ""
    owner: str = ""
    decide: bool = False  # whether to record an answer as a decision too
    comments: list[dict[str, Any]] = field(default_factory=list)  # each is `{artifact, line, text}`
    standing: Any = None  # `{when, for, uses, task}`. The record has the standing approval's id and ref in its place.

    @property
    def extras(self) -> dict[str, Any]:
        names = ("edit", "option", "link", "answer", "owner", "decide", "comments")
        given = {name: getattr(self, name) for name in names if getattr(self, name)}
        return given if self.standing is None else given | {"standing": self.standing}


def give_verdict(review: Review, judgement: VerdictInput, *, by: Actor, role: Role | None = None) -> Review:
    """Record a verdict. It settles the card, unless it is an approval and the card needs more of them.

    `role` is for a caller that holds the project's lock, and has called `require_person` under it.
    """
    secrets = remove_credentials(judgement.edit)[1] if judgement.edit else []
    with project_transaction(review.project_id) as log:
        # Step 1: load the card as it is now, and the person's role.
        review = reread(review, log)
        judgement = _with_masks(judgement, log.project) if log.project.masking else judgement
        role = role or require_person(log.project, by, Role.REVIEWER, "give a verdict")
        refuse_if_changed(review, judgement)
        is_refreshed = _refresh(review, judgement, log)
        handoff = log.handoff(review.handoff) if judgement.edit and review.handoff else None

        # Step 2: decide. This reads who else has approved and what an edit would need. It writes only its originals.
        require_role(log.project, role, review.role, f"settle this {review.kind}")
        _refuse_own_work(review, by)
        verdict_type = _type_of(review, judgement)
        judgement = replace(judgement, edit=edits.changes_in(judgement.edit, review, handoff) if handoff else {})
        if handoff and judgement.edit and log.project.masking_key and not secrets:
            current = edits.as_it_stands(review, handoff)
            judgement = replace(judgement, edit=mask_edit(log.project, handoff, judgement.edit, current))
        _refuse_if_barred(review, verdict_type, by, role, editing=bool(judgement.edit))
        if handoff and judgement.edit:
            edits.apply_edit(review, handoff, judgement.edit, secrets, log=log)
        if judgement.comments:
            judgement = replace(judgement, comments=line_comments.resolve(review, judgement.comments, by=by))
        if verdict_type.check:
            function(verdict_type.check)(review, judgement)
        people = _approvers_with(review, by, role) if verdict_type.is_approval else [by.name]
        settles = not verdict_type.is_approval or approvals.are_enough(review, people)
        terms = None if judgement.standing is None else read_terms(judgement.standing)
        terms = terms and replace(terms, when=mask_conditions(log.project, terms.when))
        if standing := terms and granting.prepare(terms, review, by=by, log=log):
            judgement = replace(judgement, standing=granting.name_of(standing))

        # Step 3: write.
        if is_refreshed or judgement.edit:
            save_revision(review, by=SYSTEM if is_refreshed else by, log=log)
        if handoff and judgement.edit and not settles:
            running.count(handoff, edit=review.edit, log=log)
        _save_verdict(review, judgement, settles=settles, by=by, log=log)
        if settles:
            review.settled_by = people
            close_card(review, ReviewState.SETTLED, closing=f"{listed(people)} {verdict_type.closing}.", by=by, log=log)
            if verdict_type.effect:
                function(verdict_type.effect)(review, judgement, by, log)
        if terms and standing:
            granting.grant(standing, terms, by=by, log=log)
        if review.task_id:
            counting.reset_unattended(log.task(review.task_id))
    return review


def _with_masks(judgement: VerdictInput, project: Project) -> VerdictInput:
    words: dict[str, Any] = {
        name: masked(project, getattr(judgement, name)) for name in ("reason", "option", "link", "answer")
    }
    comments = [{name: masked(project, part) for name, part in comment.items()} for comment in judgement.comments]
    return replace(judgement, comments=comments, **words)


def refuse_if_unknowingly_last(review: Review, approvals_shown: int | None) -> None:
    """Roll back a verdict that settles the card only because others have approved since this person loaded it."""
    if approvals_shown is not None and not review.is_open and len(review.settled_by) > approvals_shown + 1:
        message = "Someone else has just approved this, so yours is now the last approval. Nothing was decided yet."
        raise Conflict("now_last_approval", message)


def _refresh(review: Review, judgement: VerdictInput, log: UnitOfWork) -> bool:
    verdict_type = CARD_KINDS[review.kind].verdicts.get(judgement.verdict)
    return bool(verdict_type and verdict_type.refresh and function(verdict_type.refresh)(review, log))


def _refuse_if_barred(review: Review, verdict_type: VerdictType, by: Actor, role: Role, *, editing: bool) -> None:
    if verdict_type.is_approval:
        obstacle = approvals.pause_obstacle(review) or approvals.obstacle(review, by, role, editing=editing)
    else:
        obstacle = approvals.resolver_obstacle(review, by, role)
    if obstacle:
        raise obstacle


def _approvers_with(review: Review, by: Actor, role: Role) -> list[str]:
    """Return those whose approvals count, with this person if theirs does. After their own edit, it may not."""
    own = [by.name] if approvals.would_count(review, by.name, role) else []
    if own and review.needs == 1 and not review.required:
        return own  # An earlier approval that counted would have settled the card.
    return list(dict.fromkeys([*approvals.counted(review), *own]))


def _save_verdict(review: Review, judgement: VerdictInput, *, settles: bool, by: Actor, log: UnitOfWork) -> None:
    verdict = instances.new(
        Verdict,
        review=review,
        person_id=by.person_id or 0,
        actor=by.as_json(),
        verdict=judgement.verdict,
        digest=review.digest,
        reason=judgement.reason,
        detail=judgement.extras,
        at=log.now,
    )
    compiled_queries.insert(verdict)
    data = {"verdict": judgement.verdict, "reason": judgement.reason, "settles": settles, **judgement.extras}
    log_card_event(review, "verdict.given", data, by=by, log=log)


def _refuse_own_work(review: Review, by: Actor) -> None:
    if by.uses_personal_key and approvals.was_sent_by_personal_key(review, by.person_id):
        raise Forbidden("own_submission", "A personal key cannot settle what it submitted. Use the browser.")


def refuse_if_changed(review: Review, judgement: VerdictInput) -> None:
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


def _type_of(review: Review, judgement: VerdictInput) -> VerdictType:
    """Find the verdict in the table, and refuse it if a field is missing or does not belong."""
    choices = CARD_KINDS[review.kind].verdicts
    found = choices.get(judgement.verdict)
    if found is None:
        raise Invalid("unknown_verdict", f"This {review.kind} takes one of: {', '.join(choices)}.", field="verdict")
    comments_explain = found.requires == "reason" and "comments" in found.takes and judgement.comments
    if found.requires and not getattr(judgement, found.requires) and not comments_explain:
        raise Invalid(f"{found.requires}_required", _PLEASE[found.requires], field=found.requires)
    for name in judgement.extras:
        if name not in (*found.takes, found.requires):
            raise Invalid("unused_field", f"`{name}` does not go with `{judgement.verdict}` here.", field=name)
    return found
