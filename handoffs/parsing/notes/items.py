"""Turns a section's blocks into list items, and reads whether each item is done."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from handoffs.parsing.notes.blocks import Block
from handoffs.parsing.notes.outline import written
from handoffs.parsing.notes.placeholders import says_nothing
from handoffs.parsing.notes.titles import is_unfinished, label_meaning
from handoffs.parsing.vocabulary.names import explains
from handoffs.parsing.vocabulary.terms import MAX_TITLE, simple

State = Literal["done", "open", "doubtful", ""]

MAX_COLUMNS = 24

_BOX = re.compile(r"\[(.?)\](?:\s+|$)|([☐☑☒⬜✅✔✓])\ufe0f?\s*")
_BULLET = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])\s+")
_STATE = (
    r"(?:not (?:yet )?(?:done|complete|completed|finished|started|implemented|tested|verified|run|working|merged"
    r"|committed|deployed|fixed)|partial|partially(?: \w+)?|partly(?: \w+)?|(?:mostly|almost|half) \w+|incomplete"
    r"|unfinished|untested|in progress|wip|todo|to do|pending|blocked|skipped|deferred|reverted|abandoned|failed"
    r"|未完成|未完了|进行中|進行中|部分完成|미완료|진행중)(?: yet)?"
)
_IS_STATE = re.compile(_STATE)
_ADMITS = re.compile(
    r"^(?:not (?:\w+ed|run|written|built)|did not|didn t|could not|couldn t|have not|haven t|still (?:need|to)"
    r"|need to|partially|partly|started|began|attempted|tried)\b|\bstill (?:fails|failing|broken|missing)\b"
    r"|\bnot (?:yet |been |fully )*(?:done|completed?|finished|started|implemented|executed)\b|\bnot yet\b"
)
_CLAUSE = re.compile(r"[:：()（）\[\]—–;,|]|\s-\s")
_DONE = re.compile(
    r"done|completed?|finished|fixed|resolved|closed|hecho|completado|resuelto|erledigt|fertig|behoben|fait|termine"
    r"|готово|сделано|完成|已完成|已解决|完了|완료"
)
_OPEN = re.compile(r"to ?do|pending|not started|planned|next|pendiente|offen|a faire|не начато|待办|未开始|未着手|예정")
_STATUS = ("status", "state", "done", "状态", "狀態", "状態", "状況", "상태", "estado", "statut", "etat", "статус")


@dataclass(frozen=True)
class Item:
    text: str
    source: str
    state: State = ""
    cells: tuple[tuple[str, str], ...] = ()  # a table's row, under its column names
    header: str = ""  # the table's first two lines
    is_prose: bool = False  # a paragraph, as opposed to an entry in a list or a table


def items_of(blocks: list[Block]) -> Iterator[Item]:
    """Yield one item for each list item, table row or paragraph.

    A code block or a reason stays with the text above it, and so does a list that follows a colon.
    """
    group: list[Block] = []
    for block in blocks:
        introduced = bool(group) and group[0].kind in ("paragraph", "label") and group[0].source.endswith((":", "："))
        listed = introduced and block.kind == "item" and not _BOX.match(block.text) and group[-1].kind != "code"
        if group and group[0].kind != "table" and (block.kind == "code" or listed or _is_a_reason(block)):
            group.append(block)
        else:
            yield from _items(group)
            group = [block]
    yield from _items(group)


def _is_a_reason(block: Block) -> bool:
    label, colon, _ = block.source[:MAX_TITLE].replace("：", ":").partition(":")
    return block.kind != "table" and bool(colon) and len(label.split()) <= 4 and explains(label)


def _items(group: list[Block]) -> Iterator[Item]:
    if not group:
        return
    first, source = group[0], written(group)
    if first.kind == "table":
        yield from _rows(source)
    elif first.kind == "item":
        state, text = boxed(f"{first.text}\n{written(group[1:])}".strip())
        yield Item(text, source, state)
    else:
        yield Item(source.strip(), source, is_prose=True)


def boxed(text: str) -> tuple[State, str]:
    """Return the state of the checkbox or tick that starts an item, and the rest of its text."""
    if text.startswith("~~"):
        return "doubtful", text
    if not (box := _BOX.match(text)) or (box[1] or "").isdigit():
        return "", text
    mark, rest = box[2] or box[1], text[box.end() :]
    if mark in ("", " ", "☐", "⬜"):
        return "open", rest
    return ("done", rest) if mark in "xX☑✅✔✓" else ("doubtful", text)


def _cells(row: str) -> list[str]:
    return [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", row.strip().removeprefix("|"))]


def _rows(table: str) -> Iterator[Item]:
    head, rule, *rows = table.split("\n")
    if len(head) + len(rule) > MAX_TITLE * 5 or head.count("|") > MAX_COLUMNS:
        # Each row's text repeats the column names, so a very wide table is kept as one item instead.
        yield Item(table, table, "doubtful")
        return
    names = _cells(head)
    for row in rows:
        if all(map(says_nothing, values := _cells(row))):
            continue
        named = zip(names + [""] * len(values), values, strict=False)
        cells = tuple((name, value) for name, value in named if value and name != "#")
        status = next((value for name, value in cells if simple(name) in _STATUS), "")
        yield Item(row_text(cells), row, _state_of(status), cells, f"{head}\n{rule}")


def row_text(cells: tuple[tuple[str, str], ...]) -> str:
    return "; ".join(f"{name}: {value}" if name else value for name, value in cells)


def _state_of(status: str) -> State:
    state, rest = boxed(status)
    return state or ("done" if _DONE.fullmatch(simple(rest)) else "open" if _OPEN.fullmatch(simple(rest)) else "")


def admits_unfinished(line: str) -> bool:
    """Return whether a line under "Completed" says that it is unfinished. `Fixed the failed login` does not."""
    line = _BULLET.sub("", line[: MAX_TITLE * 5], count=1) if _BULLET.match(line) else line[: MAX_TITLE * 5]
    if boxed(line)[0] in ("open", "doubtful") or re.search("[❌⏳🚧🟡🔄]", line):
        return True
    label, colon, _ = line.partition(":")
    if colon and label_meaning(label).field in ("planned", "attempted", "open_questions", "not_performed"):
        return True
    clauses = map(simple, _CLAUSE.split(re.sub(r"`[^`]*`", "code", line)))
    return any(_IS_STATE.fullmatch(clause) or _ADMITS.search(clause) for clause in clauses)


def row_is_unfinished(item: Item) -> bool:
    return any(simple(name) in _STATUS and is_unfinished(value) for name, value in item.cells)


def without_open_boxes(text: str) -> tuple[str, list[str]]:
    """Return an item's text without its nested unticked boxes, and the texts of those boxes."""
    first, *lines = text.split("\n")
    parts: dict[bool, list[str]] = {True: [], False: [first]}
    for is_open, run in groupby(lines, key=lambda line: _nested(line)[0] == "open"):
        parts[is_open] += (_nested(line)[1] if is_open else line for line in run)
    return "\n".join(parts[False]), parts[True]


def _nested(line: str) -> tuple[State, str]:
    bullet = _BULLET.match(line)
    return boxed(line[bullet.end() :]) if bullet else ("", line)
