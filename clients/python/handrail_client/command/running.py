"""A command that runs only once it is approved."""

import shlex
import signal
import subprocess
from argparse import Namespace
from pathlib import Path
from typing import Any

from handrail_client.acting import give_up
from handrail_client.command.approval import approved_and_started
from handrail_client.command.evidence.workspace import folder_and_branch
from handrail_client.command.exits import Unusable, say
from handrail_client.command.task_file import connect
from handrail_client.edits import restored
from handrail_client.flows import drive


def run(options: Namespace) -> int:
    command = options.command[1:] if options.command[:1] == ["--"] else options.command
    if not command:
        raise Unusable("Say what to run, as in `handrail-agent run -- make deploy`.")
    client = connect(options)
    # Under an operation key it is the same deed from any checkout, so the folder is not part of the request.
    asked = {"command": command} if options.once else {"command": command, "directory": str(Path.cwd())}
    action = {"tool": options.tool, "arguments": asked, "operation_key": options.once}
    action["state"] = folder_and_branch(Path.cwd())
    operation = approved_and_started(client, options, {**action, "summary": options.summary or shlex.join(command)})
    if not operation.granted:
        say("This was done before, and was not run again.")
        return 0
    try:
        approved, directory = _understood(asked, operation.arguments)
        if approved != command or directory != asked.get("directory"):
            say(f"A reviewer changed it to: {shlex.join(approved)}" + (f" (in {directory})" if directory else ""))
        code = _run(approved, directory)
    except (OSError, TypeError, ValueError) as error:
        drive(give_up(client, operation, f"It could not be started: {error}"))
        say(f"The command could not be started: {error}")
        return 127 if isinstance(error, FileNotFoundError) else 126
    if code == 0 or code in options.harmless_exit:
        client.report(operation, {"exit_code": code}, happened=code == 0)
    else:
        say(f"The command ended with {code}, and may have done part of its work. A person will be asked.")
    return code


def _understood(asked: dict[str, Any], approved: Any) -> tuple[list[str], str | None]:
    arguments = restored(asked, approved)
    command, directory = arguments.pop("command", None), arguments.pop("directory", None)
    words = isinstance(command, list) and all(type(word) in (str, int) for word in command)
    if arguments or not (words and command):
        raise ValueError("the approved arguments must be `command`, a list of words, and at most a `directory`")
    return [str(word) for word in command], directory


def _run(command: list[str], directory: str | None) -> int:
    """Outlive the command, so that its end can be reported. A terminal sends Ctrl-C to both of us."""
    process, stopping = None, False

    def stop(*_: object) -> None:
        nonlocal stopping
        stopping = True
        if process:
            process.terminate()

    # A handler rather than SIG_IGN, which the command would inherit.
    interrupt, terminate = signal.signal(signal.SIGINT, lambda *_: None), signal.signal(signal.SIGTERM, stop)
    try:
        process = subprocess.Popen(command, cwd=directory)
        if stopping:
            process.terminate()
        code = process.wait()
    finally:
        signal.signal(signal.SIGINT, interrupt)
        signal.signal(signal.SIGTERM, terminate)
    return 128 - code if code < 0 else code
