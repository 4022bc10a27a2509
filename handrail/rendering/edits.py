"""Renders a reviewer's edit as before and after."""

from collections.abc import Iterator
from typing import Any

from django.utils.safestring import SafeString, mark_safe

from handoffs.digests import same_json
from handrail.rendering.text import counted, untrusted
from handrail.rendering.values import NOT_GIVEN, has_parts, is_code, key, needs_quotes, value
from handrail.rendering.words import marked_changes

MOST_CHANGES = 100
_ABSENT = object()
Place = tuple[str | int, ...]


def before_and_after(before: Any, after: Any, title: str) -> SafeString:
    """Render only the values that differ, each labelled with its path. `title` labels a change to the whole value."""
    compared = list(_compare(before, after, ()))
    changes = [change for change in compared if change]
    if len(changes) > MOST_CHANGES:
        return mark_safe(_change(untrusted(title), value(before), value(after)))
    html = "".join(_change(_name(place) or untrusted(title), *_sides(old, new, place)) for place, old, new in changes)
    if same := len(compared) - len(changes):
        html += f'<p class="meta">{counted(same, "other value")} {"is" if same == 1 else "are"} as asked.</p>'
    return mark_safe(html)


def changed_values(before: dict[str, Any], after: dict[str, Any]) -> SafeString:
    """Render the values that differ between two objects, and say nothing of the others."""
    changes = [
        each
        for name in before | after
        for each in _compare(before.get(name, _ABSENT), after.get(name, _ABSENT), (name,))
        if each
    ]
    if len(changes) > MOST_CHANGES:
        return mark_safe(_change("Many values", value(before), value(after)))
    return mark_safe("".join(_change(_name(place), *_sides(old, new, place)) for place, old, new in changes))


def marked_texts(old: str, new: str, name: str) -> tuple[str, str] | None:
    """Render both texts as code or prose with the differing words marked, or return None if they are too long."""
    if (marked := marked_changes(old, new)) is None:
        return None
    shape = '<pre dir="ltr">{}</pre>' if is_code(old, name) else '<div class="prose"><bdi>{}</bdi></div>'
    return shape.format(marked[0]), shape.format(marked[1])


def _compare(old: Any, new: Any, place: Place) -> Iterator[tuple[Place, Any, Any] | None]:
    """Yield `(path, old, new)` for each changed value, and None for each unchanged one."""
    if isinstance(old, dict) and isinstance(new, dict) and old and new:
        for name in old | new:
            yield from _compare(old.get(name, _ABSENT), new.get(name, _ABSENT), (*place, name))
    elif isinstance(old, list) and isinstance(new, list) and old and new:
        yield from _compare_lists(old, new, place)
    else:
        yield None if _same(old, new) else (place, old, new)


def _compare_lists(old: list[Any], new: list[Any], place: Place) -> Iterator[tuple[Place, Any, Any] | None]:
    """Compare two lists.

    If their lengths differ, pair items by content, so that a removal does not mark later items.
    """
    from rapidfuzz.distance import Levenshtein

    if len(old) == len(new):
        for index, (was, now) in enumerate(zip(old, new, strict=True)):
            yield from _compare(was, now, (*place, index))
        return
    numbers: dict[str, int] = {}
    sides = [[numbers.setdefault(repr(item), len(numbers)) for item in side] for side in (old, new)]
    for step in Levenshtein.opcodes(*sides):
        for offset in range(max(step.src_end - step.src_start, step.dest_end - step.dest_start)):
            was = _ABSENT if step.tag == "insert" else old[step.src_start + offset]
            now = _ABSENT if step.tag == "delete" else new[step.dest_start + offset]
            index = (step.dest_start if step.tag == "insert" else step.src_start) + offset
            yield from _compare(was, now, (*place, index))


def _same(old: Any, new: Any) -> bool:
    return old is not _ABSENT and new is not _ABSENT and (repr(old) == repr(new) or same_json(old, new))


def _name(place: Place) -> str:
    return " › ".join(f"item {step + 1}" if isinstance(step, int) else key(step) for step in place)


def _sides(old: Any, new: Any, place: Place) -> tuple[str, str]:
    name = next((step for step in reversed(place) if isinstance(step, str)), "")
    are_plain = all(isinstance(side, str) and side and not needs_quotes(side) for side in (old, new))
    if are_plain and (marked := marked_texts(old, new, name)):
        return marked
    return _whole(old, name, "del"), _whole(new, name, "ins")


def _whole(data: Any, name: str, element: str) -> str:
    if data is _ABSENT:
        return NOT_GIVEN
    is_short = not has_parts(data) and len(str(data)) < 200
    return f"<{element}>{value(data, name)}</{element}>" if is_short else value(data, name)


def _change(name: str, old: str, new: str) -> str:
    sides = f"<div><dt>Before</dt><dd>{old}</dd></div><div><dt>After</dt><dd>{new}</dd></div>"
    return f'<div class="change compared"><p>{name}</p><dl>{sides}</dl></div>'
