"""Encrypts what is stored but must not be readable from the database or a backup alone.

There are two ways to use it. Either way, the column needs a row in `ENCRYPTED_COLUMNS`.

- An `EncryptedTextField` is read and set like any text attribute. Loading and saving a row never need its key; only
  reading the attribute does, and raises `MissingKey` without it.
- A plain `TextField` can hold what `encrypt` returns. Use this for tables that `compiled_queries` writes.

A stored value is `enc1:KEY_ID:FERNET_TOKEN`, and empty text is stored as it is. Rotation rewrites stored values, so
never compare, seal or digest one.
"""

import base64
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.db import models
from django.db.models.query_utils import DeferredAttribute

from handoffs.errors import Conflict
from handoffs.keyring import ID_LENGTH, Key, Keyring

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

    _Text = models.TextField[str, str]
else:
    _Text = models.TextField

PREFIX = "enc1:"


@dataclass(frozen=True)
class EncryptedColumns:
    """The encrypted columns of one model. Rotation and the list of unreadable secrets go through these."""

    model: str
    columns: dict[str, str]  # for each column, what people call it; empty if losing it needs nobody's attention
    owner: Callable[[Any], str]  # names a row, such as `The webhook "Billing" of the project support`
    remedy: str  # what to do about a row whose key is lost
    grows: bool = False  # with use, so its rows are counted rather than named, and the health check leaves it out


ENCRYPTED_COLUMNS = [
    EncryptedColumns(
        "notifications.Destination",
        {"url": "address", "secret": "signing secret", "old_secret": "", "salt": ""},
        lambda row: f'The {row.kind} "{row.name}" ({row.place}) of the project {row.project.slug}',
        "An admin of the project can enter this again under Settings, Notifications.",
    ),
    EncryptedColumns(
        "slack.App",
        {"bot_token": "bot token", "app_token": "app-level token"},
        lambda row: f'The Slack app in "{row.team_name}"',
        "An installation admin can enter them again under Administration, Slack.",
    ),
    EncryptedColumns(
        "notifications.Device",
        {"endpoint": "push subscription", "p256dh": "", "auth": ""},
        lambda row: f'The device "{row.name}" of {row.person.username}',
        "Its owner can remove it on their Notifications page, and turn notifications on again.",
    ),
    EncryptedColumns(
        "notifications.PushKey",
        {"secret": ""},
        lambda row: "The key for push notifications",
        "Handrail makes another.",
    ),
    EncryptedColumns(
        "handoffs.Project",
        {"masking_key": "masking key"},
        lambda row: f"The project {row.slug}",
        "It takes no handoffs until an admin of the project makes a new masking key under Settings.",
    ),
    EncryptedColumns(
        "handoffs.OriginalValues",
        {"encrypted": "masked values"},
        lambda row: f"Handoff {row.pk}",
        "An action with masked arguments cannot start. Its agent must ask again.",
        grows=True,
    ),
]


class MissingKey(Conflict):
    """This process does not have the key that a value was encrypted with, or the value is damaged."""


def keyring() -> Keyring:
    return settings.KEYRING


def encrypt(text: str) -> str:
    if not text:
        return ""
    key = keyring().current()
    return prefix_of(key.id) + _cipher(key).encrypt(text.encode(errors="surrogatepass")).decode()


def decrypt(stored: str) -> str:
    """Return the text. A value that an earlier release stored in the clear is returned as it is."""
    if not (key_id := key_id_of(stored)):
        return str(stored)
    from cryptography.fernet import InvalidToken

    if (key := keyring().by_id().get(key_id)) is None:
        message = f"A stored secret cannot be read, because this server does not have the encryption key {key_id}."
        raise MissingKey("missing_encryption_key", message, key_id=key_id)
    try:
        return _cipher(key).decrypt(stored.removeprefix(prefix_of(key_id)).encode()).decode(errors="surrogatepass")
    except InvalidToken:
        message = "A stored secret cannot be read, because it is damaged."
        raise MissingKey("damaged_secret", message, key_id=key_id) from None


def key_id_of(stored: str) -> str:
    return stored[len(PREFIX) :][:ID_LENGTH] if stored.startswith(PREFIX) else ""


def prefix_of(key_id: str) -> str:
    return f"{PREFIX}{key_id}:"


def stored_value(row: models.Model, column: str) -> str:
    """Return the column of a loaded row without decrypting it. It can be saved in any `EncryptedTextField`."""
    if column not in vars(row):
        vars(row)[column] = type(row)._base_manager.values_list(column, flat=True).get(pk=row.pk)
    value: str = vars(row)[column]
    return value


def can_read(row: models.Model, *columns: str) -> bool:
    try:
        for column in columns:
            decrypt(stored_value(row, column))
    except MissingKey:
        return False
    return True


class _Stored(str):
    """A value as the database has it, which must not be encrypted a second time."""


class _DecryptingAttribute(DeferredAttribute):
    def __get__(self, instance: Any, cls: Any = None) -> Any:
        if instance is None:
            return self
        value = stored_value(instance, self.field.attname)
        return decrypt(value) if isinstance(value, _Stored) else value

    def __set__(self, instance: Any, value: str) -> None:
        vars(instance)[self.field.attname] = value


class EncryptedTextField(_Text):
    """Text that is encrypted when it is saved. `values()` gives the stored form, which `decrypt` reads.

    A query can compare it only with "" or with a `stored_value`, since equal texts are encrypted differently.
    """

    descriptor_class = _DecryptingAttribute

    def from_db_value(self, value: str | None, *_: Any) -> str | None:
        return _Stored(value) if value else value

    def pre_save(self, model_instance: models.Model, add: bool) -> str:
        return stored_value(model_instance, self.attname)

    def get_db_prep_save(self, value: Any, connection: Any) -> Any:
        if not isinstance(value, str):
            return super().get_db_prep_save(value, connection)
        try:
            # A value that was loaded before a rotation must not bring the old key back into use.
            return encrypt(decrypt(value) if isinstance(value, _Stored) else value)
        except MissingKey:
            return str(value)


@lru_cache(16)
def _cipher(key: Key) -> "Fernet":
    from cryptography.fernet import Fernet

    return Fernet(base64.urlsafe_b64encode(key.digest("fernet")))
