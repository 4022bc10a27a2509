"""The migration step that encrypts the values which a column already holds."""

from collections.abc import Callable
from typing import Any

from django.db import migrations
from django.db.models import TextField, Value

from handoffs.encryption import decrypt, encrypt


def encrypt_existing(label: str, *columns: str) -> migrations.RunPython:
    def rewrite(change: Callable[[str], str]) -> Callable[[Any, Any], None]:
        def step(apps: Any, _: Any) -> None:
            rows = apps.get_model(label).objects
            for column in columns:
                for pk, stored in list(rows.exclude(**{column: ""}).values_list("pk", column)):
                    rows.filter(pk=pk).update(**{column: Value(change(stored), TextField())})

        return step

    return migrations.RunPython(rewrite(lambda stored: encrypt(decrypt(stored))), rewrite(decrypt))
