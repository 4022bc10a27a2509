"""Parses a policy from YAML or JSON, and reports every mistake with its location."""

import re
from functools import partial
from typing import Any

from decisions.policy.evaluation import ROLES
from decisions.policy.rules import ARGUMENTS, COMPARISONS, Policy, Rule, When
from handoffs.actions import placeholders
from handoffs.credentials import remove_credentials
from handoffs.errors import Invalid
from handoffs.flags import FLAGS
from handoffs.parsing import scalars
from handoffs.parsing.formats import read_value
from handoffs.parsing.scalars import choice, wrong
from handoffs.parsing.strict import Mistakes, Node, Path, number
from handoffs.parsing.values import as_written
from handoffs.text import shorten

MAX_LENGTH = 50_000
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_PART = re.compile(
    r"(\d{1,9}(?:\.\d+)?)\s*(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?|rs?)?|d(?:ays?)?|w(?:eeks?)?)\b\s*"
)
_GROUPINGS = {"agent": "agent", "from": "agent", "task": "task", "task_ref": "task", "tool": "tool", "to": "to"}
_ONLY_FOR_REVIEW = (
    "or_stricter",
    "approvals",
    "role",
    "allow_self_approval",
    "decide_on",
    "slack_channel",
    "escalate_after",
    "escalate_to",
    "expires_after",
)


def read_policy(text: str, *, mistakes: Mistakes | None = None) -> Policy:
    """Parse a policy. A caller that needs the path of each mistake passes an empty `mistakes`."""
    if len(text) > MAX_LENGTH:
        raise Invalid("invalid_policy", f"A policy can be at most {MAX_LENGTH:,} characters long.")
    mistakes = mistakes or Mistakes()
    if found := remove_credentials(text)[1]:
        mistakes.add((), f"holds {found[0].kind}. Take it out: every agent can read the policy.")
    data = mistakes.record({"rules": mistakes.each(_rule(mistakes))})(read_value(text.encode()), ())
    if "rules" not in data and not mistakes.found:
        mistakes.add((), "has no `rules`. Write `rules: []` for the defaults alone.")
    mistakes.refuse_if_any("invalid_policy", "policy", text)
    return Policy(rules=[Rule.model_validate(rule) for rule in data["rules"]])


def _words(mistakes: Mistakes, *known: str) -> Node:
    return mistakes.value(choice(dict.fromkeys(known, ())))


def _filled(mistakes: Mistakes, node: Node) -> Node:
    """Wrap a reader so that it refuses an empty value, because a blank condition would match everything."""

    def read(value: Any, path: Path) -> Any:
        before, found = len(mistakes.found), node(value, path)
        if found in (None, "", [], {}) and len(mistakes.found) == before:
            mistakes.add(path, "is empty. Give it a value, or leave it out.")
        return found

    return read


def conditions(mistakes: Mistakes) -> Node:
    """Return the reader of a `when`."""
    words, filled = partial(_words, mistakes), partial(_filled, mistakes)
    names, scalar = mistakes.each(mistakes.value(scalars.name)), mistakes.each(mistakes.value(_scalar))
    tests = mistakes.record(
        {
            **dict.fromkeys(COMPARISONS, mistakes.value(number)),
            "is": filled(scalar),
            "not": filled(scalar),
            **dict.fromkeys(("like", "not_like"), filled(mistakes.each(mistakes.value(scalars.text)))),
            "present": filled(mistakes.value(scalars.boolean)),
        }
    )

    def argument(value: Any, path: Path) -> Any:
        return tests(value, path) if isinstance(value, dict) else {"is": filled(scalar)(value, path)}

    def only(value: Any, path: Path) -> Any:
        # Here an empty list is the narrowest condition, so it is allowed.
        return [] if value == [] else filled(mistakes.each(mistakes.value(_argument_name)))(value, path)

    nodes = {
        "kind": mistakes.each(words("transfer", "delegation", "return", "action")),
        **dict.fromkeys(("from", "to", "tool", "phase"), names),
        "flag": mistakes.each(words(*FLAGS)),
        # `warning: true` is how many people would write `warning: any`.
        "warning": mistakes.each(
            lambda value, path: "any" if value is True else words("any", "none", *FLAGS)(value, path)
        ),
        "arguments": mistakes.named(filled(argument)),
        "total": _limit(mistakes, of=filled(mistakes.value(_summed))),
        "count": _limit(mistakes),
    }
    record = mistakes.record({**{name: filled(node) for name, node in nodes.items()}, "only_arguments": only})

    def read(value: Any, path: Path) -> Any:
        before, when = len(mistakes.found), record(value, path)
        is_for_actions = len(mistakes.found) == before and When.model_validate(when).needs_action
        if is_for_actions and "action" not in when.get("kind", ["action"]):
            mistakes.add((*path, "kind"), "can never match: only an action has a tool and arguments.")
        return when

    return read


