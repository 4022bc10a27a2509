"""The reviews that the inbox, the tab's title and the app's icon count."""

from collections import defaultdict

from django.db.models import BooleanField, QuerySet
from django.db.models.expressions import RawSQL

from decisions.models import Review
from handoffs.db.id_lists import id_list
from handoffs.models import Role
from handrail.web.auth import CurrentUser

# Every page needs this condition, and the ORM takes longer to build it than the database takes to count with it.
# Naming the projects outside the alternatives lets the database skip every other project's cards.
_WAITING = """
    decisions_review.state = 'open' AND decisions_review.project_id IN ({projects}) AND ({alternatives})
    AND NOT EXISTS (
        SELECT 1 FROM decisions_verdict AS given
        WHERE given.review_id = decisions_review.id AND given.digest = decisions_review.digest AND given.person_id = %s
    )
"""


def waiting_for(current_user: CurrentUser) -> QuerySet[Review]:
    """The open reviews that this person can settle and has not approved yet, in every project.

    The result cannot be a subquery, since its condition names the table.
    """
    ids_by_role = defaultdict(list)
    for project, role in current_user.roles.items():
        ids_by_role[role].append(project.id)
    if not ids_by_role:
        return Review.objects.none()
    lists, alternatives = {role: id_list(ids).sql for role, ids in ids_by_role.items()}, []
    for role, projects in lists.items():
        covered = ", ".join(f"'{needed.value}'" for needed in Role if role.covers(needed))
        where = f" AND decisions_review.project_id IN ({projects})" if len(lists) > 1 else ""
        alternatives.append(f"decisions_review.role IN ({covered}){where}")
    condition = _WAITING.format(projects=", ".join(lists.values()), alternatives=" OR ".join(alternatives))
    return Review.objects.filter(RawSQL(condition, [current_user.person.pk], BooleanField()))
