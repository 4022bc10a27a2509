"""A git pre-push hook whose card lists the commits and shows their changes."""

import os
import re
import subprocess
import sys
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from handrail_client import acting, handing
from handrail_client.clients import Handrail
from handrail_client.command import exits
from handrail_client.command.approval import say_why_it_waits
from handrail_client.command.evidence import push_diffs
from handrail_client.command.exits import Unusable, say
from handrail_client.command.program import invocation
from handrail_client.command.task_file import connect, task_of
from handrail_client.comments import with_comments
from handrail_client.connection import countdown
from handrail_client.edits import restored
from handrail_client.errors import Paused, StillPending, Unreachable
from handrail_client.flows import drive
from handrail_client.records import Handoff, Json

MAX_LISTED = 100
# Git holds its connection open while the hook waits, and a remote closes an idle one after a few minutes.
CONNECTION_LASTS = 240
MARK = "# Written by `handrail-agent git install`."


def install(options: Namespace) -> None:
    hook = Path(_git("rev-parse", "--git-path", "hooks/pre-push").strip())
    line = f'{invocation()} git pre-push -- "$@"'
    if hook.is_symlink() or (hook.exists() and not _is_ours(hook.read_text(errors="replace"))):
        raise Unusable(f"{hook} exists, and was left alone. Add this line, and give it git's input:\n{line} || exit")
    hook.parent.mkdir(parents=True, exist_ok=True)
    hook.write_bytes(f"#!/bin/sh\n{MARK}\nexec {line}\n".encode())
    hook.chmod(0o755)
    say(f"Pushes now wait for approval. To undo that, delete {hook}.")


def pre_push(options: Namespace) -> int:
    try:
        from handrail_client.command import push_process
    except ImportError as error:
        raise Unusable(f"Install handrail-client again with pip, to get its dependencies: {error}") from None
    git = push_process.calling_git()
    # A ref's name can hold characters that Python takes for spaces and line ends, and git does not.
    lines = sys.stdin.buffer.read().decode(errors="replace").split("\n")
    if not (updates := [_update(line, options.remote) for line in lines if line.strip()]):
        return 0
    client, remote = connect(options), _without_password(options.remote)
    asked = {"remote": remote, "url": _without_password(options.url), "updates": updates}
    told = "; ".join(_in_words(update) for update in updates[:5]) + ("; and more" if updates[5:] else "")
    action = {"tool": "git_push", "arguments": asked, "summary": f"Push to {remote}: {told}"}
    document = handing.document_of(client, task_of(options), "", {"kind": "action", **action})
    ranges = [(each["ref"], _base(each, options.remote), each["to"]) for each in updates if each["to"]]
    if diffs := push_diffs.artifacts_of([(ref, old, new) for ref, old, new in ranges if old]):
        document["artifacts"] = diffs
    handoff = push_process.approval_left_over(client, document) or client.submit(document)
    patience, operation = _patience(options), None
    left = countdown(patience)
    while operation is None:
        if why := _wait(client, handoff, patience, left, lambda: not git or push_process.is_connected(git)):
            say(f"{why}, so nothing was pushed. Push again: the same push uses the same card, or its approval.")
            return exits.STILL_PENDING
        try:
            operation = client.start(handoff)
        except Paused:
            handoff = client.get_handoff(handoff)
    if not operation.granted:
        raise Unusable("This approval has been used by another push. Push again to ask for a new one.")
    if not isinstance(operation.arguments, dict) or restored(asked, operation.arguments) != asked:
        drive(acting.give_up(client, operation, "A hook cannot change a push, so the edited one was not made."))
        say(f"A reviewer approved another push than this one, so nothing was pushed: {operation.arguments}")
        return exits.REJECTED
    if git:
        push_process.check_afterwards(options, git, operation, document)
    return 0


def confirm_push(options: Namespace) -> None:
    from handrail_client.command import push_process

    push_process.confirm(options)


def _patience(options: Namespace) -> float:
    if options.timeout is not None:
        return float(options.timeout)
    # Over HTTP each step is a request of its own, and a folder on this machine never hangs up.
    stays_connected = re.match(r"(?!(https?|file)://)[^/]{2,}:", options.url)
    return CONNECTION_LASTS if stays_connected else float("inf")


