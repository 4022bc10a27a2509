"""What every command does first: load Django, and bring the database up to date."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pkgutil import iter_modules
from typing import TYPE_CHECKING, TypeAlias

from handoffs.errors import Invalid

if TYPE_CHECKING:
    from handoffs.models import Project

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


def choose_project(slug: str | None) -> "Project":
    """Return the project that `--project` names, or else the only one."""
    from handoffs.models import Project
    from handoffs.projects.management import get_project

    slugs = [slug] if slug else list(Project.objects.order_by("slug").values_list("slug", flat=True))
    if len(slugs) != 1:
        several = f"Choose a project with --project: {', '.join(slugs)}."
        raise Invalid("project_required", several if slugs else "There is no project in this data folder.")
    return get_project(slugs[0])


def say(message: str) -> None:
    """Print a message to standard error. Standard output is reserved for what a script would capture."""
    print(message, file=sys.stderr)
