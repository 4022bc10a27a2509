"""The diffs and the conversation that the hooks add to a request."""

import json
import os
import subprocess

import pytest
from handrail_client.command.evidence import file_changes, transcripts
from handrail_client.command.rules.paths import Folders

from tests.ecosystem.clients.test_command_claude import GATE, event


@pytest.fixture
def changes(tmp_path):
    project = tmp_path / "project"
    subprocess.run(["git", "init", "-q", project], check=True)
    (project / ".gitignore").write_text("local/\n")

    def of(tool, files=(), **given):
        for name, data in dict(files).items():
            (project / name).parent.mkdir(exist_ok=True)
            (project / name).write_bytes(data)
        found = file_changes.artifacts_of(tool, given, Folders(project, project, project))
        return {each["path"]: each["content"] for each in found}

    return of


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_edit_has_the_same_diff_however_its_file_was_saved(changes, encoding, line_end):
    text = f"größe{line_end}a\fb{line_end}old{line_end}".encode(encoding)

    found = changes("Edit", {"a.txt": text}, file_path="a.txt", old_string="old", new_string="new")

    assert found == {"a.txt": "--- a/a.txt\n+++ b/a.txt\n@@ -1,3 +1,3 @@\n größe\n a\fb\n-old\n+new\n"}


@pytest.mark.parametrize("name", [".env", ".env.local", "prod.env", "local/keys.ini", "../outside", ".git/x", "link"])
def test_a_file_that_may_hold_passwords_is_never_quoted(changes, tmp_path, name):
    (tmp_path / "project/link").symlink_to(tmp_path / "outside")
    files = {name: b"PASSWORD=hunter2\nDEBUG=1\n"}

    assert changes("Edit", files, file_path=name, old_string="DEBUG=1", new_string="DEBUG=0") == {}
    assert changes("Write", files, file_path=name, content="DEBUG=0\n") == {}


@pytest.mark.parametrize("data", [b"a\na\n", b"b\n", b"\xff\xd8a", b"text\0a", b"a" + b"-" * 1_000_000], ids=len)
def test_there_is_no_diff_if_the_outcome_is_not_known(changes, data):
    assert changes("Edit", {"file": data}, file_path="file", old_string="a", new_string="c") == {}


def test_a_pipe_is_not_read(changes, tmp_path):
    os.mkfifo(tmp_path / "project/pipe")

    assert changes("Write", file_path="pipe", content="a") == {}


def test_a_patch_gives_a_diff_for_every_file_or_for_none(changes):
    files = {"a.py": b"def f():\n    pass\ndef g():\n    pass\n", "gone": b"x\n"}
    patch = (
        "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n@@ def g():\n-    pass\n+    return 1\n"
        "*** Delete File: gone\n*** Add File: new\n+y\n*** End Patch"
    )

    assert changes("apply_patch", files, command=patch) == {
        "b.py": "--- a/a.py\n+++ b/b.py\n@@ -1,4 +1,4 @@\n def f():\n     pass\n def g():\n-    pass\n+    return 1\n",
        "gone": "--- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n",
        "new": "--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+y\n",
    }
    assert changes("apply_patch", command=patch.replace("-    pass", "-    other")) == {}


def test_a_transcript_gives_what_was_said_without_notices_or_reasoning(tmp_path):
    said = [{"type": "thinking", "thinking": "Hidden"}, {"type": "text", "text": "I will look."}]
    rows = [
        {"type": "user", "message": {"content": "Fix the retry"}},
        {"type": "user", "isMeta": True, "message": {"content": "The text of a skill"}},
        {"type": "user", "message": {"content": "<task-notification>Done</task-notification>"}},
        {
            "type": "assistant",
            "message": {"content": [*said, {"type": "tool_use", "id": "1", "name": "Edit", "input": {}}]},
        },
    ]
    (tmp_path / "t.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows) + '{"type": "us')

    found = transcripts.of_claude_code({"transcript_path": str(tmp_path / "t.jsonl"), "tool_use_id": "1"})

    assert [(turn["role"], turn["text"]) for turn in found] == [
        ("user", "Fix the retry"),
        ("assistant", "I will look."),
    ]


def test_a_transcript_or_a_diff_that_cannot_be_sent_does_not_stop_the_request(shell, reviewer):
    (shell.folder / "t.jsonl").write_text('{"type": "user", "message": 7, "id": "toolu_1"}\n')
    write = {"file_path": str(shell.folder / "large.txt"), "content": "A line\n" * 150_000}
    call = event(tool_name="Write", tool_input=write, cwd=str(shell.folder), transcript_path="t.jsonl")

    shell.agent(*GATE, "--timeout", "0", input=call)

    [action] = reviewer.items("/handoffs")
    assert (action["status"], action["document"].get("artifacts", [])) == ("pending", [])
    assert action["document"]["state"] == {"folder": str(shell.folder), "branch": "main"}
