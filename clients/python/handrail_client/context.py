"""`run.context`: the latest turns of a conversation, which a card shows so that a reviewer sees why an agent asks.

    entries = [entry("user", "My kettle arrived broken"), entry("tool", {"paid": 640}, "look_up_order")]
    document = with_context(document, entries)

The option `context` is True for the default size, False for none, or a number of characters. `HANDRAIL_CONTEXT=0`
overrides it, and switches context off.
"""

import json
import logging
import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from handrail_client.records import Json
from handrail_client.values import as_json_or_text

Entries = Iterable[Mapping[str, Any]]
# A function is called only if context is switched on.
Source = Entries | Callable[[], Entries]

DEFAULT_CHARS = 8_000
MOST_CHARS = 32_000  # the server's limit
MOST_ENTRIES = 20
ENTRY_CHARS = 2_000
LABEL_CHARS = 100
CUT = " [… cut]"

_log = logging.getLogger("handrail_client")
_INSTRUCTIONS = ("system", "developer")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]+")
# No credential that the server looks for holds a space or one of `"<>`, apart from a private key. Only the password in
# a URL can hold characters outside ASCII. These two patterns are matched against the reversed text.
_LAST_WORD = re.compile(r'[^\s"<>]*')
_LAST_ASCII_WORD = re.compile(r"[!#-;=?-~]*")
_KEY_BEGINS = re.compile(r"-{4,5} ?BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY")
_KEY_ENDS = re.compile(r"-{4,5} ?END [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)? ?-{4,5}")


def entry(role: str, said: Any, name: str | None = "") -> Json:
    """One turn. `role` is `user`, `assistant` or `tool`. If `said` is not text, it is sent as JSON."""
    return {"role": role, "name": name or "", "text": said}


def text_in(content: Any) -> str:
    """The text of a message's content, which can be a list of parts. Images, files and reasoning are left out."""
    if not isinstance(content, list | tuple):
        return "" if content is None else _as_text(content)
    parts = (part.get("text") if _is_text_part(part) else part for part in content)
    return "\n".join(part for part in parts if isinstance(part, str))


def of_subagent(callers: Source, own: Entries) -> list[Mapping[str, Any]]:
    """The caller's conversation, and then its subagent's, in which the "user" is really the calling agent."""
    earlier = list(callers() if callable(callers) else callers)
    new = not_among(earlier, own)
    return [*earlier, *({**turn, "role": "assistant"} if turn["role"] == "user" else turn for turn in new)]


def not_among(earlier: Entries, entries: Entries) -> list[Json]:
    """The entries that do not repeat an earlier one, which may have been cut since."""

    def identity(turn: Mapping[str, Any]) -> tuple[str, str]:
        return turn["role"], cut(_as_text(turn["text"]), ENTRY_CHARS)

    known = set(map(identity, earlier))
    return [dict(turn) for turn in entries if identity(turn) not in known]


def checked(option: bool | int) -> bool | int:
    if not isinstance(option, int) or not 0 <= option <= MOST_CHARS:
        raise ValueError(f"`context` must be True, False or a number of characters up to {MOST_CHARS}, not {option!r}.")
    return option


def size_of(option: bool | int = True) -> int:
    """How many characters of context to send. 0 means none."""
    checked(option)
    if os.environ.get("HANDRAIL_CONTEXT", "").strip().lower() in ("0", "false", "no", "off"):
        return 0
    return DEFAULT_CHARS if option is True else int(option)


def is_source(value: Any) -> bool:
    return callable(value) or (isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping))


def with_context(document: Json, source: Source, option: bool | int = True) -> Json:
    """A copy of the document whose `run.context` is `gathered(source, option)`. An empty context is left out."""
    run = {name: value for name, value in document.get("run", {}).items() if name != "context"}
    if entries := gathered(source, option):
        run["context"] = entries
    return {**document, "run": run} if run or "run" in document else dict(document)


def gathered(source: Source, option: bool | int = True) -> list[Json]:
    """The latest entries that fit, oldest first. If the source fails, there are none: that must not stop a request."""
    if not (size := size_of(option)):
        return []
    try:
        return fitted(source() if callable(source) else source, size)
    except Exception as error:
        _log.warning("The conversation could not be read, so this request has no context. %r", error)
        return []


def fitted(entries: Entries, size: int = DEFAULT_CHARS) -> list[Json]:
    """The latest entries within `size` characters. The end user's latest message is kept however old it is."""
    # Chat APIs call the text `content`, so their messages can be passed as they are.
    turns = [turn if "text" in turn else {**turn, "text": text_in(turn.get("content"))} for turn in entries]
    turns = [turn for turn in turns if turn["role"] not in _INSTRUCTIONS and not _is_blank(turn["text"])]
    newest_first = range(len(turns) - 1, -1, -1)
    asked = next((place for place in newest_first if turns[place]["role"] == "user"), None)
    order = sorted(newest_first, key=lambda place: place != asked)
    kept: dict[int, Json] = {}
    for place in order[:MOST_ENTRIES]:
        if not (text := cut(_as_text(turns[place]["text"]), min(size, ENTRY_CHARS))):
            break
        labels = {key: _label(turns[place].get(key)) for key in ("role", "name")}
        kept[place] = {key: label for key, label in labels.items() if label} | {"text": text}
        if size < ENTRY_CHARS and text.endswith(CUT.strip()):
            break
        size -= len(text)
    return [kept[place] for place in sorted(kept)]


def cut(text: str, most: int) -> str:
    """The start of the text and a mark, in at most `most` characters. It is empty if not even the mark fits.

    The server would not recognise half a credential, and would store it. So the cut never falls inside a word or a
    private key.
    """
    if len(text) <= most:
        return text
    if most < len(CUT):
        return ""
    # With one more character, so that a word which ends exactly at the limit is kept.
    start = text[: most - len(CUT) + 1]
    word = _ending(_LAST_WORD, start)
    if url := re.search(r":(?://|\\/\\/)", word):
        start = start[: len(start) - len(word) + url.start()]
    start = start[: len(start) - len(_ending(_LAST_ASCII_WORD, start))][: most - len(CUT)]
    if unfinished := next((key for key in _KEY_BEGINS.finditer(start) if not _KEY_ENDS.search(start, key.end())), None):
        start = start[: unfinished.start()]
    return f"{start.rstrip()}{CUT}".lstrip()


def _label(given: Any) -> str:
    """The server refuses a name of several lines, and a result can be named by a shell command that has several."""
    return _CONTROLS.sub(" ", cut(_as_text(given or ""), LABEL_CHARS)).strip()


def _ending(pattern: re.Pattern[str], text: str) -> str:
    found = pattern.match(text[::-1])
    return found[0][::-1] if found else ""


def _is_text_part(part: Any) -> bool:
    return isinstance(part, Mapping) and part.get("type") in ("text", "input_text", "output_text")


def _is_blank(said: Any) -> bool:
    return said is None or (isinstance(said, str) and not said.strip())


def _as_text(said: Any) -> str:
    value = said if isinstance(said, str) else as_json_or_text(said)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return _UNSTORABLE.sub("\ufffd", text.strip())
