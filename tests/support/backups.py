"""Backups to compare, and empty installations to restore them into."""

import io
import json
import os
import uuid
from contextlib import contextmanager
from urllib.parse import urlsplit

from django.db import connection

from handrail.backups import archive
from handrail.backups.saving import back_up
from tests.released import RELEASES
from tests.support.servers import clean_environment

# Never remake it: it stands for the backups that people have. It lacks two migrations that existed when it was made.
FIRST = RELEASES / "first-format.backup"


def contents(data):
    reader = archive.Reader(io.BytesIO(data))
    return {table.model: sorted(map(json.dumps, rows)) for table, rows in reader.tables()}


def taken():
    file = io.BytesIO()
    back_up(file)
    return file.getvalue()


@contextmanager
def empty_installation(kind, folder):
    if kind == "sqlite":
        yield clean_environment(HANDRAIL_DATA=str(folder))
        return
    name = f"restored_{uuid.uuid4().hex}"
    with connection.cursor() as cursor:
        cursor.execute(f"CREATE DATABASE {name}")
        try:
            url = urlsplit(os.environ["HANDRAIL_DATABASE_URL"])._replace(path=name).geturl()
            yield clean_environment(HANDRAIL_DATA=str(folder), HANDRAIL_DATABASE_URL=url)
        finally:
            cursor.execute(f"DROP DATABASE {name} WITH (FORCE)")
