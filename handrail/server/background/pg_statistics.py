"""Keeps PostgreSQL's statistics true while a young table grows quickly.

A prepared statement keeps its plan until its tables are analysed, and autovacuum looks only once a minute. A plan that
was made for an almost empty table may read a whole project, and a minute of heavy writing adds thousands of rows.
"""

from django.db import connection

# Above this, autovacuum is soon enough, since a plan that suits so many rows suits any number.
SMALL_TABLE = 50_000
_DOUBLED = f"""
    SELECT relid::regclass::text FROM pg_stat_user_tables JOIN pg_class ON pg_class.oid = relid
    WHERE schemaname = current_schema() AND pg_has_role(relowner, 'USAGE')
        AND reltuples < {SMALL_TABLE} AND n_live_tup > 2 * reltuples + 100
"""


def run_due() -> bool:
    """Analyse each small table that has doubled. Always return False, because no request waits for it."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(_DOUBLED)
            for (table,) in cursor.fetchall():
                cursor.execute(f"ANALYZE (SKIP_LOCKED) {table}")
    return False
