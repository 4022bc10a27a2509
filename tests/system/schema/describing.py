"""Prints the tables of the database that the environment names, after opening it as a command does."""

import json
import os

from django.db import connection

from handrail.cli.setup import open_database

_INDEXES = {
    "sqlite": "SELECT sql FROM sqlite_master WHERE type IN ('index', 'trigger') AND sql IS NOT NULL",
    "postgresql": "SELECT indexdef FROM pg_indexes WHERE schemaname = 'public' AND indexdef LIKE '%WHERE%'",
}


def described():
    look = connection.introspection
    with connection.cursor() as cursor:

        def rows(query):
            cursor.execute(query)
            return sorted(map(str, cursor.fetchall()))

        found = {"indexes": rows(_INDEXES[connection.vendor])}
        found["migrations"] = rows("SELECT app, name FROM django_migrations")
        if connection.vendor == "sqlite":
            found["statistics"] = rows("SELECT tbl, stat FROM sqlite_stat1")
        for table in look.table_names():
            columns = look.get_table_description(cursor, table)
            found[table] = sorted(str((c.name, c.type_code, c.display_size, c.null_ok, c.default)) for c in columns)
            found[table] += sorted(map(str, look.get_constraints(cursor, table).values()))
    return found


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "handrail.settings"
    open_database()
    print(json.dumps(described()))
