"""Parsing with tree-sitter-bash. The grammar was made for editors, so its differences from Bash are corrected here."""

import re
from collections.abc import Iterator

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from handrail_client.command.shell.words import Unreadable

_BASH = Language(tree_sitter_bash.language())
_HEREDOC_THEN_REDIRECTS = re.compile(rb"""(?<!<)(<<-? ?(?:\w+|'\w+'|"\w+"))((?: +[\d&]?>[>&]? ?[\w./-]+)+)(?= )""")
UNPARSED = "it could not be parsed"


def parse(script: str) -> Node:
    # The grammar takes some control characters for spaces, and Bash does not.
    if re.search(r"[\0\r\f\v]", script):
        raise Unreadable("it has control characters")
    source = script.encode(errors="replace")
    root = _tree(source)
    if root.has_error:
        # The grammar rejects `<<END 2>&1 | tail`, and accepts the two redirections in the other order.
        root = _tree(source := _HEREDOC_THEN_REDIRECTS.sub(rb"\2 \1", source))
    if re.search(rb"\\\n|\n\\", source):
        root = _tree(source := _with_lines_joined(source, root))
    if root.has_error or any(_is_misread(node, source) for node in descendants(root)):
        raise Unreadable(UNPARSED)
    return root


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def descendants(node: Node) -> Iterator[Node]:
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.children)


def is_quoted_heredoc(redirect: Node) -> bool:
    return any(child.type == "heredoc_start" and re.search(r"['\"\\]", text_of(child)) for child in redirect.children)


def substitutions_in(text: str) -> Iterator[str]:
    """The scripts between backticks or in `$(…)`. The grammar misses some in here-documents and in `${…}`."""
    position, opening = 0, re.compile(r"\\.|`((?:\\.|[^\\`])*)`|`|\$\(", re.S)
    while found := opening.search(text, position):
        position = found.end()
        if found[1] is not None:
            yield re.sub(r"\\([\\`$])", r"\1", found[1])
        elif found[0] == "`":
            raise Unreadable(UNPARSED)
        elif found[0] == "$(":
            position = _end_of_substitution(text, found.start())
            inside = text[found.end() : position - 1]
            is_arithmetic = inside.startswith("(") and inside.endswith(")")
            yield from substitutions_in(inside) if is_arithmetic else [inside]


def _end_of_substitution(text: str, start: int) -> int:
    for closing in re.compile(r"\)").finditer(text, start):
        if not _tree(text[start : closing.end()].encode(errors="replace")).has_error:
            return closing.end()
    raise Unreadable(UNPARSED)


def _tree(source: bytes) -> Node:
    return Parser(_BASH).parse(source).root_node


def _with_lines_joined(source: bytes, root: Node) -> bytes:
    """The grammar splits a word at a line continuation, and joins a line that starts with `\\` to the one before."""
    literal = [
        range(node.start_byte, node.end_byte)
        for node in descendants(root)
        if node.type in ("comment", "raw_string")
        or (node.type == "heredoc_body" and node.parent and is_quoted_heredoc(node.parent))
    ]

    def corrected(found: re.Match[bytes]) -> bytes:
        if any(found.start() in span for span in literal):
            return found[0] + (b" " if found[0] == b"\\\n" and source.startswith(b"\\", found.end()) else b"")
        return {b"\\\n": b"", b"\n": b"\n "}.get(found[0], found[0])

    return re.sub(rb"(?s)\\.|\n(?=\\)", corrected, source)


def _is_misread(node: Node, source: bytes) -> bool:
    if node.type == "comment":
        before = source[max(node.start_byte - 2, 0) : node.start_byte]
        return bool(re.search(rb"(\\[ \t]|[^\s;&|(])\Z", before))
    if node.type == "simple_expansion":
        return "\n" in text_of(node).strip()
    if node.type == "redirected_statement" and not node.child_by_field_name("body"):
        # Words after a redirection that has no command are the command.
        return any(len(child.children_by_field_name("destination")) > 1 for child in node.children)
    if node.type == "heredoc_end":
        # The delimiter must be alone on its line.
        before = source[source.rfind(b"\n", 0, node.start_byte) + 1 : node.start_byte]
        return bool(before.strip(b"\t")) or source[node.end_byte : node.end_byte + 1] not in (b"", b"\n", b")")
    if node.type == "command":
        # A command ends with its line.
        pairs = zip(node.children, node.children[1:], strict=False)
        between = b"".join(source[one.end_byte : other.start_byte] for one, other in pairs)
        return b"\n" in between or any(child.type == "word" and "\n" in text_of(child) for child in node.children)
    return False
