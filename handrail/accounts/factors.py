"""How second factors (authenticator apps and recovery codes) are stored.

They are encrypted with the secret key, which a backup holds, and not with the key of the other stored secrets. Losing
that key therefore locks nobody out.
"""

import base64
from contextlib import suppress
from typing import TYPE_CHECKING

from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.mfa.models import Authenticator
from django.conf import settings
from django.db import transaction
from django.utils.crypto import salted_hmac

from handoffs.errors import Conflict
from handoffs.models import Person

if TYPE_CHECKING:
    from cryptography.fernet import Fernet, MultiFernet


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
                "the old key in HANDRAIL_OLD_SECRET_KEY, or run `handrail user remove-two-step NAME`.",
            ) from None


def remove_factors(person: Person) -> bool:
    return bool(Authenticator.objects.filter(user=person).delete()[0])


def encrypt_again() -> int:
    """Move the second factors that an old secret key encrypted to the present one, and return how many there were."""
    from cryptography.fernet import InvalidToken, MultiFernet

    if not (old_keys := [key for key in settings.OLD_SECRET_KEYS if key != settings.SECRET_KEY]):
        return 0
    old, count = MultiFernet(map(_fernet, old_keys)), 0
    for pk in Authenticator.objects.values_list("pk", flat=True):
        with transaction.atomic():
            for factor in Authenticator.objects.select_for_update().filter(pk=pk):
                # An authenticator app has a `secret`, and recovery codes have a `seed`.
                for name in factor.data.keys() & {"secret", "seed"}:
                    with suppress(InvalidToken):
                        factor.data[name] = _cipher().encrypt(old.decrypt(factor.data[name])).decode()
                        factor.save(update_fields=["data"])
                        count += 1
    return count


def _cipher() -> "MultiFernet":
    from cryptography.fernet import MultiFernet

    return MultiFernet(map(_fernet, [settings.SECRET_KEY, *settings.OLD_SECRET_KEYS]))


def _fernet(secret_key: str) -> "Fernet":
    from cryptography.fernet import Fernet

    return Fernet(base64.urlsafe_b64encode(salted_hmac("second factors", "", secret_key, algorithm="sha256").digest()))
