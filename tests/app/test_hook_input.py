"""Unusual input to the hooks for pushes and for results, with real git and with the server in this process."""

import json

import pytest
from handrail_client.command import codex, exits, push_process
from handrail_client.command.evidence import push_diffs

from tests.support.hooks import FILE, LINK, NO_COMMIT, PATCHED, command, commit, git, notice, repository  # noqa: F401

pytestmark = pytest.mark.once
IDS = {"session_id": "s", "tool_use_id": "c"}
BASH = IDS | {"tool_name": "Bash", "tool_input": {"command": "make"}, "transcript_path": "transcript.jsonl"}


def diffs(old, new):
    return [(each["path"], each["content"]) for each in push_diffs.artifacts_of([("refs/heads/main", old, new)])]


@pytest.mark.usefixtures("repository")
def test_each_file_of_a_push_has_one_diff_under_a_name_that_is_its_own():
    names = {b"a b/pay.py": "a b/pay.py", b"pay.py ": "'pay.py '", b"say\t1": r"'say\t1'", b"z\xff": r"'z\udcff'"}
    old = commit({b"pay.py": (FILE, b"go()\n"), b"old.py": (FILE, b"stop()\n")})
    files = {b"pay.py": (LINK, b"elsewhere"), b"new.py": (FILE, b"stop()\n")}

    found = diffs(old, commit(files | {name: (FILE, name.hex().encode()) for name in names}, old))

    assert sorted(path for path, _ in found) == sorted(["pay.py", "new.py", *names.values()])
    assert all(f"+{name.hex()}\n" in dict(found)[path] for name, path in names.items())
    assert {"-go()", "+elsewhere"} <= set(dict(found)["pay.py"].splitlines())


def test_neither_attributes_nor_settings_hide_a_change_from_the_reviewer(repository):  # noqa: F811
    old = commit({})
    new = commit({b"pay.py": (FILE, b"go()\n"), b"logo.png": (FILE, b"\0\1")}, old)
    (repository / ".gitattributes").write_text("* -diff\n")
    git("add", ".gitattributes")
    git("config", "diff.orderFile", "missing")

    found = dict(diffs(old, new))

    assert "+go()\n" in found["pay.py"]
    assert "Binary files" in found["logo.png"]


def test_what_git_cannot_compare_is_named_on_the_card(repository):  # noqa: F811
    old = commit({})
    new = commit({b"pay.py": (FILE, b"go()\n")}, old)
    blob = git("rev-parse", f"{new}:pay.py")
    (repository / ".git/objects" / blob[:2] / blob[2:]).unlink()

    assert diffs(old, new) == [("Files that are not shown (1)", "Changed, but git could not show it: pay.py\n")]
    assert "could not show it: everything from" in diffs("a" * 40, new)[0][1]


@pytest.mark.usefixtures("repository")
@pytest.mark.parametrize("name", ["a\xa0b\u2028c".encode(), "größe".encode("latin-1")])
def test_a_branch_with_an_unusual_name_is_asked_for_and_found_on_the_remote(command, name):  # noqa: F811
    git("update-ref", ref := b"refs/heads/" + name, new := commit({}))

    code, _, request = command.push(ref, NO_COMMIT, new)

    assert code == exits.STILL_PENDING
    assert push_process._refs_on_remote(".", [request["document"]["arguments"]["updates"][0]["ref"]]) == [new]


def test_a_notice_without_a_status_does_not_take_that_of_the_next(command):  # noqa: F811
    command.start_call()

    for following in (notice("another"), notice("another")[1:]):
        command.run("claude", "user-prompt-submit", input=IDS | {"prompt": notice(status="") + following})
        assert command.outcome() == "started"

    command.run("claude", "user-prompt-submit", input=IDS | {"prompt": notice("another", status="") + notice()})
    assert command.outcome() == "succeeded"


def test_a_failed_patch_that_quotes_the_words_of_success_is_no_success(command):  # noqa: F811
    for response, outcome in ((f"Failed to find expected lines in a:\n{PATCHED}", "started"), (PATCHED, "succeeded")):
        command.start_call()
        command.run("codex", "post-tool-use", input=IDS | {"tool_name": "apply_patch", "tool_response": response})
        assert command.outcome() == outcome


def test_an_exit_code_that_is_no_whole_number_is_no_success(command, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.setattr(codex, "TRANSCRIPT_WITHIN", 0.01)
    for exit_code, outcome in ((False, "started"), (0.5, "started"), (1e999, "started"), (0, "succeeded")):
        command.start_call()
        row = {"payload": {"item": {"id": "c", "exit_code": exit_code}}}
        (tmp_path / "transcript.jsonl").write_text(json.dumps(row))
        command.run("codex", "post-tool-use", input=BASH)
        assert command.outcome() == outcome


def test_an_event_or_a_record_that_cannot_be_read_is_explained(command):  # noqa: F811
    def error_of(agent, event):
        code, said = command.run(agent, "post-tool-use", input=event)
        assert (code, command.outcome()) == (exits.ERROR, "started")
        return said

    command.start_call().write_text("")
    assert "was damaged" in error_of("claude", BASH)
    command.start_call()
    assert command.run("claude", "post-tool-use", input=BASH | {"session_id": float("nan")}) == (0, "")
    assert "not a JSON object" in error_of("claude", b"[" * 100_000)
    assert "`tool_input`" in error_of("claude", BASH | {"tool_input": None})
    command.start_call()
    assert "`transcript_path`" in error_of("codex", BASH | {"transcript_path": "\0"})
