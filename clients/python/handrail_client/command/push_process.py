"""The `git push` that called the hook: whether it can still push, and what came of it.

Git calls the hook after it has connected, and tells it nothing afterwards.
"""

import json
import os
import shlex
import subprocess
import sys
import time
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

import psutil

from handrail_client.acting import was_started
from handrail_client.clients import Handrail
from handrail_client.command import grants
from handrail_client.command.program import invocation
from handrail_client.command.task_file import connect
from handrail_client.errors import Refused
from handrail_client.records import Handoff, Json, Operation

ASK_REMOTE_WITHIN = 30


def calling_git() -> psutil.Process | None:
    """The nearest git above this process. A hook manager's shells can come between."""
    for process in psutil.Process().parents():
        with suppress(psutil.Error):
            if Path(process.name()).stem in ("git", "git-push"):
                return process
    return None


def is_connected(git: psutil.Process) -> bool:
    """When the remote hangs up, git's `ssh` ends, and stays a zombie because git is waiting for the hook."""
    try:
        return not any(map(_has_ended, [git, *git.children()]))
    except psutil.NoSuchProcess:
        return False


def approval_left_over(client: Handrail, document: Json) -> Handoff | None:
    """The approval of this same push, if git was let through and pushed nothing, as in a dry run.

    The server would take the repeat for a new request, since the first was started.
    """
    with suppress(FileNotFoundError, ValueError, Refused):
        handoff_id, pid, created = json.loads(_last_attempt(client, document).read_text())
        with suppress(psutil.Error):
            if (check := psutil.Process(pid)).create_time() == created:
                _wait_for(check, ASK_REMOTE_WITHIN + 5)
        handoff = client.get_handoff(handoff_id)
        if handoff.status == "approved" and not was_started(handoff):
            return handoff
    return None


def check_afterwards(options: Namespace, git: psutil.Process, operation: Operation, document: Json) -> None:
    """Start `confirm`, which outlives git. It has no terminal, and holds none of git's pipes open."""
    updates, file = document["arguments"]["updates"], _last_attempt(connect(options), document)
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    push = {"git": git.pid, "remote": options.remote, "url": options.url, "updates": updates, "file": str(file)}
    push["tracked"] = [_tracked(options.remote, update["ref"]) for update in updates]
    check = psutil.Popen(
        [*shlex.split(invocation()), "git", "confirm-push", "--agent", options.agent],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    file.write_text(json.dumps([operation.handoff_id, check.pid, check.create_time()]))
    with check.stdin:
        check.stdin.write(json.dumps({**push, "operation": vars(operation)}).encode())


def confirm(options: Namespace) -> None:
    """Report what the remote has once git has ended. If that settles nothing, a person is asked."""
    push = json.load(sys.stdin)
    updates, operation = push["updates"], Operation(**push["operation"])
    with suppress(psutil.NoSuchProcess):
        _wait_for(psutil.Process(push["git"]))
    found = _refs_by_tracking(push) or _refs_on_remote(push["url"], [update["ref"] for update in updates])
    if found == [update["to"] for update in updates]:
        Path(push["file"]).unlink(missing_ok=True)
        connect(options).report(operation, "The remote has what was pushed.")
    # A ref such as Gerrit's `refs/for/main` is never listed, so its absence shows nothing.
    elif found == [each["from"] for each in updates if each["ref"].startswith(("refs/heads/", "refs/tags/"))]:
        connect(options).report(operation, "Git ended, and the remote is unchanged.", happened=False)


def _refs_by_tracking(push: Json) -> list[str | None] | None:
    """Git moves a remote-tracking branch when the remote accepts a push, which spares us a second sign-in."""
    updates = push["updates"]
    now = [_tracked(push["remote"], update["ref"]) for update in updates]
    moved = all(before != after for before, after in zip(push["tracked"], now, strict=True))
    return now if moved and now == [update["to"] for update in updates] else None


def _tracked(remote: str, ref: str) -> str | None:
    name = f"refs/remotes/{remote}/{ref.removeprefix('refs/heads/')}"
    found = subprocess.run(["git", "rev-parse", "--verify", "--quiet", name], capture_output=True, text=True)
    return found.stdout.strip() or None


def _refs_on_remote(url: str, refs: list[str]) -> list[str | None] | None:
    no_prompts = {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "", "SSH_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never"}
    # A name that was not UTF-8 has lost those bytes, so it can only be looked for among all the refs.
    wanted = [] if any("\ufffd" in ref for ref in refs) else refs
    try:
        listed = subprocess.check_output(
            ["git", "ls-remote", "--", url, *wanted], env=os.environ | no_prompts, timeout=ASK_REMOTE_WITHIN
        )
    except subprocess.SubprocessError:
        return None
    lines = (line.decode(errors="replace").partition("\t") for line in listed.splitlines())
    hashes = {ref: commit for commit, _, ref in lines}
    return [hashes.get(ref) for ref in refs]


def _last_attempt(client: Handrail, document: Json) -> Path:
    return grants.state_file(client.url, document)


def _has_ended(process: psutil.Process) -> bool:
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def _wait_for(process: psutil.Process, seconds: float = float("inf")) -> None:
    # Not `process.wait`, which goes on waiting for a zombie until its parent collects it.
    deadline = time.monotonic() + seconds
    while not _has_ended(process) and time.monotonic() < deadline:
        time.sleep(0.05)
