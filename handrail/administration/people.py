"""The changes that installation admins make to accounts. Each is logged in every project that it affects."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.db import transaction
from django.db.models import Q

from handoffs import clock
from handoffs.actors import Actor
from handoffs.db.transaction import project_transaction
from handoffs.errors import Conflict
from handoffs.models import Person, Project
from handoffs.projects.keys import revoke_keys_of
from handoffs.projects.roles import require_installation_admin, role_in
from handoffs.projects.setup import describe_person, lock_installation_admins
from handrail import accounts
from handrail.accounts import factors, identities
from handrail.administration.members import end_lost_privileges
from handrail.models import SignInLink
from handrail.notifications.models import Device


def set_active(person: Person, active: bool, *, by: Actor) -> None:
    """Deactivating keeps the person's roles, but ends their sessions, sign-in links, keys and connected apps."""
    with _locked_for_change(person, by, "deactivate or reactivate someone") as person:
        if person.is_active == active:
            return
        if not active:
            _refuse_if_last_admin(person)
            _sign_out(person)
            _unlink_slack(person)
        person.is_active = active
        person.save(update_fields=["is_active"])
        _record("member.reactivated" if active else "member.deactivated", person, by, everywhere=person.is_superuser)


def set_installation_admin(person: Person, admin: bool, *, by: Actor) -> None:
    with _locked_for_change(person, by, "make or unmake an installation admin") as person:
        if person.is_superuser == admin:
            return
        if not admin:
            _refuse_if_last_admin(person)
            # Otherwise they could keep a link that they made as an admin, and use it to sign in as another admin.
            SignInLink.objects.exclude(person=person).delete()
        person.is_superuser = admin
        person.save(update_fields=["is_superuser"])
        _record(f"installation_admin.{'added' if admin else 'removed'}", person, by, everywhere=True)


def make_sign_in_link(person: Person, *, by: Actor) -> str:
    """Create a sign-in link and log that, because anyone who has the link can act as this person."""
    with _locked_for_change(person, by, "make a sign-in link") as person:
        if not person.is_active:
            raise Conflict("deactivated", f"{person.username} is deactivated, so no link could sign them in.")
        _record("sign_in_link.created", person, by, everywhere=person.is_superuser)
        return accounts.create_link(person)


def reset(person: Person, what: Literal["password", "two_step", "single_sign_on"], *, by: Actor) -> bool:
    """Remove a sign-in method that this person has lost. Return whether they had it."""
    forget = {"password": _forget_password, "two_step": factors.remove_factors, "single_sign_on": identities.disconnect}
    with _locked_for_change(person, by, "reset how someone signs in") as person:
        if person.pk == by.person_id:
            raise Conflict("own_account", "Change how you sign in on your account's pages, which ask who you are.")
        if had_it := forget[what](person):
            _unlink_slack(person)
            _record("sign_in.reset", person, by, everywhere=person.is_superuser, what=what)
        return had_it


def _unlink_slack(person: Person) -> None:
    """A link decides without signing in, and whoever had the lost password or device could have made it."""
    person.slack_links.all().delete()
    person.slack_link_requests.update(tries_left=0)


def _forget_password(person: Person) -> bool:
    if had_one := person.has_usable_password():
        person.set_unusable_password()
        person.save(update_fields=["password"])
    return had_one


@contextmanager
def _locked_for_change(person: Person, by: Actor, to: str) -> Iterator[Person]:
    """Lock this person's row and every installation admin's, so that two admins cannot demote each other at once."""
    with transaction.atomic():
        rows = Person.objects.filter(Q(is_superuser=True) | Q(pk=person.pk)).order_by("pk")
        locked = {row.pk: row for row in rows.select_for_update(no_key=True)}
        require_installation_admin(by, to)
        yield locked[person.pk]


def is_last_installation_admin(person: Person) -> bool:
    return list(Person.objects.filter(is_superuser=True, is_active=True)[:2]) == [person]


def _refuse_if_last_admin(leaving: Person) -> None:
    if is_last_installation_admin(leaving):
        message = f"{leaving.username} is the last installation admin. Make someone else one first."
        raise Conflict("last_admin", message)


def _record(type: str, person: Person, by: Actor, *, everywhere: bool, **details: str) -> None:
    lock_installation_admins()
    # Lock each project before reading its members, so that a person who is joining it is not missed.
    for project_id in Project.objects.order_by("pk").values_list("pk", flat=True):
        with project_transaction(project_id, even_if_archived=True) as log:
            if everywhere or log.project.members.filter(person=person).exists():
                named = describe_person(person) if type == "installation_admin.added" else {"name": person.username}
                log.append(type, by, named | details)
                if role_in(log.project, person.pk) is None:
                    revoke_keys_of(person, by=by, log=log)
                end_lost_privileges(person, by=by, log=log)


def _sign_out(person: Person) -> None:
    links = SignInLink.objects.all()
    (links if person.is_superuser else links.filter(person=person)).delete()
    sessions = Session.objects.filter(expire_date__gt=clock.now()).iterator()
    theirs = [session.pk for session in sessions if session.get_decoded().get(SESSION_KEY) == str(person.pk)]
    Session.objects.filter(pk__in=theirs).delete()
    Device.objects.filter(person=person).delete()
