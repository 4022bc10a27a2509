"""Links a Slack user to a person's account.

Slack gives the user an address, the person confirms it while signed in and is shown a code, and the Slack user enters
that code. So an address that is forwarded, in either direction, links nobody: one human must be on both sides.
"""

import secrets
from dataclasses import asdict, dataclass
from datetime import timedelta

from django.core import signing
from django.db import IntegrityError, transaction
from django.db.models import F, Q
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac

from handoffs import clock
from handoffs.db.transaction import project_transaction
from handoffs.errors import Conflict, Invalid
from handoffs.models import Person
from handoffs.projects.roles import roles_of
from handrail.slack.models import App, Link, LinkRequest
from handrail.web.links import site_url

LASTS = timedelta(minutes=10)
TRIES = 5
_SALT = "handrail.slack.linking"
_START_AGAIN = "Type /handrail in Slack to get a new one."


@dataclass(frozen=True)
class SlackUser:
    team_id: str
    id: str
    name: str


def address_for(user: SlackUser) -> str:
    made = {"user": asdict(user), "nonce": secrets.token_urlsafe(16), "until": (clock.now() + LASTS).timestamp()}
    return f"{site_url()}{reverse('slack_account')}?link={signing.dumps(made, salt=_SALT)}"


def read_address(token: str) -> tuple[SlackUser, str]:
    """Return the Slack user whom the address was made for, and its nonce."""
    try:
        made = signing.loads(token, salt=_SALT)
    except signing.BadSignature:
        raise Invalid("bad_link", f"This address is damaged or incomplete. {_START_AGAIN}") from None
    user, app = SlackUser(**made["user"]), App.in_use()
    if made["until"] < clock.now().timestamp() or LinkRequest.objects.filter(nonce=made["nonce"]).exists():
        raise _used_up()
    if app is None or app.team_id != user.team_id:
        raise Conflict("other_workspace", "This address is from a Slack workspace that Handrail is not connected to.")
    return user, made["nonce"]


def _used_up() -> Conflict:
    return Conflict("link_used", f"This address has expired or has been used. {_START_AGAIN}")


def confirm(token: str, person: Person) -> str:
    """Use up the address, and return the code that its Slack user must enter."""
    (user, nonce), code = read_address(token), f"{secrets.randbelow(10**6):06}"
    try:
        with transaction.atomic():
            LinkRequest.objects.filter(created_at__lt=clock.now() - 2 * LASTS).delete()
            LinkRequest.objects.filter(Q(person=person) | Q(user_id=user.id)).update(tries_left=0)
            LinkRequest.objects.create(
                nonce=nonce, person=person, user_id=user.id, name=user.name, code_hash=_hash(code), tries_left=TRIES
            )
    except IntegrityError:
        raise _used_up() from None
    return code


def enter_code(user: SlackUser, code: str) -> Person:
    """Finish the link. It takes the place of any other that the person or the Slack user had."""
    live = LinkRequest.objects.filter(
        user_id=user.id, tries_left__gt=0, created_at__gte=clock.now() - LASTS, person__is_active=True
    )
    request = live.select_related("person").last()
    # The try is counted first, and apart from the rest, so that guesses made at the same time all count.
    if request is None or not live.filter(pk=request.pk).update(tries_left=F("tries_left") - 1):
        raise Conflict("no_link_request", "No code is waiting for you. Press “Link your account” to get one.")
    if not constant_time_compare(_hash("".join(code.split())), request.code_hash):
        raise Invalid("wrong_code", "That is not the code that Handrail showed you.")
    with transaction.atomic():
        if not LinkRequest.objects.filter(pk=request.pk, code_hash=request.code_hash).update(
            tries_left=0, code_hash=""
        ):
            raise Conflict("no_link_request", "That code has been used.")
        for old in Link.objects.filter(Q(person=request.person) | Q(user_id=user.id)):
            unlink(old.person)
        _record("slack.linked", Link.objects.create(person=request.person, user_id=user.id, name=user.name))
    return request.person


def unlink(person: Person) -> None:
    with transaction.atomic():
        for link in person.slack_links.select_for_update():
            _record("slack.unlinked", link)
            link.delete()


def _hash(code: str) -> str:
    return salted_hmac(_SALT, code, algorithm="sha256").hexdigest()


def _record(type: str, link: Link) -> None:
    for project_id in sorted(project.pk for project in roles_of(link.person)):
        with project_transaction(project_id, even_if_archived=True) as log:
            log.append(type, link.person.as_actor(), {"slack_user": link.user_id, "slack_name": link.name})
