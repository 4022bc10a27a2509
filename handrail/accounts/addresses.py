"""People's e-mail addresses.

Mail goes to `Person.email`. The address identifies the person only after it is confirmed by a mailed link, by the
identity provider, or by the server's operator.
"""

from datetime import timedelta

from allauth.account.models import EmailAddress
from django.core import signing
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import IntegrityError, transaction

from handoffs import clock
from handoffs.errors import Conflict, Invalid, NotFound
from handoffs.models import Person
from handrail.accounts import find_person
from handrail.notifications.health import forget_mail_failures

CONFIRMATION_LASTS = timedelta(hours=24)
_SALT = "confirm an address"


def read_address(text: str) -> str:
    address = text.strip()
    try:
        validate_email(address)
        # Lower-casing maps some non-ASCII letters to ASCII, which could turn one person's address into another's.
        if len(address) > 254 or not (address.isascii() and address.isprintable()):
            raise ValidationError("")
    except ValidationError:
        raise Invalid("bad_address", "An e-mail address looks like name@example.com, in ASCII letters.") from None
    return address.lower()


def set_address(person: Person, address: str, *, confirmed: bool) -> None:
    try:
        with transaction.atomic():
            EmailAddress.objects.filter(user=person).delete()
            if confirmed:
                EmailAddress.objects.create(user=person, email=address, verified=True, primary=True)
            if Person.objects.filter(pk=person.pk).exclude(email=address).update(email=address):
                forget_mail_failures(person)
    except IntegrityError:
        raise Conflict("address_taken", f"{address} belongs to another account.") from None
    person.email = address


def owner_of(address: str) -> Person | None:
    found = EmailAddress.objects.filter(email=address, verified=True, user__email__iexact=address).first()
    return found.user if found else None


def find_by_login(login: str) -> Person | None:
    """Return the account with this username or, failing that, this e-mail address.

    An unconfirmed address is accepted if no other account has it, because the password is what authenticates the
    person. On a server without mail, most addresses are never confirmed.
    """
    if person := find_person(login):
        return person
    address = login.strip()
    if "@" not in address or not address.isascii():
        return None
    holders = Person.objects.filter(email__iexact=address, is_active=True)[:2]
    return owner_of(address.lower()) or (holders[0] if len(holders) == 1 else None)


def is_confirmed(person: Person) -> bool:
    return bool(person.email) and owner_of(person.email.lower()) == person


def confirmation_token(person: Person, address: str) -> str:
    until = (clock.now() + CONFIRMATION_LASTS).timestamp()
    return signing.dumps([address, int(until)], salt=_salt_of(person))


def address_from_token(token: str, person: Person) -> str:
    """Return the address that a token confirms. A token works only for the account that requested it."""
    try:
        address, until = signing.loads(token, salt=_salt_of(person))
    except signing.BadSignature:
        address, until = "", 0
    if until < clock.now().timestamp():
        raise NotFound("This link has been used, has expired, or is for another account. Your profile sends a new one.")
    return str(address)


def _salt_of(person: Person) -> str:
    # Any change of address or password invalidates the links that were sent earlier.
    return f"{_SALT}:{person.pk}:{person.email}:{is_confirmed(person)}:{person.password}"
