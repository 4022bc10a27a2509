"""What every command does first: load Django, and bring the database up to date."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeAlias

from handoffs.errors import Invalid
from handrail.cli.forking import in_child

if TYPE_CHECKING:
    from handoffs.models import Project

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
_MIGRATION_LOCK = 0x68616E64  # any number, the same in every process


def open_database(*, any_encoding: bool = False, stays_running: bool = False) -> None:
    """A process that `stays_running` leaves migrations to a child, so that it does not keep their memory."""
    import django

    from handrail import schema

    django.setup()
    with migration_lock(any_encoding=any_encoding):
        if not stays_running:
            schema.bring_up_to_date()
        if not stays_running or schema.is_up_to_date():
            clear_old_copies()
            return
    in_child(open_database)


def clear_old_copies() -> None:
    from handrail.stored_secrets import remains

    remains.clear_if_needed()


@contextmanager
def migration_lock(*, any_encoding: bool = False) -> Iterator[None]:
    from django.conf import settings
    from django.db import connection
    from filelock import FileLock

    if connection.vendor == "sqlite":
        with FileLock(settings.DATA_FOLDER / "migration.lock", mode=0o600):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SHOW server_encoding")
        [encoding] = cursor.fetchone()
        if encoding != "UTF8" and not any_encoding:
            sys.exit(
                f"handrail: the PostgreSQL database is encoded as {encoding}, but Handrail needs UTF8 to store any "
                "text. Create one with `createdb --encoding=UTF8 --locale=C.UTF-8 --template=template0 NAME`. "
                "If this one holds data, move it with `handrail backup` and `handrail restore`."
            )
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
