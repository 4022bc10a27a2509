"""`handrail-agent` in the test's own process, where many inputs can be tried, and a repository to push from."""

import io
import json
import os
import subprocess

import httpx
import pytest
from handrail_client import flows
from handrail_client.command import grants, hooks, main, push_process
from handrail_client.records import Operation

from tests.support.clients import application, ok

NO_COMMIT = "0" * 40
FILE, PROGRAM, LINK = b"100644", b"100755", b"120000"
PATCHED = "Exit code: 0\nWall time: 0 seconds\nOutput:\nSuccess. Updated the following files:\nM pay.py\n"


def notice(call="c", status="completed", summary='Background command "Deploy" completed (exit code 0)'):
    """What Claude Code tells the model of a background task."""
    ending = f"<status>{status}</status>\n" if status else ""
    return (
        f"<task-notification>\n<task-id>b1</task-id>\n<tool-use-id>{call}</tool-use-id>\n"
        f"<output-file>b1.output</output-file>\n{ending}<summary>{summary}</summary>\n</task-notification>\n"
    )


class Command:
    def __init__(self, agent, admin, monkeypatch, capsys):
        self._agent, self._admin, self._monkeypatch, self._capsys = agent, admin, monkeypatch, capsys
        self._tasks, self.call = 0, None

    def run(self, *arguments, input):
        """Return the exit code, and what was said to the user. An error that it does not explain is raised."""
        data = input if isinstance(input, bytes) else json.dumps(input).encode()
        self._monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
        return main(arguments), self._capsys.readouterr().err

    def new_task(self):
        self._tasks += 1
        return f"T-{self._tasks}"

    def push(self, ref, old, new):
        """Ask to push, and do not wait. Return the exit code, what was said, and the request if one was made."""
        line, task = b" ".join([b"HEAD", new.encode(), ref, old.encode()]) + b"\n", self.new_task()
        code, said = self.run("git", "pre-push", "--task", task, "--timeout", "0", "origin", ".", input=line)
        found = self._admin.get("/handoffs", task=task).json().get("items")
        return code, said, found[0] if found else None

    def start_call(self):
        """Leave what the PreToolUse hook leaves when it lets the call `c` of the session `s` run."""
        file = hooks.grant_file({"session_id": "s", "tool_use_id": "c"})
        file.parent.mkdir(parents=True, exist_ok=True)
        if self.call is None or self.outcome() != "started":
            self.call = self._admin.approve(self._agent.act(task_ref=self.new_task()))
            ok(self._agent.start(self.call))
        grants.keep(file, Operation(self.call["id"], granted=True, attempt=1, arguments=None, result=None))
        return file

    def operation(self):
        return self._agent.reread(self.call)["operation"]

    def outcome(self):
        return self.operation()["state"]


@pytest.fixture
def command(agent, admin, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(flows, "_options", lambda url: {"transport": httpx.WSGITransport(application)})
    monkeypatch.setattr(push_process, "calling_git", lambda: None)
    monkeypatch.setenv("HANDRAIL_URL", "http://localhost")
    monkeypatch.setenv("HANDRAIL_KEY", agent.key)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.chdir(tmp_path)
    return Command(agent, admin, monkeypatch, capsys)


def git(*arguments, input=b""):
    return subprocess.run(["git", *arguments], input=input, capture_output=True, check=True).stdout.decode().strip()


def commit(files, parent=None, message=b"Change"):
    """Make a commit that has exactly these files, each a name with its mode and content. Return its hash."""

    def data(content):
        return b"data %d\n%s\n" % (len(content), content)

    script = b"commit refs/heads/main\nmark :1\ncommitter coder <coder@example.com> 0 +0000\n" + data(message)
    script += b"from %s\ndeleteall\n" % parent.encode() if parent else b""
    for name, (mode, content) in files.items():
        script += b'M %s inline "%s"\n' % (mode, b"".join(b"\\%03o" % byte for byte in name)) + data(content)
    return git("fast-import", "--quiet", "--force", input=script + b"get-mark :1\n")


@pytest.fixture
def repository(tmp_path, monkeypatch):
    """An empty repository in the current folder, with none of this machine's settings."""
    for name in [name for name in os.environ if name.startswith("GIT")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.chdir(tmp_path)
    git("init", "-q", "-b", "main")
    return tmp_path
