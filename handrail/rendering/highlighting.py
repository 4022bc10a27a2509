"""Syntax highlighting with Pygments, within a budget. Code that is past the budget is shown without colours."""

import time
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pygments.lexer import Lexer

# A lexer's regular expressions cannot be interrupted, and some take quadratic time, so each call gets little text.
LONGEST_LINE = 400
LONGEST_PIECE = 6_000
# Each of Pygments' names, with the file endings and other names that choose it. An agent picks the name, so only these
# widely used lexers are ever loaded.
_LEXERS = {
    "bash": "sh zsh shell",
    "c": "h",
    "cpp": "cc cxx hpp",
    "csharp": "cs",
    "css": "",
    "docker": "dockerfile",
    "go": "",
    "html": "htm",
    "ini": "cfg",
    "java": "",
    "javascript": "js mjs cjs jsx",
    "json": "jsonl",
    "kotlin": "kt kts",
    "php": "",
    "python": "py pyi",
    "ruby": "rb",
    "rust": "rs",
    "scss": "",
    "sql": "",
    "swift": "",
    "terraform": "tf",
    "toml": "",
    "typescript": "ts tsx mts",
    "xml": "svg",
    "yaml": "yml",
}
_LANGUAGES = {name: language for language, names in _LEXERS.items() for name in (language, *names.split())}
_CLASSES = {
    "Token.Comment.Preproc": "keyword",
    "Token.Comment": "remark",
    "Token.Keyword": "keyword",
    "Token.Operator.Word": "keyword",
    "Token.Literal.String": "string",
    "Token.Literal.Number": "constant",
    "Token.Name.Builtin": "constant",
    "Token.Name.Attribute": "constant",
    "Token.Name.Tag": "name",
    "Token.Name.Function": "name",
    "Token.Name.Class": "name",
    "Token.Name.Decorator": "name",
}
Span = tuple[int, int, str]  # where it starts and ends in its line, and its CSS class


def language_of(*names: str) -> str:
    """Return the language of the first name that has one. A name is a path, a media type or a language's name."""
    endings = (name.partition(";")[0].rpartition("/")[2].rpartition(".")[2].strip().lower() for name in names)
    return next(filter(None, (_LANGUAGES.get(ending.removeprefix("x-")) for ending in endings)), "")


class Highlighter:
    """Highlights one page's code. Pygments reads about 250,000 characters a second, so a page gets only so many."""

    def __init__(self, characters: int = 20_000) -> None:
        self._characters = characters
        self._seconds = characters / 20_000  # only text that makes a lexer crawl runs out of time first

    @property
    def is_spent(self) -> bool:
        return self._characters <= 0 or self._seconds <= 0

    def spans(self, lines: list[str], language: str) -> list[list[Span]]:
        """Return the coloured spans of consecutive lines. The result is shorter if the budget ran out."""
        if not language:
            return [[] for _ in lines]
        found: list[list[Span]] = []
        for piece in _pieces(lines):
            if self.is_spent:
                break
            found += self._read(piece, _lexer(language))
        return found

    def _read(self, lines: list[str], lexer: "Lexer") -> list[list[Span]]:
        text, began = "\n".join(lines) + "\n", time.thread_time()
        spans: list[list[Span]] = [[] for _ in range(len(lines) + 1)]
        row = column = 0
        # Only positions are taken from the lexer, so a faulty one can miscolour the text but never change it.
        for count, (_, token, value) in enumerate(lexer.get_tokens_unprocessed(text)):
            name = _class_of(token)
            for index, part in enumerate(value.split("\n")):
                if index:
                    row, column = min(row + 1, len(lines)), 0
                if name and part:
                    is_continued = spans[row] and spans[row][-1][1:] == (column, name)
                    spans[row].append((spans[row].pop()[0] if is_continued else column, column + len(part), name))
                column += len(part)
            if count % 64 == 0 and time.thread_time() - began > self._seconds:
                break
        self._characters -= len(text)
        self._seconds -= time.thread_time() - began
        return spans[:-1]


def _pieces(lines: list[str]) -> Iterator[list[str]]:
    """Split the lines for the lexer, if possible at an empty line before unindented code, which is outside a string."""
    piece: list[str] = []
    size = 0
    for line in lines:
        is_a_break = size > LONGEST_PIECE // 2 and not piece[-1] and line[:1].strip()
        if is_a_break or size > LONGEST_PIECE:
            yield piece
            piece, size = [], 0
        piece.append(line if len(line) <= LONGEST_LINE else "")
        size += len(piece[-1]) + 1
    if piece:
        yield piece


@cache
def _lexer(language: str) -> "Lexer":
    from pygments.lexers import get_lexer_by_name

    return get_lexer_by_name(language, startinline=True)  # a hunk of PHP has no `<?php` before it


@cache
def _class_of(token: Any) -> str:
    return next((name for prefix, name in _CLASSES.items() if str(token).startswith(prefix)), "")
