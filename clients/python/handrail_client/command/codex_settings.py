"""Installing the hooks for Codex."""

from argparse import Namespace
from pathlib import Path

from handrail_client.command.exits import Unusable, say
from handrail_client.command.hooks.settings import checked_rules, gate, hook, matcher, write
from handrail_client.command.task_file import top

# Codex has no Read, Edit or Write. A rule for one of them covers `apply_patch`, and the files that commands name.
TOOLS = ("Bash", "apply_patch", "view_image", "spawn_agent", "Edit", "Write", "Read")


def install(options: Namespace) -> None:
    file = Path(options.settings) if options.settings else top() / ".codex" / "hooks.json"
    rules = checked_rules(options, TOOLS, "Codex")
    if ("Read", "") in rules:
        raise Unusable("Read could never match: Codex reads files with shell commands. Write 'Read(PATH)'.")
    # A file outside the project serves every project.
    project = ("--project", str(top())) if file.absolute().is_relative_to(top()) and top() != Path.home() else ()
    groups = {"SessionStart": hook("codex", "session-start", *project)}
    if rules:
        tools = matcher(rules, [*TOOLS, *options.tool])
        groups["PreToolUse"] = tools | gate(options, "codex", "pre-tool-use", *project, *map(str, rules))
        groups["PostToolUse"] = tools | hook("codex", "post-tool-use")
    write(file, groups, rules, "Codex")
    say("Codex skips new and changed hooks, so nothing is held yet. Start Codex here, and trust them under /hooks.")
