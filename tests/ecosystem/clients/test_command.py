import json
from argparse import Namespace

import pytest
from handrail_client.command.exits import Unusable
from handrail_client.command.task_file import task_of

from tests.ecosystem.clients.command_support import asked, ended
from tests.ecosystem.clients.python_support import allow_actions

NOTE = "# Handoff\n\n## Completed\n- Größe geprüft\n\n## Next steps\n- Ship it\n\n## Weather\nDamp\n"


def test_a_note_is_saved_however_it_was_encoded_and_reaches_the_briefing(shell, agent):
    (shell.folder / "src").mkdir()
    assert shell.agent("init", "org/repo#7", cwd=shell.folder / "src").returncode == 0
    (shell.folder / "HANDOFF.md").write_bytes(NOTE.replace("\n", "\r\n").encode("utf-16"))

    saved = shell.agent("note", cwd=shell.folder / "src")
    assert "Saved on org/repo#7" in saved.stdout
    assert 'questions: "Weather"' in saved.stderr
    assert "Saved on SUP-2" in shell.agent("note", "-", input=f"\ufeff{NOTE}", HANDRAIL_TASK="SUP-2").stdout

    assert [note["document"]["completed"] for note in agent.items("/handoffs")] == [["Größe geprüft"]] * 2
    assert "Größe geprüft" in shell.agent("briefing", PYTHONIOENCODING="ascii").stdout
    assert (
        json.loads(shell.agent("briefing", "--json", "--task", "SUP-2").stdout).keys() == agent.briefing("SUP-2").keys()
    )


@pytest.fixture
def named(tmp_path, monkeypatch):
    monkeypatch.delenv("HANDRAIL_TASK", raising=False)
    return lambda folder=tmp_path: task_of(Namespace(task=""), folder)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("line", ["task = Süd 7", 'Task: "Süd 7"  # ours', "task_ref='Süd 7'"])
def test_the_task_file_reads_as_people_save_it(named, tmp_path, line, encoding):
    (tmp_path / ".handrail").write_bytes(f"# Ours\r\n\r\n{line}\r\n".encode(encoding))

    assert named() == "Süd 7"


def test_the_task_file_is_no_link_and_is_not_sought_above_the_repository(named, tmp_path):
    (tmp_path / ".handrail").write_text("task = SUP-1")
    (tmp_path / "clone/.git").mkdir(parents=True)
    assert named(tmp_path / "clone") == ""

    (tmp_path / "clone/.handrail").symlink_to(tmp_path / ".handrail")
    with pytest.raises(Unusable, match="is a link"):
        named(tmp_path / "clone")


def test_a_repository_cannot_send_the_key_elsewhere(shell, faulty):
    (shell.folder / ".handrail").write_text(f"task = SUP-1\nurl = {faulty.url}\n")

    done = shell.agent("briefing")

    assert (done.returncode, faulty.seen) == (90, [])
    assert "line 2: this file holds only `task = REF`" in done.stderr


def test_a_command_runs_once_it_is_approved_as_edited_and_only_once(shell, reviewer):
    command = ("handrail-agent", "run", "--once", "deploy:1", "--", "echo", "--all", "$HOME; x")
    process = shell.start(*command)
    action = asked(reviewer, process)
    assert action["document"]["arguments"] == {"command": ["echo", "--all", "$HOME; x"]}

    reviewer.approve(action, edit={"arguments": {"command": ["echo", "staging", "$HOME; x"]}})

    done, again = ended(process), shell.run(*command)
    assert (done.returncode, done.stdout, again.returncode, again.stdout) == (0, "staging $HOME; x\n", 0, "")
    assert action["url"] in done.stderr
    assert reviewer.reread(action)["operation"]["result"] == {"exit_code": 0}


def test_a_command_that_is_not_approved_does_not_run(shell, reviewer, nowhere):
    def run(*options, **variables):
        return shell.agent("run", *options, "--", "touch", "ran", **variables)

    assert run("--timeout", "0").returncode == 95
    reviewer.reject(reviewer.cards()[0], "Not on a Friday\x1b[2J")
    rejected = run()

    assert (rejected.returncode, "Not on a Friday" in rejected.stderr, "\x1b" in rejected.stderr) == (92, True, False)
    assert run("--retry-for", "0", HANDRAIL_URL=nowhere).returncode == 97
    assert run(HANDRAIL_KEY="").returncode == 90
    assert not (shell.folder / "ran").exists()


def test_a_failed_command_is_in_doubt_unless_it_surely_did_nothing(shell, admin):
    allow_actions(admin)

    def run(*options):
        return shell.agent("run", "--once", "deploy:1", *options, "--", "./deploy").returncode

    assert run() == 127
    (shell.folder / "deploy").write_text("#!/bin/sh\nexit 3\n")
    (shell.folder / "deploy").chmod(0o755)

    assert [run("--harmless-exit", "3"), run(), run()] == [3, 3, 96]
    assert [card["kind"] for card in admin.cards()] == ["operation"]


def test_stopping_the_wrapper_stops_the_command(shell, admin):
    allow_actions(admin)
    process = shell.start("handrail-agent", "run", "sh", "-c", "echo begun; exec sleep 60")
    assert process.stdout.readline() == "begun\n"

    process.terminate()

    assert ended(process).returncode == 143