def _limit(mistakes: Mistakes, **summed: Node) -> Node:
    nodes = {
        "per": mistakes.each(_filled(mistakes, mistakes.value(_grouping))),
        "within": _filled(mistakes, mistakes.value(duration)),
        **dict.fromkeys(COMPARISONS, mistakes.value(_limit_number)),
    }
    record = mistakes.record(summed | nodes)

    def read(value: Any, path: Path) -> Any:
        before, limit = len(mistakes.found), record(value, path)
        if len(mistakes.found) == before:
            if summed and "of" not in limit:
                mistakes.add(path, "has no `of`. Name the argument to add up, such as `arguments.amount`.")
            if "within" not in limit:
                mistakes.add(path, "has no `within`. Say how far back to look, such as 24h.")
            if not limit.keys() & COMPARISONS.keys():
                mistakes.add(path, "has no limit. Give it `over`, `under`, `at_least` or `at_most`.")
        return limit

    return read


def _summed(value: Any, place: str) -> str:
    return _argument_path(scalars.name(value, place), place, "must name an argument")


def _grouping(value: Any, place: str) -> str:
    name = scalars.name(value, place)
    return _GROUPINGS.get(name.lower()) or _argument_path(name, place, "must be agent, task, tool, to or an argument")


def _argument_path(name: str, place: str, complaint: str) -> str:
    if not (name.startswith(ARGUMENTS) and all(name.split("."))):
        example = name if name.isidentifier() and name != "arguments" else "amount"
        raise wrong(place, f"{complaint}, written as in `arguments.{shorten(example, 40)}`.")
    return name


def _limit_number(value: Any, place: str) -> float:
    if (found := number(value, place)) < 0:
        raise wrong(place, "cannot be negative, since a total never is.")
    return found


def _rule(mistakes: Mistakes) -> Node:
    words, filled = partial(_words, mistakes), partial(_filled, mistakes)
    terms = {
        "then": words("allow", "review", "deny"),
        "or_stricter": mistakes.value(scalars.boolean),
        "approvals": mistakes.value(approvals),
        "role": words(*ROLES),
        "allow_self_approval": mistakes.value(scalars.boolean),
        "decide_on": words("anywhere", "site"),
        "slack_channel": mistakes.value(slack_channel),
        "escalate_after": mistakes.value(duration),
        "escalate_to": mistakes.each(mistakes.value(scalars.name)),
        "expires_after": mistakes.value(duration),
        "spot_check": mistakes.value(_percentage),
        "max_error": mistakes.value(_percentage),
    }
    text = filled(mistakes.value(_title))
    display = {
        "show": filled(mistakes.each(mistakes.value(_argument_name))),
        "links": filled(mistakes.named(filled(mistakes.value(_address)))),
    }
    title_with_display = filled(mistakes.record({"text": text, **display}))

    def title(value: Any, path: Path) -> Any:
        return title_with_display(value, path) if isinstance(value, dict) else {"text": text(value, path)}

    record = mistakes.record(
        {
            "title": title,
            **display,
            **dict.fromkeys(("name", "reason"), mistakes.value(scalars.prose)),
            "when": conditions(mistakes),
            **{name: filled(node) for name, node in terms.items()},
        }
    )

    def read(value: Any, path: Path) -> Any:
        before, rule = len(mistakes.found), record(value, path)
        if len(mistakes.found) == before:
            _unpack_title(rule, path, mistakes)
            _check_together(rule, path, mistakes)
        return rule

    return read


def _unpack_title(rule: dict[str, Any], path: Path, mistakes: Mistakes) -> None:
    """Store `text`, `show` and `links` in one way, whether they were written under `title` or beside it."""
    for name, value in rule.pop("title", {}).items():
        if name in rule:
            mistakes.add((*path, "title", name), "is given beside `title` too. Keep one of the two.")
        rule["title" if name == "text" else name] = value
    if "links" in rule:
        rule["links"] = {name.removeprefix("arguments."): address for name, address in rule["links"].items()}


