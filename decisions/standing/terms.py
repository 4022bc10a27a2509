"""Reads the `standing` that comes with a verdict, and reports every mistake with its field."""

import json
from dataclasses import dataclass
from typing import Any, NoReturn

from decisions.policy import parsing
from decisions.policy.rules import When
from handoffs.credentials import remove_credentials
from handoffs.errors import Invalid, Unreadable
from handoffs.parsing import scalars
from handoffs.parsing.scalars import wrong
from handoffs.parsing.strict import MAX_MISTAKES, Mistakes, place_of
from handoffs.parsing.values import plain

DAY = 86_400
LONGEST = 7 * DAY
MOST_USES = 1_000_000
MAX_LENGTH = 10_000  # of the conditions, as JSON
_PLACE = ("standing",)


@dataclass(frozen=True)
class Terms:
    when: When
    seconds: int
    uses: int | None
    task: bool | str  # true for the task of the card, or a task's ref


def read_terms(value: Any) -> Terms:
    mistakes = Mistakes()
    nodes = {
        "when": parsing.conditions(mistakes),
        "for": mistakes.value(_time),
        "uses": mistakes.value(_uses),
        "task": mistakes.value(_task),
    }
    given = mistakes.record(nodes)(value, _PLACE)
    if not mistakes.found:
        _check_together(given, mistakes)
    if mistakes.found:
        raise _refusal(mistakes.found)
    return Terms(When.model_validate(given["when"]), given.get("for", DAY), given.get("uses"), given.get("task", False))


def refuse(complaint: str, *field: str) -> NoReturn:
    raise _refusal([((*_PLACE, *field), complaint)])


def _check_together(given: dict[str, Any], mistakes: Mistakes) -> None:
    when = (*_PLACE, "when")
    if not given.get("when"):
        mistakes.add(when, "is missing. Say which requests it is for, such as `{tool: refund}`.")
    elif len(json.dumps(given["when"], ensure_ascii=False)) > MAX_LENGTH:
        mistakes.add(when, f"can be at most {MAX_LENGTH:,} characters long.")
    elif found := remove_credentials(given["when"])[1]:
        mistakes.add(when, f"holds {found[0].kind}. Take it out: every agent can read a standing approval.")
    if not any(given.get(name) for name in ("for", "uses", "task")):
        mistakes.add((*_PLACE, "for"), "is missing. Say when it ends, such as 1h, or give `uses` or `task`.")


def _refusal(found: list[tuple[Any, str]]) -> Invalid:
    problems = [
        {"code": "invalid_standing", "field": place_of(path), "message": f"`{place_of(path)}` {complaint}"}
        for path, complaint in found[:MAX_MISTAKES]
    ]
    said = " ".join(problem["message"] for problem in problems[:10])
    message = f"Nothing was approved, because the standing approval cannot be used. {said}"
    return Invalid("invalid_standing", message, field=problems[0]["field"], problems=problems)


def _time(value: Any, place: str) -> int | None:
    if value is None:
        return None
    try:
        seconds = parsing.duration(value, place)
    except Unreadable:
        seconds = 0
    if not 0 < seconds <= LONGEST:
        raise wrong(place, "must be a time with its unit, from 1s to 7d, such as 30m or 1h. For longer, write a rule.")
    return seconds


def _uses(value: Any, place: str) -> int | None:
    uses = plain(value)
    if uses is not None and not (type(uses) is int and 1 <= uses <= MOST_USES):
        raise wrong(place, f"must be a whole number from 1 to {MOST_USES:,}.")
    return uses


def _task(value: Any, place: str) -> bool | str | None:
    if value is None or isinstance(value, bool):
        return value
    # A blank ref must not widen it to every task.
    if isinstance(value, dict | list) or not (ref := scalars.task_ref(value, place)):
        raise wrong(place, "must be true for the task of this card, or a task's ref.")
    return ref