def _wait(
    client: Handrail, handoff: Handoff, seconds: float, left: Callable[[], float], can_push: Callable[[], bool]
) -> str | None:
    """Wait for the approval. If it cannot be used now, return the reason, and leave it for the next push."""
    if handoff.waits:
        say_why_it_waits(handoff)
    while handoff.waits and can_push():
        try:
            handoff = client.wait_for(handoff, timeout=min(left(), 1))
        except (StillPending, Unreachable) as error:
            if not left():
                if isinstance(error, Unreachable):
                    raise
                if isinstance(error, Paused):
                    return f"It is still paused after {seconds:g} seconds ({error.reason})"
                return f"Nobody decided within {seconds:g} seconds"
    if not can_push():
        return "Git's connection to the remote has closed"
    if not acting.was_started(handoff):
        handing.standing(handoff)
    if handoff.comments:
        say(with_comments("Approved.", handoff.comments))
    return None


def _is_ours(script: str) -> bool:
    return script.splitlines()[1:2] == [MARK] and len(script.splitlines()) == 3


def _update(line: str, remote: str) -> Json:
    # The first field is whatever the user typed, and can hold spaces.
    found = re.fullmatch(r".+ ([0-9a-f]{40,64}) (\S+) ([0-9a-f]{40,64})", line.strip(), re.ASCII)
    if not found:
        raise Unusable("This is not the input that git gives a pre-push hook.")
    new, ref, old = (part if part.strip("0") else None for part in found.groups())
    update: Json = {"ref": ref, "change": "update", "from": old, "to": new}
    if new is None:
        return update | {"change": "delete"}
    if old is None or not _is_known(old):
        # What the remote is not known to have. With an unknown tip, git allows only a forced push.
        update |= _commits("commits", new, "--not", f"--remotes={remote}")
        if old is None:
            return update | {"change": "create"}
        return update | {"change": "force", "discards": ["Commits that have not been fetched, so cannot be listed"]}
    update |= _commits("commits", new, f"^{old}")
    if (lost := _commits("discards", old, f"^{new}"))["discards"] or str(ref).startswith("refs/tags/"):
        update |= {"change": "force", **lost}
    return update


def _base(update: Json, remote: str) -> str:
    """What the remote is known to have of this ref, to compare the push with. It is empty if nothing is new."""
    if update["from"] and _is_known(update["from"]):
        return str(update["from"])
    if not update["commits"]:
        return ""
    commits = _git("rev-list", "--boundary", update["to"], "--not", f"--remotes={remote}", "--").split()
    if known := [commit[1:] for commit in commits if commit.startswith("-")]:
        return _git("merge-base", "--independent", *known[:MAX_LISTED]).split()[0]
    return _git("hash-object", "-t", "tree", os.devnull).strip()  # the empty tree


def _commits(name: str, *revisions: str) -> Json:
    options = ("--no-show-signature", "--encoding=UTF-8", "--format=%h %<(200,trunc)%s%x00%an", f"-{MAX_LISTED}")
    found = (line.partition("\0") for line in _git("log", *options, *revisions, "--").split("\n") if line)
    listed = [f"{subject.rstrip()} ({author})" for subject, _, author in found]
    more = int(_git("rev-list", "--count", *revisions, "--")) - MAX_LISTED if len(listed) == MAX_LISTED else 0
    return {name: listed, **({f"{name}_not_listed": more} if more else {})}


def _in_words(update: Json) -> str:
    name = update["ref"].removeprefix("refs/heads/").replace("refs/tags/", "tag ", 1)
    if update["change"] == "delete":
        return f"delete {name}"
    count = len(update["commits"]) + update.get("commits_not_listed", 0)
    commits = f"{count} new commit{'' if count == 1 else 's'}"
    verb = {"create": "create", "update": "update", "force": "FORCE-PUSH"}[update["change"]]
    return f"{verb} {name} with {commits}"


def _without_password(url: str) -> str:
    return re.sub(r"^(\w[\w+.-]*://)[^/]*@", r"\1", url)


def _is_known(commit: str) -> bool:
    return subprocess.run(["git", "cat-file", "-e", commit], capture_output=True).returncode == 0


def _git(*arguments: str) -> str:
    # A replacement object would show the reviewer another commit than the one that is pushed.
    done = subprocess.run(["git", "--no-replace-objects", *arguments], capture_output=True)
    if done.returncode:
        raise Unusable(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout.decode(errors="replace")
