"""Two handoffs side by side, field by field."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.utils.safestring import SafeString, mark_safe

from handoffs.digests import digest, same_json
from handoffs.flags import label_of
from handoffs.models import Handoff
from handrail.rendering.edits import marked_texts
from handrail.rendering.folding import is_long
from handrail.rendering.values import NOT_GIVEN, has_parts, is_code, needs_quotes, value
from handrail.web.labels import status_label

# Beyond these limits, a value is shown whole on each side instead of part by part.
MOST_PARTS = 60
MOST_FIELDS = 300
DEEPEST = 6
_ABSENT = object()
_TITLES = {"task_ref": "Task", "acceptance": "Done when", "fields": "Other fields", "text": "Note"}
# These fields are shown last, after what the agents said.
_LAST = ("status", "reason_for_its_status", "as_people_edited_it", "flags", "problems", "run", "occurred_at")
# The items of these lists are paired by this key.
_NAMED_BY = {"artifacts": "path", "sources": "ref", "checks": "claim"}
Path = tuple[str, ...]


@dataclass(frozen=True)
class Field:
    path: Path
    how: str  # Changed, Added, Removed or Reordered; empty if it is the same
    first: SafeString
    second: SafeString


def fields_of(first: Handoff, second: Handoff) -> list[Field]:
    old, new = _facts(first), _facts(second)
    fields = []
    for name in sorted(old | new, key=lambda name: name in _LAST):
        title = _TITLES.get(name, name.replace("_", " ").capitalize())
        whole = ((title,), old.get(name, _ABSENT), new.get(name, _ABSENT))
        parts = list(_parts(whole[0], *_matched(name, whole[1], whole[2])))
        fields += [_field(*part) for part in (parts if len(parts) <= MOST_FIELDS else [whole])]
    return fields


def _facts(handoff: Handoff) -> dict[str, Any]:
    """Return the handoff's document together with its route, status and outcome."""
    outcome = handoff.outcome or {}
    edits = {
        name: outcome[name]
        for name in ("allowed_next_action", "arguments")
        if outcome.get("edited") and outcome.get(name) and not same_json(outcome[name], handoff.document.get(name))
    }
    route = {"task_ref": handoff.task.ref, "from": handoff.sender, "to": handoff.receiver}
    record = {
        "status": status_label(handoff).text,
        "reason_for_its_status": outcome.get("reason"),
        "as_people_edited_it": edits,
        "flags": list(dict.fromkeys(map(label_of, handoff.warnings))),
        "problems": [problem.get("message", "") for problem in handoff.problems],
    }
    # The row's values override the document's, because they have the task's spelling of each agent and its real ref.
    said = {name: part for name, part in handoff.document.items() if name != "observed"}
    return said | {name: part for name, part in (route | record).items() if part}


def _matched(name: str, old: Any, new: Any) -> tuple[Any, Any]:
    key = _NAMED_BY.get(name)
    if not key or old is _ABSENT or new is _ABSENT:
        return old, new
    first, second = ({item[key]: item for item in side} for side in (old, new))
    if len(first) < len(old) or len(second) < len(new) or same_json(first, second):
        return old, new
    return first, second


def _parts(path: Path, old: Any, new: Any) -> Iterator[tuple[Path, Any, Any]]:
    are_objects = isinstance(old, dict) and isinstance(new, dict) and old and new
    if are_objects and len(path) < DEEPEST and len(old | new) <= MOST_PARTS:
        for name in old | new:
            yield from _parts((*path, name), old.get(name, _ABSENT), new.get(name, _ABSENT))
    else:
        yield path, old, new


def _field(path: Path, old: Any, new: Any) -> Field:
    name, how = path[-1], "Changed"
    if old is _ABSENT:
        how, sides = "Added", (NOT_GIVEN, _marked(new, name, "ins"))
    elif new is _ABSENT:
        how, sides = "Removed", (_marked(old, name, "del"), NOT_GIVEN)
    elif same_json(old, new):
        how, sides = "", (value(old, name), "")
    elif isinstance(old, list) and isinstance(new, list) and old and new and len(old) + len(new) <= 2 * MOST_PARTS:
        gone, come = _only_in(old, new), _only_in(new, old)
        how, sides = ("Changed" if gone or come else "Reordered"), _lists(old, new, gone, come, name)
    else:
        sides = _sides(old, new, name)
    return Field(path, how, mark_safe(sides[0]), mark_safe(sides[1]))


def _only_in(items: list[Any], others: list[Any]) -> list[int]:
    left, places = Counter(map(digest, others)), []
    for place, item in enumerate(map(digest, items)):
        left[item] -= 1
        if left[item] < 0:
            places.append(place)
    return places


def _lists(old: list[Any], new: list[Any], gone: list[int], come: list[int], name: str) -> tuple[str, str]:
    first = [_marked(item, name, "del") if n in gone else value(item, name) for n, item in enumerate(old)]
    second = [_marked(item, name, "ins") if n in come else value(item, name) for n, item in enumerate(new)]
    if len(gone) == len(come) == 1:
        first[gone[0]], second[come[0]] = _sides(old[gone[0]], new[come[0]], name)
    return _list(first), _list(second)


def _list(items: list[str]) -> str:
    return f'<ol class="items">{"".join(f"<li>{item}</li>" for item in items)}</ol>'


def _sides(old: Any, new: Any, name: str) -> tuple[str, str]:
    are_texts = all(isinstance(side, str) and side and _is_prose(side) for side in (old, new))
    if are_texts and old.strip() != new.strip() and (marked := marked_texts(old, new, name)):
        return marked
    return _marked(old, name, "del"), _marked(new, name, "ins")


def _is_prose(text: str) -> bool:
    """Return whether the text can be compared word by word. A trailing line break, as in a file, is allowed."""
    return not needs_quotes(text.rstrip("\n"))


def _marked(data: Any, name: str, element: str) -> str:
    is_block = has_parts(data) or (isinstance(data, str) and (is_long(data) or is_code(data, name)))
    return f"""<{element}{' class="block"' if is_block else ""}>{value(data, name)}</{element}>"""
