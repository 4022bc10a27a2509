"""Counts the stored secrets by their key, and names those for which this process has no key."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Count, Q, QuerySet
from django.db.models.functions import Left

from handoffs.encryption import (
    ENCRYPTED_COLUMNS,
    PREFIX,
    EncryptedColumns,
    key_id_of,
    keyring,
    prefix_of,
    stored_value,
)
from handoffs.keyring import ID_LENGTH
from handoffs.text import listed, revealed

IN_THE_CLEAR = ""
BRING_IT_BACK = (
    "Nothing is lost if you still have the key: give it with `handrail encryption add-key FILE`, or in "
    "HANDRAIL_DECRYPTION_KEYS. If it was derived from another secret key, set HANDRAIL_OLD_SECRET_KEY to that."
)


def is_migrated() -> bool:
    """Whether the database has every column. `backup` and `check` also run before an upgrade has migrated it."""
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())


def rows_of(table: EncryptedColumns) -> QuerySet[Any]:
    rows: QuerySet[Any] = apps.get_model(table.model)._base_manager.all()
    return rows


def filled(table: EncryptedColumns, column: str) -> QuerySet[Any]:
    return rows_of(table).filter(**{f"{column}__isnull": False}).exclude(**{column: ""})


def counts_by_key() -> Counter[str]:
    """Count the values under each key's id. Those that are not encrypted are counted under `IN_THE_CLEAR`."""
    counts = Counter[str]()
    for table in ENCRYPTED_COLUMNS:
        for column in table.columns:
            starts = filled(table, column).order_by().values_list(Left(column, len(PREFIX) + ID_LENGTH))
            for start, count in starts.annotate(Count("pk")):
                counts[key_id_of(start)] += count
    return counts


def count_unreadable() -> int:
    """Count the rows that need someone's attention. This reads only small tables, so a health check can call it."""
    return sum(_unreadable(table).count() for table in ENCRYPTED_COLUMNS if not table.grows)


def describe_unreadable() -> str:
    """Say which secrets cannot be read, and what to do about them. Return "" if all can be."""
    known, lines, missing = keyring().by_id(), [], set[str]()
    for table in ENCRYPTED_COLUMNS:
        rows, named = _unreadable(table), list[str]()
        if not table.grows:
            for row in rows.iterator():
                lost = {name: key_id for name, key_id in _keys_of(row, table) if key_id not in known}
                missing.update(lost.values())
                named.append(f"{revealed(table.owner(row))}: {listed([f'its {name}' for name in lost])}")
        elif example := rows.first():
            missing.update(key_id for _, key_id in _keys_of(example, table) if key_id not in known)
            what = listed([name for name in table.columns.values() if name])
            named.append(f"Records of {what}: {rows.count():,}")
        if named:
            lines += [*(f"  {line}" for line in sorted(named)), f"    {table.remedy}"]
    if not lines:
        return ""
    keys = f"key{'s' * (len(missing) > 1)} {listed(sorted(missing))}"
    return "\n".join([f"These secrets cannot be read without the encryption {keys}:", *lines, BRING_IT_BACK])


def _keys_of(row: Any, table: EncryptedColumns) -> Iterator[tuple[str, str]]:
    for column, name in table.columns.items():
        if name and (key_id := key_id_of(stored_value(row, column) or "")):
            yield name, key_id


def _unreadable(table: EncryptedColumns) -> QuerySet[Any]:
    wanted, known = Q(pk__in=[]), keyring().by_id()
    for column in (column for column, name in table.columns.items() if name):
        lost = Q(**{f"{column}__startswith": PREFIX})
        for key_id in known:
            lost &= ~Q(**{f"{column}__startswith": prefix_of(key_id)})
        wanted |= lost
    return rows_of(table).filter(wanted)
