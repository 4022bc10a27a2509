import json
import subprocess
import sys

from django.db import connection

from tests.support.backups import empty_installation
from tests.support.environments import ROOT
from tests.system.schema.describing import described


def test_a_new_database_gets_the_tables_that_the_migrations_make(transactional_db, tmp_path):
    with empty_installation(connection.vendor, tmp_path) as env:
        command = [sys.executable, "-m", "tests.system.schema.describing"]
        new = json.loads(subprocess.check_output(command, env=env, cwd=ROOT))

    migrated = described()
    assert new.keys() == migrated.keys()
    assert {name: set(rows) ^ set(migrated[name]) for name, rows in new.items() if rows != migrated[name]} == {}
