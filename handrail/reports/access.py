"""Who may see which report."""

from handoffs.actors import Actor
from handoffs.models import Project, Role
from handoffs.projects.roles import require_person

# It takes this role to compare colleagues' times, and so to get the weekly mail, which lists them.
MANAGER = Role.APPROVER


def require_reader(project: Project, by: Actor) -> Role:
    """Every member may read the reports, so that an auditor needs no role that can change anything."""
    return require_person(project, by, Role.VIEWER, "read reports")


def only_reviewer(by: Actor, role: Role) -> str | None:
    """Return the one reviewer whose times this person may see, or None if they may see everyone's."""
    return None if role.covers(MANAGER) else by.name
