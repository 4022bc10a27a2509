"""Where a call is made, and which of the files there may be shown on a card."""

import subprocess
from contextlib import suppress
from pathlib import Path

from handrail_client.records import Json

GIT_WITHIN = 5


def folder_and_branch(folder: Path) -> Json:
    """An action's `state`. It is part of the request, so an approval is of no use in another folder or branch."""
    branch = _git(folder, "symbolic-ref", "--short", "--quiet", "HEAD")
    return {"folder": str(folder), **({"branch": branch} if branch else {})}


def may_be_shown(file: Path, project: Path) -> bool:
    """Whether a card may quote this file.

    The server's scan does not recognise a bare password, so the places where those are usually kept are left out.
    """
    target = file.resolve()
    if not target.is_relative_to(project.resolve()) or ".git" in target.relative_to(project.resolve()).parts:
        return False
    if any(name.startswith(".env") or name.endswith(".env") for name in (file.name, target.name)):
        return False
    return not _git(target.parent, "check-ignore", "--", target.name)


def _git(folder: Path, *arguments: str) -> str:
    """Git's answer. It is empty outside a repository, and where git is not installed."""
    with suppress(FileNotFoundError, NotADirectoryError):
        done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, timeout=GIT_WITHIN)
        return done.stdout.decode(errors="replace").strip()
    return ""
