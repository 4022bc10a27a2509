"""A migrated SQLite database to copy, because running every migration takes several seconds."""

import shutil
import subprocess

from tests.support.environments import ROOT, built_once
from tests.support.servers import HANDRAIL, clean_environment

_FILE = "handrail.sqlite3"
# Everything that can change what the migrations create.
_INPUTS = ("*/migrations/*.py", "handrail/*/migrations/*.py", "handrail/sqlite/*.py", "handrail/settings/*.py")


def copy_empty_database(folder):
    """Put a database with every table, and no project, into this data folder."""

    def build(template):
        subprocess.run([*HANDRAIL, "migrate", "-v0"], env=clean_environment(HANDRAIL_DATA=str(template)), check=True)

    inputs = [path for pattern in _INPUTS for path in sorted(ROOT.glob(pattern))]
    inputs += [ROOT / "handoffs/models/fields.py", ROOT / "requirements.txt"]
    shutil.copy(built_once("empty-database", inputs, build) / _FILE, folder)
