"""Statistics on a project's spans, so that the Connect page can explain why no handoffs appear."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from handoffs.models import Project
from handrail.traces.models import Span, Traffic

# How spans were grouped into a task. "attribute" means `handrail.task_ref`, and "conversation" covers threads and
# sessions.
Grouping = Literal["attribute", "conversation", "team", "trace"]


@dataclass(frozen=True)
class Scope:
    name: str  # as the sender gave it; may be empty
    spans: int


@dataclass(frozen=True)
class GroupedTask:
    ref: str
    grouped_by: Grouping
    last_at: datetime


@dataclass(frozen=True)
class Activity:
    received: int  # a span that came twice counts once
    recognised: int  # spans that follow a known convention, whether or not they show a handoff
    handoffs: int
    already_reported: int  # handoffs not counted above, because an adapter had already sent them
    waiting: int  # spans that may show a handoff once another span arrives
    first_at: datetime | None  # when the first span arrived
    last_at: datetime | None
    first_handoff_at: datetime | None
    last_handoff_at: datetime | None
    unrecognised: list[Scope]  # the commonest first
    tasks: list[GroupedTask]  # the latest first


def activity(project: Project) -> Activity:
    traffic = Traffic.objects.filter(project=project).first() or Traffic()
    refs = dict(project.tasks.filter(pk__in=[pk for pk, _, _ in traffic.tasks]).values_list("pk", "ref"))
    return Activity(
        received=traffic.received,
        recognised=traffic.recognised,
        handoffs=traffic.handoffs,
        already_reported=traffic.already_reported,
        waiting=Span.objects.filter(project=project).exclude(waits_for="").count(),
        first_at=traffic.first_at,
        last_at=traffic.last_at,
        first_handoff_at=traffic.first_handoff_at,
        last_handoff_at=traffic.last_handoff_at,
        unrecognised=[Scope(*pair) for pair in Counter[str](traffic.unrecognised).most_common(5)],
        tasks=[GroupedTask(refs[pk], how, datetime.fromisoformat(at)) for pk, how, at in traffic.tasks if pk in refs],
    )
