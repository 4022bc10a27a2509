"""Account e-mails. Their links start with HANDRAIL_URL, because a request's Host header can be forged."""

import logging
from contextlib import closing

from django.conf import settings
from django.core.mail import EmailMessage, get_connection
from django.template.loader import render_to_string

from handoffs.models import Person
from handrail.notifications.transports import mail_errors

logger = logging.getLogger(__name__)


def can_mail() -> bool:
    return bool(settings.MAIL_IS_CONFIGURED and settings.PUBLIC_URL)


def build_message(template: str, subject: str, *, to: str, person: Person, path: str) -> EmailMessage:
    body = render_to_string(f"account/email/{template}.txt", {"person": person, "link": settings.PUBLIC_URL + path})
    return EmailMessage(subject, body, to=[to], headers={"Auto-Submitted": "auto-generated"})


def deliver(message: EmailMessage) -> None:
    with closing(get_connection()) as connection:  # Django leaves it open if TLS or the login fails
        connection.send_messages([message])


def send(message: EmailMessage) -> bool:
    try:
        deliver(message)
    except (OSError, ValueError) as error:
        logger.error("The mail %r could not be sent. %s (%r)", message.subject, mail_errors.explain(error), error)
        return False
    return True
