"""The weekly mail: turning it on and off, and putting each week's into the outbox once."""

from datetime import UTC, datetime, time, timedelta
from functools import cache
from time import monotonic

from django.conf import settings
from django.db import transaction

from handoffs import clock
from handoffs.db.transaction import require_unarchived
from handoffs.errors import Conflict
from handoffs.models import Person, Project
from handoffs.projects.roles import require_person, role_in
from handrail.notifications.models import WEEKLY_REPORT, Delivery, Kind, State
from handrail.notifications.transports.outcomes import Needless
from handrail.reports.access import MANAGER
from handrail.reports.models import WeeklyMail
from handrail.reports.periods import Period

SENT_AT = time(6)  # on Mondays, in UTC
WEEK = timedelta(weeks=1)
LOOK_EVERY = 60  # seconds

_next_look = 0.0


def turn_on(project: Project, person: Person) -> None:
    require_person(project, person.as_actor(), MANAGER, "get the weekly mail")
    require_unarchived(project)
    if not settings.MAIL_IS_CONFIGURED:
        raise Conflict("no_mail", "This Handrail sends no mail. Whoever runs it can set `HANDRAIL_SMTP_URL`.")
    if not person.email:
        raise Conflict("no_address", "You have no e-mail address here. Add one in your profile.")
    project.weekly_mails.get_or_create(person=person, defaults={"due_at": _latest_monday(clock.now()) + WEEK})


def turn_off(project: Project, person: Person) -> None:
    project.weekly_mails.filter(person=person).delete()


def run_due() -> bool:
    global _next_look
    if monotonic() >= _next_look:
        _next_look = monotonic() + LOOK_EVERY
        queue_due()
    return False  # It appends no event, so nobody needs waking.


def queue_due() -> None:
    """Queue the mails that are due. After an outage of several weeks, only the latest week's is sent."""
    now = clock.now()
    monday = _latest_monday(now)

    @cache
    def wording_for(project: Project) -> list[str]:
        from handrail.reports.weekly_text import wording

        # The figures are worked out here, since that could outlast a delivery's lease and have it sent twice.
        return wording(Period.of_days(project, (monday - WEEK).date(), monday.date() - timedelta(days=1)))

    for wish in WeeklyMail.objects.filter(due_at__lte=now).select_related("project", "person").order_by("project"):
        unchanged = WeeklyMail.objects.filter(pk=wish.pk, due_at=wish.due_at)
        if not _has_role(wish):
            unchanged.delete()
        elif wish.project.archived_at:
            unchanged.update(due_at=monday + WEEK)
        else:
            words = wording_for(wish.project)
            with transaction.atomic():
                # Only the process that moves the date queues the mail, and it does both or neither.
                if unchanged.update(due_at=monday + WEEK, wording=words):
                    _queue(wish, now)


def to_send(delivery: Delivery) -> tuple[str, list[str]]:
    """Return the recipient's address, and the subject followed by the paragraphs. Each attempt calls this."""
    place = delivery.destination
    wish = place.project.weekly_mails.filter(person=place.person_id).select_related("person").first()
    if not (wish and wish.wording and wish.person.email and _has_role(wish)):
        raise Needless("This person no longer gets the weekly mail.")
    return wish.person.email, wish.wording


def _queue(wish: WeeklyMail, now: datetime) -> None:
    mailbox, _ = wish.project.destinations.get_or_create(person=wish.person, kind=Kind.MAIL)
    unsent = mailbox.deliveries.filter(due_at__isnull=False, event_type=WEEKLY_REPORT)
    unsent.update(state=State.SKIPPED, due_at=None, outcome="A later week's mail replaced it.")
    mailbox.deliveries.create(event_type=WEEKLY_REPORT, event_seq=wish.project.last_seq, created_at=now, due_at=now)


def _has_role(wish: WeeklyMail) -> bool:
    role = role_in(wish.project, wish.person_id)
    return role is not None and role.covers(MANAGER)


def _latest_monday(now: datetime) -> datetime:
    """Return the latest time for sending that is not after `now`."""
    monday = datetime.combine(now.date() - timedelta(days=now.weekday()), SENT_AT, UTC)
    return monday if monday <= now else monday - WEEK
