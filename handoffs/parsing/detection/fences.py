"""Markdown code fences, in which models wrap the JSON or YAML that they were asked for."""

import re
from dataclasses import dataclass

# An indented fence is part of something else: a list item, or a block of text in YAML.
_OPENING = re.compile(r"(`{3,}+|~{3,}+)[ \t]*+([\w+-]*+)[ \t]*+(.*)")


@dataclass(frozen=True)
class Block:
    language: str
    line: int  # of the opening fence
    body: str  # starts on the fence's line, so its first line is usually empty
    closed: bool

    def in_place(self) -> str:
        """Return the body padded with blank lines, so that its line numbers match the whole text's."""
        return "\n" * (self.line - 1) + self.body


def split_fences(text: str) -> tuple[list[Block], list[str]]:
    """Return the fenced blocks, and the non-blank lines outside them."""
    blocks: list[Block] = []
    outside: list[str] = []
    lines = enumerate(text.split("\n"), start=1)
    for number, line in lines:
        opening = _OPENING.match(line if blocks or outside else line.lstrip())
        if opening is None:
            if line.strip():
                outside.append(line)
            continue
        fence, language, rest = opening.groups()
        indent = _indent(line)
        body = [rest if rest.startswith(("{", "[")) or rest.rstrip().endswith(fence) else ""]
        closed = body[0].rstrip().endswith(fence)
        while not closed and (following := next(lines, None)):
            body.append(following[1])
            closed = _closes(following[1], fence, indent=indent, is_json=language.lower() == "json")
        if closed:
            body[-1] = body[-1].rstrip().rstrip(fence[0])
        blocks.append(Block(language.lower(), number, "\n".join(body), closed))
    return blocks, outside


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _closes(line: str, fence: str, *, indent: int, is_json: bool) -> bool:
    if not line.rstrip().endswith(fence):
        return False
    before = line.strip().rstrip(fence[0]).rstrip()
    if is_json:
        return not before or before.endswith("}")
    return not before and _indent(line) <= indent
