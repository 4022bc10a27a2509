"""Warn about a pause that names something unknown. It may be misspelt, and would then stop nothing."""

from difflib import get_close_matches

from handoffs.db.lookups import find_task
from handoffs.document import Kind
from handoffs.errors import Problem
from handoffs.models import Project
from handoffs.pauses import Pause, matches

RECENT = 500


def recent_names(project: Project) -> dict[str, list[str]]:
    """Return the agents and the tools in the project's latest handoffs, the most recent first."""
    latest = list(project.handoffs.order_by("-seq").values_list("sender", "receiver", "kind", "pk")[:RECENT])
    actions = project.handoffs.filter(pk__in=[pk for *_, kind, pk in latest if kind == Kind.ACTION]).order_by("-seq")
    agents = (name for row in latest for name in row[:2])
    tools = (document.get("tool") for document in actions.values_list("document", flat=True).iterator(chunk_size=20))
    return {"agent": list(dict.fromkeys(filter(None, agents))), "tool": list(dict.fromkeys(filter(None, tools)))}


def warnings_about(project: Project, pause: Pause, names: dict[str, list[str]] | None = None) -> list[Problem]:
    """`names` is the result of `recent_names`, if the caller has it."""
    found = []
    for field, pattern in (("agent", pause.agent), ("tool", pause.tool)):
        if not pattern:
            continue
        names = names or recent_names(project)
        if not any(matches(pattern, name) for name in names[field]):
            close = get_close_matches(pattern, names[field], 1)
            advice = f"Did you mean {close[0]}?" if close else "Check its spelling."
            found.append(Problem(f"unknown_{field}", field, f"No recent handoff names the {field} {pattern}. {advice}"))
    if pause.task and not find_task(project, pause.task):
        found.append(Problem("unknown_task", "task", f"There is no task {pause.task} yet. Check its spelling."))
    return found
