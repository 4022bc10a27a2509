"""Submit a handoff for a decision. `take_in` shows every step that it goes through."""

from functools import partial

from decisions.intake import flagging, loading, planning, recording
from decisions.intake.history import with_older_constraints
from decisions.intake.observation import report
from decisions.intake.screening import Prepared, prepare, screen_as_sent
from decisions.intake.stages import Stages, run_alone
from decisions.lifecycle import checking, routing
from decisions.loops import detection
from handoffs.actors import Actor
from handoffs.db.lookups import find_task
from handoffs.db.transaction import UnitOfWork, project_transaction
from handoffs.document import Document
from handoffs.errors import Problem
from handoffs.models import Handoff, Project, Status


def submit(
    project: Project, document: Document | Prepared, *, by: Actor, context: loading.Context | None = None
) -> tuple[Handoff, bool]:
    """Check, record and route a handoff. Return it, and whether it is new rather than a duplicate."""
    # Checking hashes, removing secrets, masking and reading the text need no lock, so they happen before it.
    prepared = document if isinstance(document, Prepared) else prepare(project, document, by=by)
    if prepared.screened.document.observed:
        return report(project, prepared, by=by)
    with project_transaction(project.pk) as log:
        return run_alone(take_in(prepared, by=by, log=log, context=context))


def take_in(
    prepared: Prepared, *, by: Actor, log: UnitOfWork, context: loading.Context | None = None
) -> Stages[tuple[Handoff, bool]]:
    """Load, decide and write. At each `yield`, the other handoffs of a batch catch up with this one."""
    screened = prepared.screened

    # Step 1: load all that the decision depends on.
    loaded = yield from loading.for_submission(prepared, by=by, log=log, context=context)
    if isinstance(loaded, Handoff):
        return loaded, False
    yield

    # Step 2: decide. These functions make no query, and the plan holds every change that they ask for.
    problems = checking.find_problems(screened, loaded.requirements)
    yield
    plan = planning.for_submission(prepared, loaded, problems, by=by)
    yield
    # The one exception: only the plan knows the handoff's constraints, which a task with hundreds must look up.
    claimed = loaded.requirements.claim.added_constraints if loaded.requirements.claim else ()
    plan.history = with_older_constraints(plan.history, plan.task, [*plan.handoff.obligations.constraints, *claimed])
    is_pending = plan.handoff.status == Status.PENDING
    if is_pending:
        planning.check_ownership(plan, loaded)
        planning.check_phase(plan)
        plan.superseded = planning.transfers_replaced(plan)
    flagging.add_flags(plan, screened, loaded.requirements.delegation)
    yield
    choose_route = partial(routing.choose_route, log.project, plan.handoff, others=loaded.others)
    plan.loop = detection.detect(
        plan.handoff,
        prepared.reading,
        plan.history.hops,
        leaving=plan.leaving,
        is_allowed=lambda: choose_route(standing=()).to in ("allowed", "paused"),
    )
    yield
    if is_pending:
        plan.route = choose_route(in_loop=plan.loop.holds, standing=loaded.standing)
        if plan.claim_is_paused and plan.route.to != "denied":
            plan.route = routing.Route("paused", plan.route.ruling, claims_task=True)
        planning.apply_title(plan)
        plan.takeover = planning.takeover(plan)
    yield

    # Step 3: write the task, the handoff, its card or its outcome, and the events. This is one stage, so that each
    # handoff's events stay together in the log.
    return recording.write(plan, by=by, log=log), True


def preview(project: Project, document: Document, *, by: Actor) -> tuple[Document, list[Problem]]:
    """Check a handoff as `submit` would, and store nothing."""
    screened = screen_as_sent(project, document, by=by)
    document = screened.document
    if document.observed:
        return document, []
    return document, checking.check_now(project, screened, find_task(project, document.task_ref), by)
