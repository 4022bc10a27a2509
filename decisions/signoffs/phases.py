"""Setting the phases of a project, and of one task."""

from collections.abc import Sequence
from dataclasses import replace

from decisions.cards import signoff_cards
from decisions.cards.storage import close_card
from decisions.lifecycle import routing
from decisions.models import ReviewState
from decisions.task_state import tasks
from handoffs.actors import Actor
from handoffs.db.masking import masked
from handoffs.db.transaction import project_transaction
from handoffs.errors import Invalid
from handoffs.models import Project, Role, Task
from handoffs.phases import Phase, position
from handoffs.projects.roles import find_member, members, require_admin, require_person
from handoffs.text import listed

MAX_PHASES = 20


def set_template(project: Project, phases: Sequence[Phase], *, by: Actor) -> Project:
    """Save the phases that new tasks start with. Existing tasks keep their own."""
    with project_transaction(project.pk) as log:
        require_admin(log.project, by, "change the project's phases")
        checked = [phase.as_json() for phase in _checked(log.project, phases)]
        if checked != log.project.phases:
            log.project.phases = checked
            log.project.save(update_fields=["phases"])
            log.append("phases.changed", by, {"phases": checked})
    return log.project


def set_phases(task: Task, phases: Sequence[Phase], *, by: Actor) -> Task:
    with project_transaction(task.project_id) as log:
        task = log.task(task.pk)
        # Only an admin may change existing phases, or one approver could remove another whose sign-off is required.
        require_person(log.project, by, Role.ADMIN if task.phases else Role.APPROVER, "change this task's phases")
        signed = task.phase_list[: task.phase_index]
        if list(phases[: len(signed)]) != signed:
            raise Invalid("phase_signed_off", "A phase that is signed off cannot be changed, moved or removed.")
        phases = [
            *signed,
            *(replace(each, acceptance=masked(log.project, each.acceptance)) for each in phases[len(signed) :]),
        ]
        checked = [phase.as_json() for phase in _checked(log.project, phases, skip=len(signed))]
        if checked == task.phases:
            return task
        tasks.refuse_if_closed(task)
        before, task.phases = task.phase, checked
        log.append("phases.changed", by, {"phases": checked}, task=task)
        if card := signoff_cards.current_card(task):
            if task.phase == before:
                signoff_cards.sync_card(task, log=log)
            else:
                close_card(card, ReviewState.WITHDRAWN, closing=f"{by.name} changed the phases.", by=by, log=log)
            routing.release(card, by=by, log=log, unless_still_early=card.is_open)
    return task


def warnings_for(project: Project, phases: Sequence[Phase]) -> list[str]:
    """Return a warning for each phase that the project's current approvers could not sign off."""
    names = [person.username for person in members(project, Role.APPROVER)] if phases else []
    found = []
    for phase in phases:
        if gone := [name for name in phase.approvers if name not in names]:
            found.append(f"{phase.name} cannot be signed off until {listed(gone)} can approve in this project again.")
        elif phase.needs > len(names):
            needs = "one approver" if phase.needs == 1 else f"{phase.needs} approvers"
            found.append(
                f"{phase.name} needs {needs}, but this project has {len(names) or 'none'}. "
                "It cannot be signed off until more people have the approver role."
            )
    return found


def _checked(project: Project, phases: Sequence[Phase], *, skip: int = 0) -> list[Phase]:
    if len(phases) > MAX_PHASES:
        raise Invalid("bad_phases", f"There can be at most {MAX_PHASES} phases.")
    checked = list(phases[:skip])
    for phase in phases[skip:]:
        if not phase.name or position(checked, phase.name) is not None:
            raise Invalid("bad_phases", f"Phase {len(checked) + 1} needs a name of its own.")
        if not 1 <= phase.approvals <= 20:
            raise Invalid("bad_phases", f"{phase.name} needs from 1 to 20 approvals.")
        approvers = []
        for name in phase.approvers:
            if (person := find_member(project, name, Role.APPROVER)) is None:
                raise Invalid("bad_phases", f"{name}, named for {phase.name}, is not an approver in this project.")
            approvers.append(person.username)
        checked.append(replace(phase, approvers=list(dict.fromkeys(approvers))))
    return checked
