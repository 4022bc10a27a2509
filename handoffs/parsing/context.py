"""Read a handoff's `run`, with the conversation in its `context`."""

from dataclasses import replace
from typing import Any

from handoffs.parsing.scalars import fold_key, name, prose, text, wrong
from handoffs.parsing.shapes import Shape

MOST_TURNS = 50
MAX_CHARACTERS = 32_000
_TURN = Shape({"role": name, "name": name, "text": prose}, aliases={"content": "text"})
_TEXT_KEYS = ("text", "content")


def _turns(value: Any, place: str) -> list[dict[str, Any]]:
    advice = "Send only the latest turns, and shorten long ones."
    if len(value) > MOST_TURNS:
        raise wrong(place, f"has {len(value):,} entries; the limit is {MOST_TURNS}. {advice}")
    turns = [_TURN(item, f"{place}[{index}]") for index, item in enumerate(value)]
    if (length := sum(len(turn.get("text", "")) for turn in turns)) > MAX_CHARACTERS:
        raise wrong(place, f"has {length:,} characters of text; the limit is {MAX_CHARACTERS:,}. {advice}")
    return [turn for turn in turns if "text" in turn]


_RUN = Shape(
    {"id": name, "framework": name, "thread_id": name, "turn_id": name, "trace_id": name, "url": text},
    aliases={"run_id": "id"},
    main="id",
    main_is_required=False,
)
_RUN_WITH_CONTEXT = replace(_RUN, readers={**_RUN.readers, "context": _turns})


def read_run(value: Any, place: str) -> dict[str, Any]:
    """A `context` that is not a list of turns is kept as an extra field, since release 0.1.0 took any value there."""
    context = (
        next((item for key, item in value.items() if fold_key(key) == "context"), None)
        if isinstance(value, dict)
        else None
    )
    return (_RUN_WITH_CONTEXT if context == [] or is_conversation(context) else _RUN)(value, place)


def is_conversation(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(map(_is_turn, value))


def _is_turn(item: Any) -> bool:
    texts = [value for key, value in item.items() if fold_key(key) in _TEXT_KEYS] if isinstance(item, dict) else []
    return len(texts) == 1 and not isinstance(texts[0], dict | list)
