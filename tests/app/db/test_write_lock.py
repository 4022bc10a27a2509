"""SQLite's write lock, which holds across processes through a file."""

import psutil
import pytest
from django.db import connection
from filelock import FileLock

from tests.support.clients import refused

pytestmark = pytest.mark.once


def test_a_write_waits_for_whoever_has_the_lock_file(transactional_db, agent, monkeypatch):
    monkeypatch.setattr("handrail.sqlite.base.PATIENCE", 0.05)
    with FileLock(f"{connection.settings_dict['NAME']}.lock"):
        assert refused(agent.try_hand_off(), 503, "database_unavailable")["cause"] == "locked"

    assert agent.hand_off()["number"] == 1


def test_a_closed_connection_leaves_the_lock_file_closed(transactional_db, agent):
    def handles():
        return sum(file.path.endswith(".sqlite3.lock") for file in psutil.Process().open_files())

    before = handles()
    connection.close()

    assert handles() == before - 1