def slack_channel(value: Any, place: str) -> str:
    """Read a channel's id, or its name with or without the `#`. A name is returned with it."""
    name = scalars.name(value, place)
    if re.fullmatch(r"[CG](?=.*\d)[A-Z0-9]{8,20}", name):
        return name
    if not re.fullmatch(r"#?[\w-]{1,80}", name):
        raise wrong(place, "must be a Slack channel's name, such as refunds, or its id, such as C0123456789.")
    return "#" + name.removeprefix("#").lower()


def _title(value: Any, place: str) -> str:
    text = scalars.text(value, place)
    if mistake := placeholders.mistake_in_text(text):
        raise wrong(place, mistake)
    return text


def _address(value: Any, place: str) -> str:
    address = scalars.text(value, place)
    if mistake := placeholders.mistake_in_address(address):
        raise wrong(place, mistake)
    return address


def _argument_name(value: Any, place: str) -> str:
    name = scalars.name(value, place)
    if "{" in name or "}" in name:
        raise wrong(place, "must be an argument's name, without braces.")
    return name.removeprefix("arguments.")


def _check_together(rule: dict[str, Any], path: Path, mistakes: Mistakes) -> None:
    when = rule.get("when", {})
    if "then" not in rule:
        mistakes.add(path, "has no `then`. Say allow, review or deny.")
    elif rule["then"] != "review":
        for name in (name for name in _ONLY_FOR_REVIEW if name in rule):
            mistakes.add((*path, name), f"means nothing beside `then: {rule['then']}`. Did you mean `then: review`?")
    _check_spot_check(rule, path, mistakes)
    if "action" not in when.get("kind", ["action"]):
        for name in (name for name in ("show", "links") if name in rule):
            mistakes.add((*path, name), "means nothing here: only an action has arguments.")
    if "escalate_to" in rule and "escalate_after" not in rule:
        mistakes.add((*path, "escalate_to"), "needs `escalate_after` beside it.")
    if rule.get("escalate_after", 0) >= rule.get("expires_after", float("inf")):
        mistakes.add((*path, "escalate_after"), "must be shorter than `expires_after`, or nobody is told in time.")


def _check_spot_check(rule: dict[str, Any], path: Path, mistakes: Mistakes) -> None:
    if rule.get("then", "allow") != "allow":
        for name in (name for name in ("spot_check", "max_error") if name in rule):
            mistakes.add((*path, name), f"means nothing beside `then: {rule['then']}`. It goes with `then: allow`.")
    elif "max_error" in rule and not rule.get("spot_check"):
        mistakes.add((*path, "max_error"), "needs a `spot_check` above 0% beside it, since the checks find the errors.")
    elif rule.get("max_error") in (0, 1):
        mistakes.add((*path, "max_error"), "must be above 0% and below 100%.")


def _percentage(value: Any, place: str) -> float:
    # A bare number is refused, since 0.5 could mean half of the requests or half of one percent.
    found = re.fullmatch(r"(\d{1,3}(?:\.\d{1,6})?|\.\d{1,6})\s*%", scalars.text(value, place))
    if not found or float(found[1]) > 100:
        raise wrong(place, "must be a percentage from 0% to 100%, with its sign, such as 2% or 0.5%.")
    return round(float(found[1]) / 100, 8)


def _scalar(value: Any, place: str) -> Any:
    if isinstance(value, dict | list):
        raise wrong(place, "must be text, a number, true or false.")
    return as_written(value)


def approvals(value: Any, place: str) -> int:
    found = scalars.text(value, place)
    if not (found.isascii() and found.isdecimal() and len(found) < 3 and 1 <= int(found) <= 20):
        raise wrong(place, "must be a whole number from 1 to 20.")
    return int(found)


def duration(value: Any, place: str) -> int:
    text = re.sub(r"(?<=[a-z])(?=\d)", " ", scalars.text(value, place).lower())
    seconds = round(sum(float(count) * _UNITS[unit[0]] for count, unit in _PART.findall(text)))
    if _PART.sub("", text) or not 1 <= seconds <= 366 * _UNITS["d"]:
        raise wrong(place, "must be a time with its unit, from 1s to a year, such as 90s, 30m, 4h or 2d.")
    return seconds


def duration_in_words(seconds: int) -> str:
    """Format a duration as a policy would write it, such as `1h 30m`."""
    parts = []
    for unit, length in reversed(_UNITS.items()):
        count, seconds = divmod(seconds, length)
        parts += [f"{count}{unit}"] if count else []
    return " ".join(parts)
