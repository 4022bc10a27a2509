"""Exports a project's decisions as a Markdown file."""

import re
from collections.abc import Iterator

from decisions.models import Decision, DecisionStatus
from handoffs.models import Project
from handoffs.text import revealed

_GROUPS = {
    "Rules": lambda decision: decision.status == DecisionStatus.APPROVED and decision.rule,
    "Decisions in force": lambda decision: decision.status == DecisionStatus.APPROVED and not decision.rule,
    "Proposed, not decided": lambda decision: decision.status == DecisionStatus.PROPOSED,
    "Not in force": lambda decision: decision.status not in (DecisionStatus.APPROVED, DecisionStatus.PROPOSED),
}


def as_markdown(project: Project) -> str:
    rows = list(project.decisions.select_related("task", "replaces", "resolver").order_by("number"))
    lines = [f"# Decisions: {_text(project.name)}"]
    for heading, belongs in _GROUPS.items():
        entries = [line for decision in filter(belongs, rows) for line in _entry(decision)]
        lines += ["", f"## {heading}", *(entries or ["", "None."])]
    return "\n".join(lines) + "\n"


def _entry(decision: Decision) -> Iterator[str]:
    yield from ("", f"### {decision.ref}: {_text(decision.wording)}", "")
    decided = "Rejected by" if decision.status == DecisionStatus.REJECTED else "Decided by"
    facts = {
        "Status": decision.status,
        "Scope": decision.task.ref if decision.task else "the whole project",
        "Options": "; ".join(decision.options),
        "Proposed by": "{name} ({type}), ".format_map(decision.proposed_by) + f"{decision.proposed_at:%Y-%m-%d}",
        "Resolver": decision.resolver.username if decision.resolver else "",
        decided: f"{decision.decided_by['name']}, {decision.decided_at:%Y-%m-%d}" if decision.decided_by else "",
        "Reason": decision.reason,
        "Agreement": decision.link,
        "Replaces": decision.replaces.ref if decision.replaces else "",
        "Ended": f"{decision.ended_at:%Y-%m-%d}. {decision.end_reason}" if decision.ended_at else "",
    }
    yield from (f"- {name}: {_text(value)}" for name, value in facts.items() if value)


def _text(text: str) -> str:
    """Put the text on one line and escape its Markdown syntax."""
    shown = revealed(" ".join(text.split()))
    return re.sub(r"([\\`*_\[\]<>#|&~])", r"\\\1", shown)
