"""People's accounts, and the single-use links that sign them in."""

import secrets
from dataclasses import dataclass, field
from datetime import timedelta

from django.contrib.auth.hashers import make_password
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse

from handoffs import clock
from handoffs.actors import POLICY, SYSTEM
from handoffs.db.transaction import project_transaction
from handoffs.digests import hash_token
from handoffs.errors import Conflict, Invalid, NotFound
from handoffs.models import Person, Project
from handoffs.projects.setup import describe_person, lock_installation_admins
from handoffs.text import fold
from handrail.models import SignInLink

LINK_LASTS = timedelta(hours=24)


def find_person(name: str) -> Person | None:
    return Person.objects.filter(username__iexact=Person.normalize_username(name.strip())).first()


def name_is_taken(name: str) -> bool:
    """Compare names as policies and phases do. The database's case rules differ, so it cannot do this."""
    names = [POLICY.name, SYSTEM.name, *Person.objects.values_list("username", flat=True)]
    return find_person(name) is not None or fold(Person.normalize_username(name)) in map(fold, names)


def get_person(name: str) -> Person:
    if person := find_person(name):
        return person
    raise NotFound(f"There is nobody called {name}. Add them with `handrail user add`.")


@dataclass(frozen=True)
class HashedPassword:
    encoded: str = field(repr=False)


def hash_password(password: str) -> HashedPassword:
    """Check a new password and hash it. That is slow on purpose, so do it before a transaction takes the write lock."""
    try:
        validate_password(password)
    except ValidationError as error:
        raise Invalid("bad_account", " ".join(error.messages)) from None
    return HashedPassword(make_password(password))


def save_person(name: str, *, password: str | HashedPassword | None = None, admin: bool = False) -> Person:
    """Create a person, or update the one who has this name. Inside a transaction, pass a `HashedPassword`."""
    person = find_person(name) or Person(username=Person.normalize_username(name.strip()))
    if person.pk is None and name_is_taken(name):
        raise Invalid("bad_account", f"The name {name} is taken, or is one that Handrail uses for itself.")
    try:
        person.clean_fields(exclude=["password"])
    except ValidationError as error:
        raise Invalid("bad_account", " ".join(error.messages)) from None
    if password is not None:
        person.password = (hash_password(password) if isinstance(password, str) else password).encoded
    elif person.pk is None:
        person.set_unusable_password()
    if admin and not person.is_superuser:
        _save_as_admin(person)
    else:
        person.save()
    return person


@transaction.atomic
def _save_as_admin(person: Person) -> None:
    """Projects can exist before the first admin does, and each one's log must name its new admin."""
    person.is_superuser = True
    person.save()
    lock_installation_admins()
    for project_id in Project.objects.order_by("pk").values_list("pk", flat=True):
        with project_transaction(project_id, even_if_archived=True) as log:
            log.append("installation_admin.added", SYSTEM, describe_person(person))


def has_admin() -> bool:
    return Person.objects.filter(is_superuser=True, is_active=True).exists()


def create_link(person: Person | None) -> str:
    """Return the path of a single-use link that signs this person in. With None, the link creates the first admin."""
    token, now = secrets.token_urlsafe(32), clock.now()
    with transaction.atomic():
        SignInLink.objects.filter(expires_at__lte=now).delete()
        SignInLink.objects.create(token_hash=hash_token(token), person=person, expires_at=now + LINK_LASTS)
    return reverse("sign_in_link", args=[token])


def find_link(token: str) -> SignInLink:
    link = SignInLink.objects.filter(token_hash=hash_token(token), expires_at__gt=clock.now()).first()
    if link is None or (not link.person.is_active if link.person else has_admin()):
        raise _used_or_expired()
    return link


def use_link(link: SignInLink, *, name: str = "", password: str | None = "") -> Person:
    hashed = None if link.person or password is None else hash_password(password)
    with transaction.atomic():
        # Delete all first-admin links together, so that only one of them can ever be used.
        links = SignInLink.objects.filter(pk=link.pk) if link.person else SignInLink.objects.filter(person=None)
        if not links.delete()[0]:
            raise _used_or_expired()
        if link.person:
            return link.person
        if find_person(name):
            raise Conflict("name_taken", f"There is already someone called {name}. Choose another name.")
        return save_person(name, password=hashed, admin=True)


def _used_or_expired() -> NotFound:
    return NotFound("This link has been used or has expired. `handrail user link NAME` prints a new one.")
