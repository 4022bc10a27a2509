"""Whether any rule holds a tool call."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote, urlsplit

from handrail_client.command.rules.commands import matches_script, mentions_program
from handrail_client.command.rules.paths import Folders, PathPattern
from handrail_client.command.rules.syntax import EDIT_TOOLS, READ_TOOLS, SHELL_TOOLS, SUBJECTS, Rule
from handrail_client.command.shell.files import Access, files_named_in, files_patched_by
from handrail_client.command.shell.reading import Reading, read_script
from handrail_client.command.shell.words import UNKNOWN, could_match
from handrail_client.records import Json

_PATHS = ("file_path", "notebook_path", "filePath", "path")


@dataclass
class ToolCall:
    tool: str
    given: Json
    folders: Folders

    @cached_property
    def reading(self) -> Reading:
        if self.tool not in ("Bash", "Monitor") or "ws" in self.given:
            return Reading()
        command = self.given.get("command")
        return read_script(command) if isinstance(command, str) else Reading(doubt="it has no command")

    def text(self, *names: str) -> str | None:
        return next((self.given[name] for name in names if isinstance(self.given.get(name), str)), None)

    def files(self) -> Iterator[Access]:
        if self.tool in SHELL_TOOLS:
            # Codex hands a lone `apply_patch` to its own tool, for which the hook is called again.
            if not _is_lone_patch(self):
                yield from files_named_in(self.reading, self.folders.current)
            return
        if self.tool == "apply_patch":
            paths = files_patched_by(self.text("command") or "")
        elif self.tool in ("Grep", "Glob"):
            folder, glob = self.text("path") or ".", self.text("glob" if self.tool == "Grep" else "pattern")
            paths = [folder, *([str(Path(folder, glob))] if glob else [])]
        else:
            paths = list(filter(None, [self.text(*_PATHS)]))
        writes = self.tool in EDIT_TOOLS
        yield from (Access(str(self.folders.current / os.path.expanduser(path)), writes) for path in paths)  # noqa: PTH111
        if not paths:
            yield Access(UNKNOWN, writes)


def is_held(rules: Sequence[Rule], call: ToolCall) -> bool:
    applying = [(rule, rules[index + 1 :]) for index, rule in enumerate(rules) if rule.applies_to(call.tool)]
    return any(call.reading.doubt or _matches(rule, later, call) for rule, later in applying)


def matched_in_first_release(rule: Rule, call: ToolCall) -> bool:
    """Release 0.1.0 compared a plain glob with a path's every tail. Hooks that it installed must not hold less now."""
    if not rule.names(call.tool) or call.tool in SHELL_TOOLS:
        return False
    if (text := call.text(*SUBJECTS)) is None:
        return True
    glob = os.path.expanduser(rule.specifier.removeprefix("./"))  # noqa: PTH111
    path = Path(os.path.normpath(call.folders.project / text))
    tails = ["/".join(path.parts[index:]) for index in range(1, len(path.parts))]
    return any(fnmatchcase(each, glob) for each in (text, path.as_posix(), *tails))


def _matches(rule: Rule, later: Sequence[Rule], call: ToolCall) -> bool:
    if not rule.specifier:
        return True
    if rule.parameter and rule.parameter[0] in call.given:
        value = call.given[rule.parameter[0]]
        if could_match(rule.parameter[1], value if isinstance(value, str) else json.dumps(value)):
            return True
    if call.tool == "PowerShell":
        return mentions_program(rule.specifier.strip("/"), call.text("command") or rule.specifier)
    if rule.is_for_paths and call.tool in (*SHELL_TOOLS, *EDIT_TOOLS, *READ_TOOLS):
        if _matches_files(rule, later, call):
            return True
        if not rule.names(*SHELL_TOOLS):
            return False
    if call.tool in SHELL_TOOLS:
        return matches_script(rule.specifier, call.reading)
    if rule.specifier.startswith("domain:") and (url := call.text("url")):
        return _matches_domain(rule.specifier.removeprefix("domain:"), url)
    if call.tool in ("Agent", "Task"):
        return could_match(rule.specifier.lower(), (call.text("subagent_type") or "general-purpose").lower())
    if call.tool == "Skill":
        used = Reading(texts=[name := (call.text("skill") or "").lstrip("/"), f"{name} {call.text('args') or ''}"])
        return matches_script(rule.specifier.lstrip("/"), used)
    text = call.text(*SUBJECTS)
    # What cannot be compared is held.
    return not rule.parameter if text is None else fnmatchcase(text, re.sub(r"[: ]\*$", "*", rule.specifier))


def _matches_files(rule: Rule, later: Sequence[Rule], call: ToolCall) -> bool:
    if rule.specifier.startswith("!"):
        return False
    # As in Claude Code, a rule for reading a file covers changing it too.
    covers_reading = rule.names(*READ_TOOLS)
    exceptions = [each.specifier for each in later if each.specifier.startswith("!") and each.names(rule.tool)]
    pattern = PathPattern(rule.specifier, exceptions, call.folders)
    return any(pattern.matches(access.path) for access in call.files() if access.writes or covers_reading)


def host_name(name: str) -> str:
    """Return the form in which hosts are compared. Raise ValueError if a part of the name is empty or too long."""
    return name.strip().rstrip(".").lower().encode("idna").decode()


def _matches_domain(domain: str, url: str) -> bool:
    # Parsers differ on backslashes, on addresses without a scheme, and on those that are not valid.
    try:
        host, domain = host_name(unquote(urlsplit(url.strip().replace("\\", "/")).hostname or "")), host_name(domain)
    except ValueError:
        return True
    if not host or domain == "*":
        return True
    start, rest = (r".+\.", domain[2:]) if domain.startswith("*.") else ("", domain)
    return bool(re.fullmatch(start + re.escape(rest).replace(r"\*", "[^.]*"), host))


def _is_lone_patch(call: ToolCall) -> bool:
    lone = r"(cd [\w./-]+ && )?apply_patch <<'(\w+)'\n((?!\n\2\n).)*\n\2\s*"
    return bool(re.fullmatch(lone, call.text("command") or "", re.S))
