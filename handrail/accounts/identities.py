"""Match an identity at the single sign-on provider to an account, and decide who may get a new account."""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Any

from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.db import IntegrityError, transaction

from handoffs.errors import Conflict, Forbidden, Invalid
from handoffs.models import Person
from handoffs.parsing.text import storable
from handrail.accounts import addresses, name_is_taken, save_person


@dataclass(frozen=True)
class Identity:
    subject: str
    address: str  # empty unless the provider has verified it
    name: str
    username: str

    @classmethod
    def read(cls, subject: str, claims: dict[str, Any]) -> "Identity":
        address, verified = "", claims.get("email_verified", settings.OIDC["trust_email"])
        if verified is True or verified == "true":
            with suppress(Invalid):
                address = addresses.read_address(str(claims.get("email", "")))
        name, username = (storable(str(claims.get(claim) or "")) for claim in ("name", "preferred_username"))
        return cls(subject, address, " ".join(name.split())[:150], username)


def provider_id() -> str:
    """Derive an id from the issuer. Subjects are unique only within one issuer, so an old issuer's must not match."""
    return "oidc-" + hashlib.sha256(settings.OIDC["issuer"].encode()).hexdigest()[:32]


def is_connected(person: Person) -> bool:
    return bool(settings.OIDC) and SocialAccount.objects.filter(provider=provider_id(), user=person).exists()


def find_or_connect(identity: Identity) -> Person | None:
    """Return the person with this identity. Failing that, connect the person who has confirmed its address."""
    if known := SocialAccount.objects.filter(provider=provider_id(), uid=identity.subject).first():
        person: Person = known.user
        return person
    owner = addresses.owner_of(identity.address) if identity.address else None
    if owner and owner.is_active:
        connect(owner, identity)
    return owner


def connect(person: Person, identity: Identity) -> None:
    if is_connected(person):
        # Organisations reuse addresses after people leave, so a second identity may be a different person.
        raise Conflict(
            "already_connected",
            "That Handrail account is connected to another identity at the provider. Whoever runs this server can "
            "undo that with `handrail user disconnect NAME`.",
        )
    try:
        with transaction.atomic():
            SocialAccount.objects.create(provider=provider_id(), uid=identity.subject, user=person)
    except IntegrityError:
        raise Conflict("identity_taken", "That identity is connected to another Handrail account.") from None
    if identity.address and person.email.lower() in ("", identity.address):
        with suppress(Conflict):
            addresses.set_address(person, identity.address, confirmed=True)


def disconnect(person: Person) -> bool:
    return bool(SocialAccount.objects.filter(user=person).delete()[0])


def create_account(identity: Identity, *, invited: bool) -> Person:
    """Create an account for a new user. It has no role in any project yet."""
    if not invited and identity.address.rpartition("@")[2] not in settings.OIDC["domains"]:
        who = f"No account has the confirmed address {identity.address}."
        raise Forbidden("no_account", who if identity.address else "The provider gave no verified e-mail address.")
    person = save_person(_free_name(identity))
    person.first_name = identity.name
    person.save(update_fields=["first_name"])
    connect(person, identity)
    return person


def _free_name(identity: Identity) -> str:
    # The event log names people by username, so a username that looks like an address must be the person's own.
    wanted = re.sub(r"[^\w.@+-]", "", identity.address or identity.username.partition("@")[0], flags=re.ASCII)
    wanted = wanted[:140] or "member"
    names = (wanted if number == 1 else f"{wanted}-{number}" for number in count(1))
    return next(name for name in names if not name_is_taken(name))
