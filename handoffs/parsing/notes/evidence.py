"""Reads a note's items as artifacts, sources and checks. Each reader returns nothing for an item of another kind."""

import re
from itertools import chain

from handoffs.parsing.notes.items import Item, admits_unfinished, row_text
from handoffs.parsing.vocabulary.terms import MAX_TITLE, simple

_PATH = re.compile(
    r"(?:\*\*)?(?:`([^`\n]{1,300})`|\[([^\]\n]{0,200})\]\(([^)\s]{1,500})\)"
    r"|(https?://[^\s`*]{1,500}|[^\s`*,;:：()（）]{1,300}))(?:\*\*)?"
)
_LOOKS_LIKE_A_PATH = re.compile(
    # One slash between plain words is not enough, since "read/write" has that too.
    r"\w[/\\](?:$|\*|[\w.-]{1,100}[/\\])|[_.-]\w{0,100}/\w|^(?:src|lib|app|docs?|tests?|bin|scripts)/|^[~.]*/\w"
    r"|\.[a-z]\w{0,9}$|(?:^|/)(?:make|docker)file$|^license$",
    re.I,
)
_LABEL = re.compile(r"([^`:：\n]{1,60})[:：](?!//)(?:\*\*)?\s*")
_NESTED = re.compile(r"\n[-*+] ")
_AND = re.compile(r", and |, | and | \+ | & ")
_FILE_COLUMNS = (
    "file",
    "files",
    "path",
    "file path",
    "archivo",
    "datei",
    "fichier",
    "фаил",
    "文件",
    "ファイル",
    "파일",
)
_RESULTS = {
    "passed": "pass passed passes passing ok green",
    "failed": "fail failed fails failing red",
    "not_performed": "notperformed notrun notchecked nottested skipped unchecked untested",
}
_RESULT = {word: result for result, words in _RESULTS.items() for word in words.split()}


def _leading_paths(text: str) -> tuple[list[tuple[str, str]], str]:
    """Return the paths at the start of the text, each with its link text, and the rest of the text."""
    paths: list[tuple[str, str]] = []
    start = end = 0
    while len(paths) < 10 and (found := _PATH.match(text, start)):
        code, words, target, bare = found.groups()
        path = code or target or bare.rstrip(".")
        looks_right = bool(_LOOKS_LIKE_A_PATH.search(path))
        is_name = code and not re.search(r"[\s()]", code)
        is_prose = bare and (path.lower() in ("e.g", "i.e", "and/or", "n/a") or text.startswith("://", found.end()))
        if is_prose or not (looks_right or target or is_name):
            break
        paths.append((path, "" if not words or words.strip("`") == path else words))
        end = found.end()
        if not (joint := _AND.match(text, end)):
            break
        start = joint.end()
    return paths, text[end:].lstrip(" \t\n:：—–,").removeprefix("- ").strip()


def starts_with_a_path(text: str) -> bool:
    return any(_LOOKS_LIKE_A_PATH.search(path) for path, _ in _leading_paths(text)[0])


def artifacts_in(item: Item, context: str) -> list[dict[str, str]]:
    """Return the files that an item names. They may be nested under a label, if every nested item is one."""
    label, *nested = _NESTED.split(item.text)
    if nested and not item.cells and not _in_text(label)[0] and len(label) < MAX_TITLE:
        groups = [_artifacts_in(Item(text, text), label.replace("**", "").strip(":： \n")) for text in nested]
        return list(chain.from_iterable(groups)) if all(groups) else []
    return _artifacts_in(item, context)


def _artifacts_in(item: Item, context: str) -> list[dict[str, str]]:
    paths, parts = _in_row(item) if item.cells else _in_text(item.text)
    summaries = (" — ".join(filter(None, (context, words, *parts))) for _, words in paths)
    return [
        {"path": path} | ({"summary": summary} if summary else {})
        for (path, _), summary in zip(paths, summaries, strict=True)
    ]


def _in_text(text: str) -> tuple[list[tuple[str, str]], list[str]]:
    paths, rest = _leading_paths(text)
    if not paths and (label := _LABEL.match(text)):
        paths, rest = _leading_paths(text[label.end() :])
        return paths, [label[1].strip("* "), rest]
    return paths, [rest]


def _in_row(item: Item) -> tuple[list[tuple[str, str]], list[str]]:
    named = (n for n, (name, _) in enumerate(item.cells) if simple(name) in _FILE_COLUMNS)
    with_a_path = (n for n, (_, value) in enumerate(item.cells) if starts_with_a_path(value))
    column = next(chain(named, with_a_path), 0)
    paths, rest = _leading_paths(item.cells[column][1])
    others = item.cells[:column] + item.cells[column + 1 :]
    return paths, [rest, others[0][1] if len(others) == 1 else row_text(others)]


def result_of(item: Item, field: str) -> str:
    """Return a check's result, or "" if it is unclear. A check counts as passed only if the note says so explicitly."""
    if field == "not_performed":
        return field if item.state in ("", "open") else ""
    if item.state == "open":
        return "not_performed"
    clauses = [value for _, value in item.cells] or re.split(r"[:：—–(]|\s-\s", item.text, maxsplit=20)[1:]
    said = {_RESULT.get(simple(clause).replace(" ", "")) for clause in clauses} - {None}
    if item.text.startswith("❌"):
        said.add("failed")
    if item.state == "done" or (field == "passed" and not said):
        said.add("passed")
    result = said.pop() if len(said) == 1 else ""
    return "" if result == "passed" and admits_unfinished(item.text) else result or ""
