"""Mails one person about one project. The message is plain text, and its links only open pages."""

from collections.abc import Callable, Sequence
from email.utils import parseaddr

from django.conf import settings
from django.core.mail import EmailMessage
from django.urls import reverse
from django.utils.module_loading import import_string

from handoffs.models import Person
from handrail.notifications import audience
from handrail.notifications.models import WEEKLY_REPORT, Delivery
from handrail.notifications.people import routing
from handrail.notifications.transports import mail_errors
from handrail.notifications.transports.outcomes import NotReached, Undelivered
from handrail.notifications.transports.smtp import EmailBackend
from handrail.notifications.wording import messages, pause_news, stopped_rules
from handrail.notifications.wording.escaping import escape_for_message
from handrail.web.links import site_url

SHOWN = 10
_WEEKLY_WORDING = "handrail.reports.weekly.to_send"  # named by its path, since reports are in a higher layer


def is_set_up() -> bool:
    return bool(settings.MAIL_IS_CONFIGURED)


def reachable(people: Sequence[Person]) -> set[int]:
    return {person.pk for person in people if person.email}


def prepare(delivery: Delivery) -> Callable[[float], str]:
    if not settings.MAIL_IS_CONFIGURED:
        raise Undelivered("HANDRAIL_SMTP_URL is not set where the mail is sent from.")
    if delivery.event_type == WEEKLY_REPORT:
        return _weekly(delivery)
    project = delivery.destination.project
    readers = audience.readers_of(project)
    reader = next((each for each in readers if each.person.pk == delivery.destination.person_id), None)
    if reader is None:
        raise NotReached("This person no longer gets mail about the project.")
    if delivery.event_type == stopped_rules.EVENT_TYPE:
        subject, paragraphs = stopped_rules.wording(delivery, reader)
    elif delivery.event_type in pause_news.TYPES:
        subject, text = pause_news.wording(delivery)
        paragraphs = [f"{text}\n{pause_news.link(project)}"]
    else:
        subject, paragraphs = _about_reviews(delivery)
    preferences = site_url() + reverse("mail_preferences")
    paragraphs.append(
        "-- \nQuoted words are those of whoever asked, not Handrail's. Opening a link decides nothing.\n"
        f"Choose what you are sent: {preferences}"
    )
    return _sender(delivery, reader.person.email, subject, paragraphs, preferences)


def _weekly(delivery: Delivery) -> Callable[[float], str]:
    """A person asks for this one separately, so their choices about reviews do not apply to it."""
    address, (subject, *paragraphs) = import_string(_WEEKLY_WORDING)(delivery)
    switch = site_url() + reverse("insight_weekly_mail", args=[delivery.destination.project.slug])
    paragraphs.append(f"-- \nYou asked for this mail each week. To turn it off: {switch}")
    return _sender(delivery, address, subject, paragraphs, switch)


def _sender(
    delivery: Delivery, address: str, subject: str, paragraphs: list[str], unsubscribe: str
) -> Callable[[float], str]:
    headers = {
        "Message-ID": f"<{delivery.message_id.hex}.{len(delivery.reviews or ())}@{_domain()}>",
        "Auto-Submitted": "auto-generated",
        "X-Auto-Response-Suppress": "All",
        "List-Unsubscribe": f"<{unsubscribe}>",
    }
    message = EmailMessage(subject, "\n\n".join(paragraphs) + "\n", to=[address], headers=headers)
    return lambda deadline: _send(message)


def _about_reviews(delivery: Delivery) -> tuple[str, list[str]]:
    project = delivery.destination.project
    items = routing.items_for(delivery)

    subject = messages.heading(items, project)
    paragraphs = [f"{subject}.", *(f"{item.facts}\n{item.ask(300)}\n{item.link(project)}" for item in items[:SHOWN])]
    if len(items) == 1:
        subject = f"{items[0].lead or 'To review'} in {escape_for_message(project.name, 60)}: {items[0].ask(80)}"
    if len(items) > SHOWN:
        paragraphs.append(f"The other {len(items) - SHOWN} are in the inbox:\n{messages.inbox_link()}")
    return subject, paragraphs


def _domain() -> str:
    return parseaddr(settings.DEFAULT_FROM_EMAIL)[1].rpartition("@")[2].encode("idna").decode()


def _send(message: EmailMessage) -> str:
    connection, sent = EmailBackend(), 0
    try:
        connection.open()
        sent = connection.send_messages([message])
        connection.close()
    except (OSError, ValueError) as error:
        if not sent:  # The message counts as sent if the server accepted it and then hung up.
            connection.fail_silently = True
            connection.close()
            raise mail_errors.explain(error) from None
    return "The mail server took it."
