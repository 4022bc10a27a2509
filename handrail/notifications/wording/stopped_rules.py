"""Mail to a project's admins about a rule that went back to asking."""

from collections.abc import Iterable

from django.urls import reverse

from decisions.policy.stops import why_stopped
from handoffs import clock
from handoffs.models import Project, Role
from handrail.notifications import audience
from handrail.notifications.models import Delivery, Kind
from handrail.notifications.transports.outcomes import Needless
from handrail.notifications.wording.escaping import escape_for_message
from handrail.web.links import site_url

EVENT_TYPE = "rule.stopped"


def queue_mail(project: Project, seqs: Iterable[int]) -> None:
    now = clock.now()
    for seq in seqs:
        for reader in audience.readers_of(project):
            if reader.role == Role.ADMIN:
                mailbox, _ = project.destinations.get_or_create(person=reader.person, kind=Kind.MAIL)
                mailbox.deliveries.create(event_type=EVENT_TYPE, event_seq=seq, created_at=now, due_at=now)


def wording(delivery: Delivery, reader: audience.Reader) -> tuple[str, list[str]]:
    """Return the subject and the paragraphs."""
    project = delivery.destination.project
    data = project.events.get(seq=delivery.event_seq or 0).data
    if reader.role != Role.ADMIN or data["key"] not in project.stopped_rules:
        raise Needless("The rule no longer waits for this person.")
    return f"A rule in {escape_for_message(project.name, 60)} has gone back to asking", [
        f"The rule “{escape_for_message(data['rule'], 120)}” no longer allows anything by itself. "
        + why_stopped(data["wrong"], data["checked"], data["max_error"]),
        "People review what it matches until an admin changes it or lets it allow again:\n"
        + site_url()
        + reverse("spot_checks", args=[project.slug]),
    ]
