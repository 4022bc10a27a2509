"""Invitations by e-mail."""

import logging

from django.conf import settings
from django.core.mail import EmailMessage
from django.template.loader import render_to_string
from django.urls import reverse

from handoffs.actors import Actor
from handoffs.errors import Conflict, Invalid
from handoffs.models import Project, Role
from handrail.accounts import emails
from handrail.administration import invitations
from handrail.notifications.transports import mail_errors

logger = logging.getLogger(__name__)


def send_invitation(project: Project, role: Role, email: str, *, base_url: str, by: Actor) -> None:
    """Send the mail during the request. A queue would have to store the link, and could not report a failure."""
    if not settings.MAIL_IS_CONFIGURED:
        raise Invalid("no_mail", "This server sends no e-mail, since `HANDRAIL_SMTP_URL` is not set. Make a link.")
    if not email:
        raise Invalid("bad_address", "Give the address to send the invitation to.")
    invitation, token = invitations.invite(project, role, email=email, by=by)
    context = {"invitation": invitation, "link": base_url + reverse("invitation", args=[token])}
    subject = f"{by.name} invites you to {project.name} on Handrail"
    body = render_to_string("administration/invitation.txt", context)
    try:
        emails.deliver(EmailMessage(subject, body, to=[invitation.email], headers={"Auto-Submitted": "auto-generated"}))
    except (OSError, ValueError) as error:
        logger.warning("Cannot send an invitation: %r", error)
        invitations.revoke(invitation, by=by)
        cause = mail_errors.explain(error).words
        raise Conflict("mail_failed", f"The invitation was not sent. {cause} Try again, or make a link.") from None
