"""How second factors (authenticator apps and recovery codes) are stored."""

import base64
from typing import TYPE_CHECKING

from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.mfa.models import Authenticator
from django.utils.crypto import salted_hmac

from handoffs.errors import Conflict
from handoffs.models import Person

if TYPE_CHECKING:
    from cryptography.fernet import Fernet


class MFAAdapter(DefaultMFAAdapter):  # type: ignore[misc]
    """Encrypts the secrets, so that a copy of the database is not enough to generate codes."""

    error_messages = DefaultMFAAdapter.error_messages | {
        "incorrect_code": "That code is wrong, or has been used already. Try the next one."
    }

    def get_totp_label(self, user: Person) -> str:
        return f"Handrail:{user.username}"

    def encrypt(self, text: str) -> str:
        return _cipher().encrypt(text.encode()).decode()

    def decrypt(self, encrypted_text: str) -> str:
        from cryptography.fernet import InvalidToken

        try:
            return _cipher().decrypt(encrypted_text).decode()
        except InvalidToken:
            raise Conflict(
                "secret_key_changed",
                "Your codes cannot be checked, because this server's secret key has changed. Whoever runs it can put "
                "the old key back, or run `handrail user remove-two-step NAME`.",
            ) from None


def remove_factors(person: Person) -> bool:
    return bool(Authenticator.objects.filter(user=person).delete()[0])


def _cipher() -> "Fernet":
    from cryptography.fernet import Fernet

    return Fernet(base64.urlsafe_b64encode(salted_hmac("second factors", "", algorithm="sha256").digest()))
