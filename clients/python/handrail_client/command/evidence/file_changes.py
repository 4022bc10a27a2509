"""What a coding agent's call would change, as artifacts: a diff for each file, or a plan."""

import os
import re
from collections.abc import Iterator
from difflib import unified_diff
from pathlib import Path

from handrail_client.command.evidence import codex_patches
from handrail_client.command.evidence.workspace import may_be_shown
from handrail_client.command.exits import Unusable
from handrail_client.command.rules.paths import Folders
from handrail_client.command.task_file import decoded
from handrail_client.records import Json

LARGEST_FILE = 1_000_000
# A file's name and text before and after. A text is None where the file does not exist.
Change = tuple[str, str | None, str, str | None]


def artifacts_of(tool: str, given: Json, folders: Folders) -> list[Json]:
    """There are none if any part of the change cannot be worked out, since a part would pass for the whole."""
    if tool == "ExitPlanMode" and isinstance(plan := given.get("plan"), str) and plan.strip():
        return [{"path": "plan.md", "type": "markdown", "content": plan}]
    try:
        artifacts = [_artifact(change, folders) for change in _changes(tool, given, folders)]
    except (OSError, LookupError, AttributeError, TypeError, ValueError, Unusable):
        return []
    return [artifact for artifact in artifacts if artifact["content"]]


def _changes(tool: str, given: Json, folders: Folders) -> Iterator[Change]:
    if tool == "Write":
        yield given["file_path"], _read(given["file_path"], folders), given["file_path"], given["content"]
    elif tool in ("Edit", "MultiEdit"):
        path = given["file_path"]
        # Claude Code matches the old text whatever the file's line ends are, and keeps those.
        before = after = (text := _read(path, folders)) and text.replace("\r\n", "\n")
        for edit in given["edits"] if tool == "MultiEdit" else [given]:
            after = _edited(after or "", edit)
        yield path, before, path, after
    elif tool == "apply_patch":
        for patch in codex_patches.read(given["command"]):
            before = (text := _read(patch.path, folders)) and text.replace("\r\n", "\n")
            yield patch.path, before, patch.moved_to or patch.path, patch.applied_to(before)


def _edited(text: str, edit: Json) -> str:
    old, new = edit["old_string"], edit["new_string"]
    if text.count(old) != 1 and not (old and old in text and edit.get("replace_all")):
        raise ValueError("The old text is missing, or is there more than once.")
    # Claude Code removes the line's end too when its text is replaced with nothing.
    return text.replace(f"{old}\n" if not new and not old.endswith("\n") and f"{old}\n" in text else old, new)


def _read(path: str, folders: Folders) -> str | None:
    file = _located(path, folders)
    if not os.path.lexists(file):
        return None
    if not (file.is_file() and file.stat().st_size <= LARGEST_FILE and may_be_shown(file, folders.project)):
        raise ValueError("This file is not shown on cards.")
    if "\0" in (text := decoded(file.read_bytes(), file)):
        raise ValueError("This file is not text.")
    return text


def _located(path: str, folders: Folders) -> Path:
    return folders.current / os.path.expanduser(path)  # noqa: PTH111


def name_of(path: str, folders: Folders) -> str:
    """The file that a path leads to, from the top of the project if it is inside."""
    file, project = _located(path, folders).resolve(), folders.project.resolve()
    return (file.relative_to(project) if file.is_relative_to(project) else file).as_posix()


def _artifact(change: Change, folders: Folders) -> Json:
    old_path, before, new_path, after = change
    old_name, new_name = name_of(old_path, folders), name_of(new_path, folders)
    if not (old_name + new_name).isprintable():
        raise ValueError("A diff's header cannot hold this name.")
    headers = ("/dev/null" if before is None else f"a/{old_name}", "/dev/null" if after is None else f"b/{new_name}")
    lines = list(unified_diff(_lines(before), _lines(after), *headers))
    if not lines and (old_name != new_name or before != after):  # A rename, or an empty file that comes or goes.
        lines = [f"--- {headers[0]}\n", f"+++ {headers[1]}\n"]
    content = "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
    return {"path": new_name, "type": "diff", "content": content}


def _lines(text: str | None) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text or "")
