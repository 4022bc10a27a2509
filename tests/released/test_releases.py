import gzip
import json
import re
import sqlite3
import subprocess
import tarfile
from contextlib import closing

import pytest
from django.db import connection

from tests.released import RELEASES, opened
from tests.released.comparing import lost_from_answer, lost_from_offer
from tests.support.backups import empty_installation
from tests.support.servers import HANDRAIL, Server, clean_environment

each_release = pytest.mark.parametrize(
    "release", [path.parent for path in RELEASES.glob("*/given.json")], ids=lambda path: path.name
)


def assert_whole(release, env):
    found = opened(env, json.loads((release / "given.json").read_text()))
    answers = json.loads(gzip.decompress((release / "answers.json.gz").read_bytes()))
    assert list(lost_from_answer(answers, found["answers"])) == []
    for name, offered in found["offered"].items():
        assert list(lost_from_offer(json.loads((release / f"{name}.json").read_text()), offered, name)) == []


@each_release
@pytest.mark.slow
def test_its_data_folder_opens_whole_and_all_that_it_offered_is_still_offered(release, tmp_path):
    with tarfile.open(release / "data.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    assert_whole(release, clean_environment(HANDRAIL_DATA=str(tmp_path)))


@each_release
@pytest.mark.slow
@pytest.mark.once
def test_its_data_folder_can_be_pruned_and_verified(release, tmp_path):
    with tarfile.open(release / "data.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    env = clean_environment(HANDRAIL_DATA=str(tmp_path))

    def run(*arguments):
        return subprocess.run([*HANDRAIL, *arguments], env=env, capture_output=True, text=True, check=True).stdout

    assert re.match(r"Pruned [1-9]\d* tasks", run("prune", "--project", "demo", "--older-than", "0d"))
    assert run("verify").startswith("demo: intact.")


@each_release
def test_its_backup_restores_whole(release, environment, tmp_path):
    with empty_installation(connection.vendor, tmp_path / "data") as env:
        subprocess.run([*HANDRAIL, "restore", release / "handrail.backup"], env=env, check=True)
        assert_whole(release, env)


@pytest.mark.slow
def test_the_keys_of_the_first_release_are_verified_once_a_server_has_started(tmp_path):
    with tarfile.open(RELEASES / "0.1.0/data.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    env = clean_environment(HANDRAIL_DATA=str(tmp_path))
    Server(env).stop()
    with closing(sqlite3.connect(tmp_path / "handrail.sqlite3")) as database, database:
        # This is the last key, so the settings, the members and the other key have passed when it is named.
        database.execute("UPDATE handoffs_key SET token_hash = 'known' WHERE id = 2")

    done = subprocess.run([*HANDRAIL, "verify"], env=env, capture_output=True, text=True)

    assert done.stdout.startswith("demo: BROKEN. Key hr_75e9a9b5… was changed: its hash is not as event")


SCHEMA = {"properties": {"title": {"type": "string", "enum": ["a", "b"], "description": "Old"}}, "required": ["title"]}


@pytest.mark.parametrize(
    ("change", "breaks"),
    [
        ({"properties": {"title": {"type": "string", "enum": ["c", "b", "a"]}, "more": {"type": "null"}}}, False),
        ({"properties": {}}, True),
        ({"properties": {"title": {"type": "integer", "enum": ["a", "b"]}}}, True),
        ({"properties": {"title": {"type": "string", "enum": ["a"]}}}, True),
        ({"required": ["title", "more"]}, True),
        ({"--new": {"required": True}}, True),
    ],
)
def test_the_comparison_lets_a_release_add_but_not_take_away(change, breaks):
    assert any(lost_from_offer(SCHEMA, SCHEMA | change)) == breaks


def test_the_comparison_notices_a_changed_or_missing_value():
    old = {"items": [{"status": "approved", "to": None}]}
    assert not any(lost_from_answer(old, {"items": [{"status": "approved", "to": None, "more": 1}]}))
    for items in ([], [{"status": "approved"}], [{"status": "rejected", "to": None}]):
        assert any(lost_from_answer(old, {"items": items}))
