"""Turning a parsed word into the words that a program gets: quotes, escapes, braces and variables."""

import re
from collections.abc import Iterable, Mapping

from tree_sitter import Node

from handrail_client.command.shell.parsing import text_of
from handrail_client.command.shell.words import GLOB, ITEM, UNKNOWN, Unreadable, Words

MOST_WORDS = 1000
# Unquoted spaces, braces and commas are kept apart from quoted ones until the word is complete.
_SPACE, _OPEN, _COMMA, _CLOSE = "\U0010fff4", "\U0010fff5", "\U0010fff6", "\U0010fff7"
_ACTIVE = {"{": _OPEN, ",": _COMMA, "}": _CLOSE, "*": GLOB, "?": GLOB}
_PLAIN = str.maketrans({_OPEN: "{", _COMMA: ",", _CLOSE: "}", _SPACE: " "})
_BRACES = re.compile(f"{_OPEN}([^{_OPEN}{_CLOSE}]*(?:{_COMMA}|\\.\\.)[^{_OPEN}{_CLOSE}]*){_CLOSE}")
_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\", "'": "'", '"': '"'}


def words_of(nodes: Iterable[Node], variables: Mapping[str, str]) -> Words:
    texts: list[str] = []
    end = None
    for node in nodes:
        # The grammar splits some words, such as `$"a"`, into nodes that touch.
        texts.append((texts.pop().removesuffix("$") if node.start_byte == end else "") + _expanded(node, variables))
        end = node.end_byte
    words = []
    for text in (choice for each in texts for choice in _choices(each)):
        words += [word for word in text.split(_SPACE) if word] if _SPACE in text else [text]
    return tuple(word.translate(_PLAIN) for word in words)


def value_of(node: Node, variables: Mapping[str, str]) -> str:
    """A word that the shell does not split, as in an assignment."""
    return _expanded(node, variables).translate(_PLAIN)


def heredoc_text(body: str) -> str:
    """An unquoted here-document as its reader gets it."""
    return re.sub(r"\\([\\`$])|`|\$[\w{(@*]", lambda found: found[1] or UNKNOWN, body)


def _expanded(node: Node, variables: Mapping[str, str], quoted: bool = False) -> str:
    text = text_of(node)
    if node.type == "raw_string":
        return text[1:-1]
    if node.type == "ansi_c_string":
        return re.sub(r"\\([0-7]+|[xuU][0-9a-fA-F]+|.)", lambda found: _ESCAPES.get(found[1], UNKNOWN), text[2:-1])
    if node.type == "string":
        return _double_quoted(node, variables)
    if node.type in ("concatenation", "command_name", "translated_string", "variable_assignment"):
        parts = node.named_children if node.type == "translated_string" else node.children
        joined = "".join(_expanded(child, variables) for child in parts)
        # The grammar gives the brackets of a wildcard such as `[ab]` as words of their own.
        return re.sub(r"\[.*\]", GLOB, joined) if any(text_of(child) == "[" for child in parts) else joined
    if node.type in ("simple_expansion", "expansion"):
        value = variables.get(text.strip().strip("${}"), UNKNOWN)
        return value if quoted else re.sub(r"[*?]|\[.*\]", GLOB, re.sub(r"\s+|\A\Z", _SPACE, value))
    if node.type == "command_substitution" and re.fullmatch(r"\s*\$\(mktemp( -d)?\)", text):
        return "/tmp/tmp.XXXXXXXXXX"
    if node.type == "process_substitution":
        return "/dev/fd/63"
    if node.type in ("arithmetic_expansion", "brace_expression"):
        return ITEM
    if node.type in ("word", "number", "variable_name") or not node.is_named:
        return re.sub(r"\\(.)|[{,}*?]", lambda found: found[1] or _ACTIVE[found[0]], text, flags=re.S)
    return UNKNOWN


def _double_quoted(node: Node, variables: Mapping[str, str]) -> str:
    def literal(part: bytes) -> str:
        return re.sub(r'\\([\\`$"])', r"\1", part.decode(errors="replace"))

    source, text, position = node.text or b"", "", 1
    for child in node.named_children:
        if child.type != "string_content":
            # An expansion's node can begin with the spaces before it.
            start = child.end_byte - len((child.text or b"").lstrip()) - node.start_byte
            text += literal(source[position:start]) + _expanded(child, variables, quoted=True)
            position = child.end_byte - node.start_byte
    return text + literal(source[position:-1])


def _choices(text: str) -> list[str]:
    """`a{b,c}` gives `ab` and `ac`."""
    done, waiting = [], [text]
    while waiting:
        if found := _BRACES.search(text := waiting.pop()):
            choices = found[1].split(_COMMA) if _COMMA in found[1] else [ITEM]
            waiting += [text[: found.start()] + choice + text[found.end() :] for choice in reversed(choices)]
        else:
            done.append(text)
        if len(done) > MOST_WORDS:
            raise Unreadable("it expands to too many words")
    return done
