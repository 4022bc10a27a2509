"""Create a new user's account in the same transaction that uses up their invitation."""

from contextlib import suppress

from django.conf import settings
from django.db import IntegrityError

from handoffs.db.transaction import project_transaction
from handoffs.errors import Conflict, Invalid
from handoffs.models import Person
from handrail import accounts
from handrail.accounts.addresses import set_address
from handrail.administration import invitations
from handrail.administration.models import Invitation


def join(invitation: Invitation, *, name: str, password: str) -> Person:
    if not settings.PASSWORDS_ARE_ON:
        raise Invalid("no_passwords", "This server has no passwords. Join through single sign-on.")
    if not name:
        raise Invalid("name_required", "Choose a username.")
    taken = Conflict("name_taken", f"The name {name} is taken. Choose another or, if it is yours, sign in.")
    hashed = accounts.hash_password(password)
    try:
        with project_transaction(invitation.project_id):
            if accounts.name_is_taken(name):
                raise taken
            person = accounts.save_person(name, password=hashed)
            invitations.accept(invitation, person)
            if invitation.email:
                # Only that address received the link, so it counts as confirmed, unless another account has it.
                with suppress(Conflict):
                    set_address(person, invitation.email, confirmed=True)
    except IntegrityError:
        raise taken from None
    return person
