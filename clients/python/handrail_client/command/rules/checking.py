"""Refusing a rule that could never match, since whoever wrote it would trust a gate that holds nothing."""

import difflib
import re
from collections.abc import Sequence
from contextlib import suppress

from handrail_client.command.exits import Unusable
from handrail_client.command.rules.matching import host_name
from handrail_client.command.rules.paths import compiled
from handrail_client.command.rules.syntax import SHELL_TOOLS, SUBJECTS, Rule

# Tools whose brackets mean something besides `name:value`.
_WITH_SPECIFIER = (*SHELL_TOOLS, "Agent", "Task", "Skill", "WebFetch", "WebSearch", "ToolSearch")


def check_rules(rules: Sequence[Rule], tools: Sequence[str], agent: str) -> None:
    problems = [
        f"{rule} could never match: {problem}"
        for index, rule in enumerate(rules)
        if (problem := _tool_problem(rule, tools, agent) or _specifier_problem(rule, rules[:index], tools))
    ]
    if problems:
        raise Unusable("\n".join([*problems, "Nothing was installed."]))


def _tool_problem(rule: Rule, tools: Sequence[str], agent: str) -> str | None:
    if rule.names(*tools) or re.fullmatch(r"\*.*|mcp_?\*.*|mcp__[^_].*(?<!__)", rule.tool):
        return None
    if rule.tool.lower().startswith("mcp"):
        return "write mcp__SERVER for all of a server's tools, or mcp__SERVER__TOOL for one."
    close = difflib.get_close_matches(rule.tool.capitalize(), tools, n=1, cutoff=0.7)
    advice = f"Did you mean {close[0]}?" if close else "For a shell command, write 'Bash(COMMAND *)'."
    return f"{agent} calls its hooks for no tool named {rule.tool}. {advice} If the tool is new, add `--tool NAME`."


def _specifier_problem(rule: Rule, earlier: Sequence[Rule], tools: Sequence[str]) -> str | None:
    if not (specifier := rule.specifier):
        return None
    if re.match(r"[^(]*\)[\s,;]*[\w*]+\(", specifier):
        return "these are several rules. Give each as an argument of its own."
    if re.fullmatch(r"([\"'“‘])[^\"'”’]*[\"'”’]", specifier):
        return "leave out the quotes inside the brackets."
    if specifier.startswith("^"):
        return "a rule is not a regular expression. Its wildcard is `*`."
    if not rule.names(*tools):
        return None  # nothing is known about an MCP tool's input
    if rule.parameter and rule.parameter[0] in SUBJECTS and rule.parameter[1] != "*":
        return f"leave out `{rule.parameter[0]}:`."
    if rule.is_for_paths:
        return _path_problem(rule, earlier)
    if rule.names(*SHELL_TOOLS) and re.match(r"\S+:\* ", specifier):
        return "`:*` is a wildcard only at the end. Write a space and `*`."
    if rule.names("WebFetch") and not re.fullmatch(r"domain: *[\w*.-]+|(https?:|http\*|\*).*|prompt:.+", specifier):
        return "write domain:HOST, with no scheme, port or path."
    if rule.names("WebFetch") and specifier.startswith("domain:"):
        return _domain_problem(specifier.removeprefix("domain:"))
    if not (rule.parameter or rule.names(*_WITH_SPECIFIER)):
        return f"there is nothing in its calls to compare that with. Write {rule.tool} alone."
    return None


def _domain_problem(domain: str) -> str | None:
    with suppress(ValueError):
        if host_name(domain):
            return None
    return "a part of the host's name is empty or too long. For every host under a domain, write domain:*.HOST."


def _path_problem(rule: Rule, earlier: Sequence[Rule]) -> str | None:
    pattern = rule.specifier.removeprefix("!")
    relative = [each for each in earlier if each.names(rule.tool) and re.match(r"[^!/~]", each.specifier)]
    if pattern != rule.specifier and not relative:
        return f"`!` makes an exception to the relative {rule.tool} rules before it, and there is none."
    if {".", ".."} & set(pattern.removeprefix("./").split("/")) or "//" in pattern[1:] or not pattern.strip("./~"):
        return (
            "a pattern cannot have `..`, `.` or an empty part. Write `**` for every file, and `//` before a full path."
        )
    if re.search(r"\{.*,.*\}", pattern):
        return "braces are not expanded. Write a rule for each choice."
    if re.match(r"\$|~[^/]|[A-Za-z]:[\\/]", pattern):
        return "start with `~/` for your home folder, `/` for the project, or `//` for a full path."
    if re.search(r"\\\w|\\\*\*", pattern):
        return "separate folders with `/`."
    try:
        if any(each.include for each in compiled([pattern]).patterns):
            return None
    except (ValueError, re.error):
        pass
    return "it is not a valid gitignore pattern."
