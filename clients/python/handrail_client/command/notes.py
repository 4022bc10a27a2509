"""Saving where we left off, and picking it up."""

import json
import sys
from argparse import Namespace
from pathlib import Path

from handrail_client.command.exits import Unusable, say
from handrail_client.command.task_file import connect, task_of, top


def note(options: Namespace) -> None:
    data = sys.stdin.buffer.read() if options.file == "-" else _file(options.file).read_bytes()
    saved = connect(options).note_markdown(task_of(options), data)
    for flag in saved.flags:
        say(flag["message"])
    if saved.kept_as_text:
        # A heading may come from anywhere, and JSON's quoting keeps control characters away from the terminal.
        names = ", ".join(json.dumps(name, ensure_ascii=not name.isprintable()) for name in saved.kept_as_text)
        say(f"Kept only as text, and not read as steps, constraints, decisions or questions: {names}")
    print(f"Saved on {saved.task_ref}: {saved.url}")


def briefing(options: Namespace) -> None:
    client, task = connect(options), task_of(options)
    if options.json:
        print(json.dumps(client.briefing_data(task, max_chars=options.max_chars), indent=2, ensure_ascii=False))
    else:
        print(client.briefing(task, max_chars=options.max_chars).rstrip("\n"))


def _file(name: str | None) -> Path:
    if name:
        return Path(name)
    for file in (Path("HANDOFF.md"), top() / "HANDOFF.md"):
        if file.is_symlink():
            raise Unusable(f"{file} is a link, which could lead to any file. To send it, name it.")
        if file.exists():
            return file
    raise Unusable("There is no HANDOFF.md here or at the top of the repository. Write one, or name another file.")
