"""Change a member's role or remove them, and end whatever depended on their old role."""

from decisions.reviews.assignment import release_assignments
from handoffs.actors import Actor
from handoffs.db.transaction import UnitOfWork, project_transaction
from handoffs.models import Person, Project, Role
from handoffs.projects import management
from handrail.administration import invitations


def change_role(project: Project, person: Person, role: Role, *, by: Actor) -> None:
    with project_transaction(project.pk, even_if_archived=True) as log:
        management.give_role(project, person, role, by=by)
        end_lost_privileges(person, by=by, log=log)


def remove(project: Project, person: Person, *, by: Actor) -> None:
    with project_transaction(project.pk, even_if_archived=True) as log:
        management.remove_member(project, person, by=by)
        end_lost_privileges(person, by=by, log=log)


def end_lost_privileges(person: Person, *, by: Actor, log: UnitOfWork) -> None:
    """Revoke the invitations and release the assigned reviews that this person's role no longer allows."""
    invitations.revoke_from_former_admins(by=by, log=log)
    release_assignments(person, by=by, log=log)
