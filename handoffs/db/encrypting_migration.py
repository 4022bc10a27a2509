"""The migration step that encrypts the values which a column already holds."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import migrations
from django.db.models import TextField, Value

from handoffs.encryption import decrypt, encrypt


def remains_marker() -> Path:
    """This file exists while the database's files may hold old, unencrypted copies of the values."""
    return settings.DATA_FOLDER / "encryption.remains"


def encrypt_existing(label: str, *columns: str) -> migrations.RunPython:
    def rewrite(change: Callable[[str], str]) -> Callable[[Any, Any], None]:
        def step(apps: Any, _: Any) -> None:
            rows = apps.get_model(label).objects
            for column in columns:
                for pk, stored in list(rows.exclude(**{column: ""}).values_list("pk", column)):
                    rows.filter(pk=pk).update(**{column: Value(change(stored), TextField())})

        return step

    def encrypt_and_mark(stored: str) -> str:
        remains_marker().touch()
        return encrypt(decrypt(stored))

    return migrations.RunPython(rewrite(encrypt_and_mark), rewrite(decrypt))
