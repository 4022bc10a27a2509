"""Hashing a password takes a large part of a second. Inside a transaction, every agent's write would wait for it."""

import io

import pytest
from django.contrib.auth.hashers import MD5PasswordHasher
from django.db import connection

from handoffs.models import Person, Role
from handrail.accounts import create_link
from handrail.accounts.addresses import set_address
from handrail.administration.invitations import invite
from tests.app.accounts.ways import NEW_PASSWORD, PASSWORD, Visitor, path_in, signed_in
from tests.support.forms import form_with

pytestmark = [pytest.mark.once, pytest.mark.django_db(transaction=True)]
NEW = {"password1": NEW_PASSWORD, "password2": NEW_PASSWORD}


@pytest.fixture(autouse=True)
def _every_hash_is_outside_a_transaction(monkeypatch):
    encode, in_transaction = MD5PasswordHasher.encode, []

    def watched(*arguments):
        in_transaction.append(connection.in_atomic_block)
        return encode(*arguments)

    monkeypatch.setattr(MD5PasswordHasher, "encode", watched)
    yield
    assert set(in_transaction) == {False}


def has_password(name, password):
    return Person.objects.get(username=name).check_password(password)


def test_joining(project, admin):
    _, token = invite(project, Role.REVIEWER, by=admin.person.as_actor())
    form_with("password", Visitor(), f"/accounts/invitation/{token}").send(username="newcomer", password=PASSWORD)
    assert has_password("newcomer", PASSWORD)


def test_creating_the_first_admin():
    form_with("password", Visitor(), create_link(None)).send(username="first", password=PASSWORD)
    assert has_password("first", PASSWORD)


def test_the_command_line(command, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{PASSWORD}\n"))
    command("user", "add", "first", "--admin", "--password-stdin")
    assert has_password("first", PASSWORD)


def test_signing_in_and_changing_a_password(person):
    form_with("oldpassword", signed_in(), "/accounts/password/change/").send(oldpassword=PASSWORD, **NEW)
    assert has_password("reviewer", NEW_PASSWORD)


def test_resetting_a_password(person, delivered):
    set_address(person, "reviewer@example.com", confirmed=True)
    visitor = Visitor()
    visitor.post("/accounts/reset/", email="reviewer@example.com")
    form_with("password1", visitor, visitor.get(path_in(delivered()[0])).url.path).send(**NEW)
    assert has_password("reviewer", NEW_PASSWORD)
