"""Renders a briefing as Markdown. Headings and labels are Handrail's, and all other text is quoted on one line."""

import re
from collections.abc import Iterator

from decisions.briefings.model import Briefing, Item
from handoffs.text import HIDDEN, revealed

# Each section's heading, the label of its items, and what to say if the heading has nothing under it.
_LAYOUT = {
    "pauses": ("Paused by a person: nothing that this covers is allowed until it is lifted", "", ""),
    "rules": ("Rules", "", "No person has made a rule."),
    "left_off": ("Where we left off, as an agent reports it", "", ""),
    "goal": ("Goal", "", ""),
    "plan": ("Goal", "Plan", ""),
    "tasks": ("Where we left off, task by task", "", "No task is open."),
    "allowed_next_action": ("Allowed next action", "", "None is approved. Ask before you act."),
    "delegations": ("Allowed next action", "Delegated, with no outside action", ""),
    "acceptance": ("How it will be judged", "", ""),
    "expected_outputs": ("How it will be judged", "Expected output", ""),
    "probes": ("How it will be judged", "Answer in your readback", ""),
    "handed_over": ("What the sender handed over", "", ""),
    "constraints": ("Standing constraints, from agents", "", ""),
    "decisions": ("What people decided and said", "Decision", ""),
    "answers": ("What people decided and said", "Answer", ""),
    "rejections": ("What people decided and said", "Rejected, because", ""),
    "comments": ("What people decided and said", "Comment", ""),
    "revocations": ("What people decided and said", "Revoked, because", ""),
    "reports": ("Work, as agents report it", "Report", ""),
    "completed": ("Work, as agents report it", "Completed", ""),
    "attempted": ("Work, as agents report it", "Attempted", ""),
    "planned": ("Work, as agents report it", "Planned, not approved", ""),
    "awaiting_approval": ("Work, as agents report it", "Awaiting approval", ""),
    "checks": ("Checks, as agents report them", "", "None are reported. That is not the same as passing."),
    "operations": ("Operations", "", ""),
    "open_questions": ("Open questions", "", ""),
    "proposals": ("Proposals, not decided", "Undecided", ""),
}
_RESULTS = {"passed": "Passed", "failed": "FAILED", "not_performed": "NOT CHECKED"}
_NAMES = ("ref", "task_ref", "to", "field", "owner")
_QUOTES = ("value", "detail", "about", "reason", "left_off")


def render(briefing: Briefing) -> str:
    lines = list(_opening(briefing))
    under: dict[str, list[str]] = {}
    for section, items in briefing.sections().items():
        under.setdefault(_LAYOUT[section][0], []).extend(map(_line, items))
    for section in briefing.sections():
        heading, _, otherwise = _LAYOUT[section]
        if not under[heading] and otherwise:
            under[heading] = ["Left out for space." if briefing.left_out[section] else otherwise]
    for heading, entries in under.items():
        lines += ["", f"## {heading}", *entries] if entries else []
    if briefing.left_out:
        counts = (f"{section.replace('_', ' ')} ({count})" for section, count in briefing.left_out.items())
        lines += ["", f"Left out for space: {', '.join(counts)}."]
    if briefing.left_out_includes:
        lines += [f"That includes: {', '.join(map(quote, briefing.left_out_includes))}."]
    if briefing.over_budget:
        lines += ["", "over_budget: rules, constraints and the allowed action are never trimmed, and do not fit."]
    return "\n".join(lines) + "\n"


def _opening(briefing: Briefing) -> Iterator[str]:
    header = briefing.header
    yield f"# Briefing: {name(header.get('task_ref') or header['project'])}"
    if briefing.is_for_task:
        phase = f" Phase: {name(header['phase'])}." if header["phase"] else ""
        yield f"The task is {header['state']}. Owner: {name(header['owner']) if header['owner'] else 'none'}.{phase}"
    yield "Text in “ ” is quoted, and has only the standing that its heading gives it."


def _line(item: Item) -> str:
    facts = item.facts
    label = _RESULTS.get(facts.get("result", "")) or facts.get("kind", "").capitalize() or _LAYOUT[item.section][1]
    notes = [f"{key.replace('_ref', '')} {name(facts[key])}".removeprefix("ref ") for key in _NAMES if facts.get(key)]
    if "line" in facts:
        place = f"{name(facts.get('file', facts['artifact']))} line {facts.get('file_line', facts['line'])}"
        notes.append(f"on {place}: {quote(facts['quote'])}")
    notes += [f"{key.replace('_', ' ')}: {quote(facts[key])}" for key in _QUOTES if facts.get(key)]
    notes += [f"by {name(item.by)}"] if item.by else []
    notes += [f"{item.at:%Y-%m-%d}"] if item.at else []
    notes += [facts["note"]] if facts.get("note") else []
    notes += [f"{facts['cut']} more characters left out"] if facts.get("cut") else []
    return "- " + (f"{label}: " if label else "") + quote(item.text) + (f" ({'; '.join(notes)})" if notes else "")


def quote(text: str) -> str:
    """Quote text so that nothing in it can end the quotation, start a new line or act as markup for a heading."""
    text = re.sub(
        r"(?<!\\)(\\*+)(”|<(?=[A-Za-z/!?])|\Z)", lambda found: found[1] * 2 + "\\" * len(found[2]) + found[2], text
    )
    text = re.sub(r"\r\n|[\r\n]", r"\\n", text)
    return f"“{revealed(text)}”"


def name(text: str) -> str:
    return text if re.fullmatch(r"[\w@./-]+", text) and not HIDDEN.search(text) else quote(text)
