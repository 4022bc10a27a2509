"""Recognizes placeholder text, such as "None", "TBD" or `<fill in>`."""

import re

from handoffs.parsing.vocabulary.statements import is_all_clear
from handoffs.parsing.vocabulary.terms import MAX_TITLE, simple

_NOTHING = (
    r"none|nothing|n a|na|nil|null|empty|tbd|tba|tbc|todo|to be (?:determined|decided|added|written)|not applicable"
    r"|placeholder|xxx+|없음|해당없음|无|無|暂无|暫無|待定|なし|特になし|未定"
    r"|keine?|aucune?|neant|rien|nenhuma?|ningun[oa]|нет"
)
_FOR_NOW = r"(?: (?:yet|so far|currently|known|identified|for now|right now|at (?:this time|present|the moment)))*"
_EMPTY = re.compile(
    rf"(?:currently )?(?:{_NOTHING}|no (?:known |open |current )?(?:blockers|issues|questions|constraints|decisions))"
    + _FOR_NOW
)
_ASKS = r"(?:to be )?(?:auto )?(?:fill(?:ed)?|describe|insert|populated|placeholder)\b"
_BRACKETED = re.compile(r"<(?![a-z]+:|\S+@)[^<>]*>|\[[^\[\]]*\]|\{\{[^{}]*\}\}", re.I)
_LABEL = re.compile(r"\*\*[^*]{1,80}(?::\*\*|\*\*:)")
_DRESSING = re.compile(r"^(?:[>\s]|[-*+] |\d{1,3}[.)](?!\S)|\[[ xX]?\])*")
_EXPLAINED = re.compile(r"[—–:;,.(（。，!]|\s-\s")


def says_nothing(text: str) -> bool:
    lines = text.split("\n")
    if len(lines) > 1 and "|" in lines[0] and "-" in lines[1] and "|" in lines[1] and not lines[1].strip("|-: "):
        return all(_is_placeholder(cell) for row in lines[2:] for cell in row.split("|"))
    if len(lines) > 1 and lines[0].startswith(("```", "~~~")):
        lines = lines[1:-1] if lines[-1].strip().startswith(lines[0][:3]) else lines[1:]
        return all(not line.strip() or _BRACKETED.fullmatch(line) for line in lines) and len(lines) < 2
    return _is_placeholder(" ".join(lines)) or all(map(_is_placeholder, lines))


def _is_placeholder(line: str) -> bool:
    if len(line := line.strip()) > MAX_TITLE:
        return False
    line = _DRESSING.sub("", line)
    if label := _LABEL.match(line):
        # A label with no value may be the heading of what follows, so it is judged by its own text.
        line = line[label.end() :].strip() or line
    line = line.strip("*_ ")
    words = simple(line)
    if not words:
        return not line.strip(".…-–—?()[]<>")
    if line.startswith("`"):
        return False
    aside = line.startswith(("(", "（")) and line.endswith((")", "）"))
    return bool(
        _EMPTY.fullmatch(words)
        or _BRACKETED.fullmatch(line)
        or (aside and re.match(rf"{_ASKS}|(?:add|list|write|your) .*here$", words))
        or re.match(r"(?:todo|tbd) (?:fill (?:this )?in|describe)\b|to be filled\b", words)
    )


def denies(text: str) -> bool:
    """Return whether text like `None, since all is merged` says there is nothing. It is kept, but not as an item."""
    opening = _EXPLAINED.split(text[:MAX_TITLE].lstrip("(（*_ "), maxsplit=1)[0]
    # "No blockers, but the key expires on Friday" goes on to name one.
    if re.search(
        r"\b(?:but|except|however|other than|apart from|pero|salvo|aber|mais|sauf|но|кроме)\b|但", text[:MAX_TITLE]
    ):
        return False
    is_empty = _EMPTY.fullmatch(words := simple(opening)) and words not in ("todo", "null", "empty", "placeholder")
    return bool(is_empty) or is_all_clear(opening)
