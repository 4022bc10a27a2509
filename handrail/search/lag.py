"""How far behind the search index is."""

from datetime import datetime

from django.db.models import OuterRef, PositiveBigIntegerField, Subquery
from django.db.models.expressions import RawSQL
from django.db.models.functions import Coalesce

from handoffs.models import Event, Project

_INDEXED = "SELECT seq FROM handrail_search_progress WHERE project = handoffs_project.id"


def waiting_since() -> datetime | None:
    """Return the time of the oldest event that has not been indexed. It reads at most one event of each project."""
    projects = Project.objects.annotate(
        indexed=Coalesce(RawSQL(_INDEXED, []), 0, output_field=PositiveBigIntegerField())
    )
    following = Event.objects.filter(project=OuterRef("pk"), seq=OuterRef("indexed") + 1).values("at")
    return min(filter(None, projects.values_list(Subquery(following[:1]), flat=True)), default=None)
