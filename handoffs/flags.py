"""The table of flags. A flag is a remark on a handoff, stored as its code, level, message and any details."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Any, Literal

from handoffs.compare import carried, drift
from handoffs.compare.drift import MOST_OF_A_KIND, Facts, Flag, Level
from handoffs.compare.loops import Loop
from handoffs.digests import digest


@dataclass(frozen=True)
class Omission:
    """Where Insights counts a flag that has a `text` detail, and how it names each one."""

    chart: Literal["missing", "dropped"]
    wording: str = "{text}"


@dataclass(frozen=True)
class FlagType:
    label: str  # its title on every page
    # A pure function that yields each such flag. Without one, intake raises the flag while it routes the handoff.
    find: Callable[[Facts], Iterable[Flag]] | None = None
    even_if_incomplete: bool = False  # whether `find` also runs on a handoff that failed the check
    template: str = ""  # shown on a card, after the flag's message
    waits_behind_card: bool = False  # whether the handoff may be held behind a loop or a sign-off
    # If this is set, only a policy rule that names the flag can allow the handoff. It is the reason for the review.
    review_reason: str = ""
    can_become_proposal: bool = False  # whether a reviewer can turn its `text` detail into a proposal
    omission: Omission | None = None
    label_if_changed: str = ""  # its title when its `how` detail is `changed`


# The keys are stored, and appear in policies and the API, so they never change.
FLAGS = {
    "loop": FlagType("Part of a loop", waits_behind_card=True),
    "phase_not_signed_off": FlagType("For a later phase", waits_behind_card=True),
    "not_owner": FlagType("Not the owner", review_reason="{sender} does not own this task"),
    "dropped_constraint": FlagType(
        "A constraint was dropped",
        carried.dropped_constraints,
        template="flags/dropped_constraint.html",
        omission=Omission("dropped"),
        label_if_changed="A constraint was changed",
    ),
    "dropped_question": FlagType("An open point was dropped", drift.dropped_questions),
    "missing_output": FlagType(
        "An output is missing", drift.missing_outputs, omission=Omission("missing", "{text} (expected output)")
    ),
    "changed_goal": FlagType("The goal was changed", drift.changed_goal),
    "changed_acceptance": FlagType("The acceptance checks were changed", drift.changed_acceptance),
    "unrecorded_decision": FlagType(
        "No person decided this",
        drift.unrecorded_decisions,
        template="flags/unrecorded_decision.html",
        can_become_proposal=True,
    ),
    "failed_check": FlagType("A check failed", drift.failed_checks),
    "secret_removed": FlagType("A secret was removed", drift.removed_secrets, even_if_incomplete=True),
}


def find_flags(facts: Facts) -> Iterator[Flag]:
    """Run each row's `find`: first those that apply to every handoff, then the rest in the table's order."""
    for row in sorted(FLAGS.values(), key=attrgetter("even_if_incomplete"), reverse=True):
        if row.find and (facts.is_complete or row.even_if_incomplete) and (found := list(row.find(facts))):
            yield from _limited(found)


def _limited(flags: Iterable[Flag]) -> Iterator[Flag]:
    """Keep the first few flags of one code, warnings before info, and replace the rest with their count."""
    ordered = sorted(flags, key=lambda flag: flag.level == "info")
    yield from ordered[:MOST_OF_A_KIND]
    for level, rest in groupby(ordered[MOST_OF_A_KIND:], key=lambda flag: flag.level):
        yield Flag(ordered[0].code, f"And {len(list(rest)):,} more like these.", level=level)


def level_of(flag: Mapping[str, Any]) -> Level:
    """Return a stored flag's level. Those from release 0.1.0 have none, and were all shown as warnings."""
    return "info" if flag.get("level") == "info" else "warning"


def label_of(flag: Mapping[str, Any]) -> str:
    row = FLAGS[flag["code"]]
    return row.label_if_changed if flag.get("how") == "changed" else row.label


def omission_key(flag: Mapping[str, Any]) -> str:
    """Return a digest that flags share if they name the same thing. It is all that a pruned flag keeps of its text."""
    text = flag["text"]
    if flag["code"] == "dropped_constraint":
        text = " ".join(text.casefold().split()).rstrip(".")  # Other punctuation stays: "< 5" is not "> 5".
    return str(flag.get("text_digest") or digest([flag["code"], text])[:16])


def warnings_among(flags: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    return [flag for flag in flags if level_of(flag) == "warning"]


def in_loop(loop: Loop) -> Flag:
    details = {"cause": loop.cause, "first": loop.first}
    return Flag("loop", loop.message, details, level="info" if loop.is_advancing else "warning")


def behind_loop(loop: Loop) -> Flag:
    return Flag("loop", f"It is held until a person deals with a loop: {loop.message}", in_loop(loop).details)


def phase_not_signed_off(*, wanted: str, current: str) -> Flag:
    return Flag("phase_not_signed_off", f"It is for {wanted}, but {current} is not signed off.")


def not_owner(*, owner: str, sender: str) -> Flag:
    return Flag("not_owner", f"{owner} owns this task, and has not delegated to {sender}.")


def is_long_run(flag: Mapping[str, Any]) -> bool:
    """Whether a stored flag is the `loop` flag of a long run without a person, in which nothing need repeat."""
    return bool(flag["code"] == "loop" and flag.get("cause") == "unattended")


def is_repetition(flag: Mapping[str, Any]) -> bool:
    """Whether a stored flag is the `loop` flag of work that does repeat."""
    return flag["code"] == "loop" and not is_long_run(flag)
