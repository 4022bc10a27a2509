"""How far behind the deliveries are. Each query reads a row or two for each project or destination."""

from datetime import datetime

from django.db.models import Count, Exists, F, OuterRef, Subquery
from django.db.models.functions import Coalesce

from handoffs import clock
from handoffs.models import Event, Project
from handrail.notifications.models import Delivery, Destination


def waiting_since() -> datetime | None:
    """Return the time of the oldest event that no process has read, or at which the oldest delivery became due.

    A destination that is failing is left out, since its deliveries wait for the receiver and not for Handrail.
    """
    unread = Event.objects.filter(project=OuterRef("pk"), seq=OuterRef("read") + 1).values("at")
    projects = Project.objects.annotate(read=Coalesce("notification_cursor__seq", 0)).filter(read__lt=F("last_seq"))
    # A test's due time is before its creation.
    due = Delivery.objects.filter(destination=OuterRef("pk"), due_at__lte=clock.now(), due_at__gte=F("created_at"))
    first_due = due.order_by("due_at").values("due_at")[:1]
    times = [
        *projects.values_list(Subquery(unread[:1]), flat=True),
        *Destination.objects.filter(failures=0).values_list(Subquery(first_due), flat=True),
    ]
    return min(filter(None, times), default=None)


def failing_destinations() -> dict[str, int]:
    """Count, for each kind, the destinations whose last attempt failed and that have a delivery waiting."""
    waiting = Delivery.objects.filter(destination=OuterRef("pk"), due_at__isnull=False)
    return dict(Destination.objects.filter(Exists(waiting), failures__gt=0).values_list("kind").annotate(Count("pk")))
