"""Adding our hooks to a coding agent's settings, and leaving the rest as it is. Both agents use one format."""

import json
import re
import shlex
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from handrail_client.command.exits import Unusable, say
from handrail_client.command.hooks import HOOK_TIMEOUT
from handrail_client.command.program import invocation
from handrail_client.command.rules.syntax import Rule
from handrail_client.command.task_file import decoded
from handrail_client.records import Json

_OURS = re.compile(
    r"handrail[-_](agent|client)\S* (claude|codex) (session-start|pre-tool-use|post-tool-use|user-prompt-submit)"
)


def checked_rules(options: Namespace, tools: Sequence[str], agent: str) -> list[Rule]:
    try:
        # The gate is imported too, so that an installation that could only deny is noticed now.
        from handrail_client.command.hooks import holding  # noqa: F401
        from handrail_client.command.rules.checking import check_rules
    except ImportError as error:
        raise Unusable(f"Install handrail-client again with pip, to get its dependencies: {error}") from None
    tools = [*tools, *options.tool]
    # The agents' matchers heed letter case, and `bash` must not gate nothing.
    spelt = {tool.lower(): tool for tool in tools}
    rules = [Rule(spelt.get(tool.lower(), tool), specifier) for tool, specifier in options.gate]
    check_rules(rules, tools, agent)
    for rule in rules:
        if rule.tool == "Bash" and re.fullmatch(r"[^\s*:]+", rule.specifier):
            say(f"{rule} holds that command only when it has no arguments. 'Bash({rule.specifier} *)' holds any.")
    return rules


def hook(*arguments: str, otherwise: str = "", timeout: int = 60, **settings: str) -> Json:
    command = f"{invocation()} {shlex.join(arguments)}" + (f" || {otherwise}" if otherwise else "")
    return {"hooks": [{"type": "command", "command": command, "timeout": timeout, **settings}]}


def gate(options: Namespace, *arguments: str, **settings: str) -> Json:
    if vars(options).get("no_context"):
        arguments = (*arguments, "--no-context")
    # Only exit code 2 blocks a call, and in Codex only with a message, so a command that is gone or broken needs both.
    otherwise = "{ echo 'The Handrail hook failed, so this call was not run. Tell the user.' >&2; exit 2; }"
    return hook(*arguments, otherwise=otherwise, timeout=HOOK_TIMEOUT, **settings)


def matcher(rules: Sequence[Rule], tools: Sequence[str]) -> Json:
    """For the tools that the rules can hold, so that no other call waits for a hook to start."""
    known = [tool for tool in tools if any(rule.applies_to(tool) for rule in rules)]
    written = [name for rule in rules for name in rule.tools if name not in tools and re.match(r"mcp|.*[*?]", name)]
    patterns = [re.sub(r"[.-]", "[-_.]", name).replace("*", ".*").replace("?", ".") for name in (*known, *written)]
    return {"matcher": f"^({'|'.join(dict.fromkeys(patterns))})$"}


def write(file: Path, groups: Json, rules: Sequence[Rule], agent: str) -> None:
    text = decoded(file.read_bytes(), file) if file.exists() else ""
    try:
        settings = json.loads(text.strip() or "{}")
        hooks = settings.setdefault("hooks", {})
        for event, found in hooks.items():
            hooks[event] = [kept for group in found if (kept := _without_ours(group))]
    except (ValueError, AttributeError, TypeError) as error:
        raise Unusable(f"{file} cannot be read as {agent}'s settings, and was left alone: {error}") from None
    for event, group in groups.items():
        hooks.setdefault(event, []).append(group)
    settings["hooks"] = {event: found for event, found in hooks.items() if found}
    file.parent.mkdir(parents=True, exist_ok=True)
    # Half of a surrogate pair is valid JSON but not valid UTF-8, so it is written as the escape that it was read from.
    text = json.dumps(settings, indent=2, ensure_ascii=False) + "\n"
    file.write_text(text, encoding="utf-8", errors="backslashreplace")
    gated = f"a gate on {', '.join(map(str, rules))}" if rules else "no gate"
    say(f"{file} now has the briefing and {gated}.")
    if settings.get("disableAllHooks"):
        say("It also sets `disableAllHooks`, so nothing is held until you remove that.")


def _without_ours(group: Json) -> Json | None:
    kept = [hook for hook in group.get("hooks", []) if not _OURS.search(hook.get("command", ""))]
    return group if kept == group.get("hooks", []) else {**group, "hooks": kept} if kept else None
