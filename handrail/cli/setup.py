"""What every command does first: load Django, and bring the database up to date."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pkgutil import iter_modules
from typing import TypeAlias

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
_MIGRATION_LOCK = 0x68616E64  # any number, the same in every process


def open_database() -> None:
    import django
    from django.core.management import call_command

    django.setup()
    with migration_lock():
        if _has_unapplied_migrations():
            call_command("migrate", verbosity=0, skip_checks=True)
        clear_old_copies()


def clear_old_copies() -> None:
    from handrail.stored_secrets import remains

    remains.clear_if_needed()


def _has_unapplied_migrations() -> bool:
    """Compare the names of the migration files with the database's record, which is quicker than importing them."""
    from django.apps import apps
    from django.db import connection
    from django.db.migrations.loader import MigrationLoader
    from django.db.migrations.recorder import MigrationRecorder

    applied = MigrationRecorder(connection).applied_migrations()
    for app in apps.get_app_configs():
        package, _ = MigrationLoader.migrations_module(app.label)
        spec = find_spec(package) if package else None
        names = iter_modules(spec.submodule_search_locations or ()) if spec else ()
        if any((app.label, module.name) not in applied for module in names):
            return True
    return False


@contextmanager
def migration_lock() -> Iterator[None]:
    from django.conf import settings
    from django.db import connection
    from filelock import FileLock

    if connection.vendor == "sqlite":
        with FileLock(settings.DATA_FOLDER / "migration.lock", mode=0o600):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
    try:
        yield
    finally:
        connection.close()


def say(message: str) -> None:
    """Print a message to standard error. Standard output is reserved for what a script would capture."""
    print(message, file=sys.stderr)
