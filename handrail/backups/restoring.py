"""Restores a backup from any release: migrate to the backup's schema, load its rows, then run later migrations."""

from dataclasses import replace
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management.color import no_style
from django.core.management.sql import emit_post_migrate_signal
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

from handoffs.errors import Unreadable
from handoffs.keyring import derived_from
from handrail import schema
from handrail.backups import archive, tables
from handrail.backups.databases import empty_database
from handrail.backups.files import replacing


def restore(backup: archive.Reader, *, overwrite: bool = False) -> None:
    """Restore the backup's data and its secret key. If anything fails, nothing is changed."""
    header, loader = backup.header, MigrationLoader(None)
    if unknown := tables.unknown_among(header.migrations, loader):
        raise archive.too_new(header.release, f"its migration {unknown[0]}")
    # What a migration encrypts must be readable with the backup's secret key, since that replaces the folder's.
    settings.KEYRING = replace(settings.KEYRING, derived=derived_from(header.secret_key, "the secret key"))
    with replacing(settings.DATA_FOLDER / "secret-key") as key_file:
        key_file.write(header.secret_key.encode())
        key_file.flush()
        with empty_database(overwrite=overwrite):
            if set(header.migrations) == set(loader.graph.nodes):
                schema.create_tables()
            else:
                _migrate(header.migrations)
            _load(backup, tables.models_at(header.migrations, loader))
            _migrate(list(loader.graph.nodes))
            # The original may still be running, and Slack would share the clicks between the two.
            apps.get_model("slack", "App").objects.update(is_restored=True, holder="", leased_until=None)
            emit_post_migrate_signal(0, False, connection.alias)


def _migrate(wanted: tables.Migrations) -> None:
    executor, keys = MigrationExecutor(connection, _after_step), set(wanted)
    plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
    executor.migrate(None, plan=[step for step in plan if (step[0].app_label, step[0].name) in keys])


def _after_step(action: str, *_: Any) -> None:
    # Run deferred constraint checks now, because PostgreSQL will not alter a table while they are pending.
    if action == "apply_success" and connection.vendor == "postgresql":
        connection.check_constraints()


def _load(backup: archive.Reader, models: dict[str, type[Model]]) -> None:
    place = "its rows"
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            for table, rows in backup.tables():
                model, place = models.get(table.model), f"a row of {table.model}"
                if model is None or sorted(table.columns) != sorted(tables.fields_of(model)):
                    raise archive.damaged(f"{table.model} is not as its migrations describe it")
                tables.write_rows(model, table.columns, rows)
            if missing := sorted(models.keys() - backup.counts.keys()):
                raise archive.damaged(f"it lacks {missing[0]}")
            place = "its rows"
            connection.check_constraints()
            for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
                cursor.execute(statement)
    except (DataError, IntegrityError, ValidationError, ValueError, TypeError, OverflowError) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise Unreadable("damaged_backup", f"The backup is damaged: the database refuses {place} ({cause}).") from None
