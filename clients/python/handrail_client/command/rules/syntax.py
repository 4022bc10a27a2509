"""A rule, and the tools that it applies to."""

import re
from argparse import ArgumentTypeError
from fnmatch import fnmatchcase
from typing import NamedTuple

SHELL_TOOLS = ("Bash", "Monitor", "PowerShell")
EDIT_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit", "apply_patch")
READ_TOOLS = ("Read", "Grep", "Glob", "LSP", "view_image")
# The input that a rule's brackets are compared with: the first of these that the call has.
SUBJECTS = ("command", "file_path", "notebook_path", "url", "path", "pattern", "query")
# Names that mean the same tool.
_RENAMED = (("Agent", "Task"), ("TaskStop", "KillShell"), ("TaskOutput", "BashOutput"))


class Rule(NamedTuple):
    tool: str
    specifier: str = ""

    def __str__(self) -> str:
        return f"{self.tool}({self.specifier})" if self.specifier else self.tool

    def names(self, *tools: str) -> bool:
        return any(fnmatchcase(_normal(tool), _normal(self.tool)) for tool in tools)

    @property
    def parameter(self) -> tuple[str, str] | None:
        """The two sides of `Tool(name:value)`. Whether it is meant so depends on the call having that input."""
        found = re.fullmatch(r"(\w+)\s*:\s*(.+)", self.specifier, re.S)
        return (found[1], found[2]) if found else None

    @property
    def is_for_paths(self) -> bool:
        return bool(self.specifier) and self.names(*EDIT_TOOLS, *READ_TOOLS)

    @property
    def tools(self) -> list[str]:
        """Globs for every tool whose calls this rule can hold."""
        tools = [self.tool]
        if self.tool.startswith("mcp__") and self.tool.count("__") == 1:
            tools.append(f"{self.tool}__*")
        if self.names("Bash") or self.is_for_paths:
            tools += SHELL_TOOLS
        if self.names("Edit") or self.is_for_paths:
            tools += EDIT_TOOLS
        if self.names("Write"):
            tools.append("apply_patch")
        if self.is_for_paths and self.names(*READ_TOOLS):
            tools += READ_TOOLS
        return [*tools, *(name for names in _RENAMED if self.names(*names) for name in names)]

    def applies_to(self, tool: str) -> bool:
        return any(Rule(name).names(tool) for name in self.tools)


def parse_rule(text: str) -> Rule:
    if "\0" in text:
        raise ArgumentTypeError(f"a rule cannot hold a NUL character, since no path or command can; not {text!r}")
    if found := re.fullmatch(r"([\w*?.-]+)\s*(?:\((.*\S.*)\))?", text.strip(), re.S):
        specifier = (found[2] or "").strip()
        return Rule(found[1], "" if specifier == "*" else specifier)
    raise ArgumentTypeError(f"write a rule as Tool or 'Tool(specifier)', one to an argument; not {text!r}")


def _normal(tool: str) -> str:
    # Each agent replaces other characters in the name of an MCP server with underscores.
    return re.sub(r"[.-]", "_", tool.lower())
