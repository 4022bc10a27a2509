"""Changing and removing a project's members, with all that hung on the role that they had."""

from decisions.reviews.assignment import release_assignments
from handoffs.actors import Actor
from handoffs.db.transaction import UnitOfWork, project_transaction
from handoffs.models import Person, Project, Role
from handoffs.projects import management
from handrail.administration import invitations


def change_role(project: Project, person: Person, role: Role, *, by: Actor) -> None:
    with project_transaction(project.pk, even_if_archived=True) as log:
        management.give_role(project, person, role, by=by)
        let_go(person, by=by, log=log)


def remove(project: Project, person: Person, *, by: Actor) -> None:
    with project_transaction(project.pk, even_if_archived=True) as log:
        management.remove_member(project, person, by=by)
        let_go(person, by=by, log=log)


def let_go(person: Person, *, by: Actor, log: UnitOfWork) -> None:
    """End what this person's role no longer covers."""
    invitations.revoke_those_of_former_admins(by=by, log=log)
    release_assignments(person, by=by, log=log)
