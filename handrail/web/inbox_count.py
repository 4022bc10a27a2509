"""The reviews that the inbox, the tab's title and the app's icon count."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from decisions.models import Review, ReviewState, Verdict
from handoffs.db.id_lists import id_list
from handoffs.models import Role
from handrail.web.auth import CurrentUser


def waiting_for(current_user: CurrentUser) -> QuerySet[Review]:
    """The open reviews that this person can settle and has not approved yet, in every project."""
    theirs = Q(pk__in=[])
    for role in dict.fromkeys(current_user.roles.values()):
        projects = id_list(project.pk for project, own in current_user.roles.items() if own == role)
        theirs |= Q(role__in=[needed for needed in Role.values if role.covers(needed)], project__in=projects)
    approved = Verdict.objects.filter(review=OuterRef("pk"), digest=OuterRef("digest"), person=current_user.person)
    # Naming the projects outside the alternatives lets the database skip every other project's cards.
    cards = Review.objects.filter(project__in=id_list(each.pk for each in current_user.roles), state=ReviewState.OPEN)
    return cards.filter(theirs, ~Exists(approved))
