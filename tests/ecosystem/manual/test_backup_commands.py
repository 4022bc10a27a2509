"""The command blocks in docs/backups.md, run by a shell."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import pytest
from django.conf import settings

from tests.support import programs
from tests.support.manual import replaced, snippets

IDS = "SELECT CAST(id AS text) FROM handoffs_handoff"


@pytest.fixture
def blocks():
    trying, _encrypting, moving = snippets("backups", "")
    return {"trying": trying, "moving": moving}


@pytest.fixture
def shell(environment, tmp_path):
    def shell(script):
        env = environment | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), environment["PATH"]])}
        done = subprocess.run(["sh", "-euc", script], env=env, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return shell


def test_a_backup_is_tried_in_a_new_data_folder(blocks, shell, agent, tmp_path):
    handoff = agent.hand_off()

    printed = shell(blocks["trying"])

    assert printed.startswith("Restored 1 project, 1 task and 1 handoff")
    with closing(sqlite3.connect(tmp_path / "restored/handrail.sqlite3")) as restored:
        assert restored.execute(IDS).fetchall() == [(handoff["id"].replace("-", ""),)]
    assert (tmp_path / "restored/secret-key").read_text().strip() == settings.SECRET_KEY


def test_an_installation_moves_to_postgresql(blocks, shell, agent):
    handoff = agent.hand_off()
    with programs.postgresql(programs.need("postgresql")) as url:
        with psycopg.connect(url, autocommit=True) as cluster:
            cluster.execute("CREATE DATABASE handrail")

        printed = shell(replaced(blocks["moving"], "db.example.com", f"127.0.0.1:{urlsplit(url).port}"))

        with psycopg.connect(url, dbname="handrail") as moved:
            assert moved.execute(IDS).fetchall() == [(handoff["id"],)]
    assert "support: intact." in printed
    assert agent.reread(handoff) == handoff
