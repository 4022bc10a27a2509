"""Takes a backup from a consistent snapshot, while other processes keep writing."""

from importlib.metadata import version
from typing import IO

from django.conf import settings
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from handoffs import clock
from handoffs.db.snapshots import snapshot
from handoffs.errors import Conflict
from handrail.backups import archive, tables


def back_up(target: IO[bytes]) -> dict[str, int]:
    """Write a backup, and return its row counts. No migration is run, so this is safe to do before an upgrade."""
    with snapshot():
        loader = MigrationLoader(connection)
        applied = sorted(loader.applied_migrations)
        if unknown := tables.unknown_among(applied, loader):
            message = f"A newer Handrail has used this database (it has {unknown[0]}). Back it up with that one."
            raise Conflict("newer_database", message)
        header = archive.Header(
            release=version("handrail"),
            made_at=clock.stamp(clock.now()),
            migrations=applied,
            secret_key=settings.SECRET_KEY,
        )
        contents = (
            (archive.Table(model=name, columns=list(tables.fields_of(model))), tables.read_rows(model))
            for name, model in tables.models_at(applied, loader).items()
        )
        return archive.write(target, header, contents)
