"""`.handrail` names a repository's task. It comes with a clone, so it is trusted with nothing else."""

import json
import os
import re
from argparse import Namespace
from pathlib import Path

from handrail_client.clients import Handrail
from handrail_client.command.exits import Unusable, say

NAME = ".handrail"
MAX_BYTES = 10_000


def connect(options: Namespace) -> Handrail:
    return Handrail(agent=options.agent, retry_for=options.retry_for)


def task_of(options: Namespace, start: Path | None = None) -> str:
    if given := options.task.strip() or os.environ.get("HANDRAIL_TASK", "").strip():
        return given
    here = (start or Path.cwd()).absolute()
    for folder in (here, *here.parents):
        if os.path.lexists(folder / NAME) and not (folder / NAME).is_dir():
            return _read(folder / NAME)
        if (folder / ".git").exists():
            break
    return ""


def top() -> Path:
    """The top of the repository, or else the current folder."""
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)


def init(options: Namespace) -> None:
    task, file = options.task.strip(), top() / NAME
    if not task or not task.isprintable():
        raise Unusable("A task's ref is one line of text, such as SUP-14.")
    _refuse_link(file)
    file.write_text(f'task = "{task}"\n' if task[0] in "\"'" or "#" in task else f"task = {task}\n", encoding="utf-8")
    say(f"{file} names the task {task}.")


def decoded(data: bytes, name: object) -> str:
    """Decode UTF-8, UTF-16 or UTF-32, with or without a byte order mark, as `json.loads` does for bytes."""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise Unusable(f"{name} is neither UTF-8 nor UTF-16. Save it as UTF-8.") from None


def _refuse_link(file: Path) -> None:
    if file.is_symlink():
        raise Unusable(f"{file} is a link, which could lead to any file on this machine. Make it a plain file.")


def _read(file: Path) -> str:
    _refuse_link(file)
    if file.stat().st_size > MAX_BYTES:
        raise Unusable(f"{file} is too long. It holds one line, such as `task = SUP-14`.")
    tasks = set()
    for number, line in enumerate(decoded(file.read_bytes(), file).splitlines(), 1):
        if not (line := line.strip()) or line.startswith("#"):
            continue
        found = re.fullmatch(r"""task(?:_ref)?\s*[=:]\s*(?:"(.+)"|'(.+)'|([^"'\s].*?))(?:\s+#.*)?""", line, re.I)
        if not found:
            # The line is not repeated, because it may hold a key.
            raise Unusable(
                f"{file}, line {number}: this file holds only `task = REF`. "
                "The address and the key come from HANDRAIL_URL and HANDRAIL_KEY, never from a repository."
            )
        tasks.add(found[1] or found[2] or found[3])
    if len(tasks) > 1:
        raise Unusable(f"{file} names more than one task. Keep one.")
    return tasks.pop() if tasks else ""
