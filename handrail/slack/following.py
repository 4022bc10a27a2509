"""Reads each project's new events, and marks the messages that must be posted or drawn again."""

from django.db import transaction
from django.db.models import F, Q, QuerySet

from decisions.models import Review, ReviewState
from handoffs import clock
from handoffs.models import Project
from handrail.slack.models import Message, ProjectSetting, Use

BATCH = 500
# These can change the buttons of any open card.
_PROJECT_WIDE = ("pause.", "policy.", "project.", "member.", "rule.", "slack.changed")


def follow() -> bool:
    """Read one batch in each project that has unread events. Return whether there were any."""
    behind = list(ProjectSetting.objects.filter(seq__lt=F("project__last_seq")).select_related("project"))
    for setting in behind:
        _step(setting)
    return bool(behind)


def redraw(messages: QuerySet[Message]) -> None:
    """Only a message whose content turns out to differ costs a call to Slack."""
    messages.exclude(ts="").filter(failures=0).update(due_at=clock.now())


def _step(setting: ProjectSetting) -> None:
    project = setting.project
    until = min(project.last_seq, setting.seq + BATCH)
    rows = project.events.filter(seq__gt=setting.seq, seq__lte=until).order_by("seq")
    events = list(rows.only("project", "type", "review_id", "handoff_id", "task_id"))
    changed = Q(pk__in={event.review_id for event in events if event.type != "review.opened"} - {None})
    changed |= Q(handoff__in={event.handoff_id for event in events} - {None})
    changed |= Q(task__in={event.task_id for event in events if event.type == "task.erased"})
    with transaction.atomic():
        # Only the process that moves the cursor acts on the events.
        if not ProjectSetting.objects.filter(pk=setting.pk, seq=setting.seq).update(seq=until):
            return
        redraw(Message.objects.filter(review__in=Review.objects.filter(changed)))
        if any(event.type.startswith(_PROJECT_WIDE) for event in events):
            redraw(Message.objects.filter(review__in=project.reviews.filter(state=ReviewState.OPEN)))
        if any(event.type == "flood.ended" for event in events):
            starts = project.events.filter(type="flood.started").values("review_id")
            redraw(Message.objects.filter(review__in=starts, is_flood=True))
        if setting.use != Use.OFF:
            for type, is_flood in (("review.opened", False), ("flood.started", True)):
                ids = [event.review_id for event in events if event.type == type and event.review_id]
                _add_to_channels(project, project.reviews.filter(pk__in=ids), setting.channel, is_flood=is_flood)


def _add_to_channels(project: Project, reviews: QuerySet[Review], channel: str, *, is_flood: bool) -> None:
    if not is_flood:
        reviews = reviews.filter(state=ReviewState.OPEN).exclude(agent__in=project.floods)
    messages = [
        Message(review_id=pk, is_flood=is_flood, target=target, due_at=clock.now())
        for pk, detail in reviews.order_by("seq").values_list("pk", "detail")
        if (target := detail.get("slack_channel", channel))
    ]
    Message.objects.bulk_create(messages, ignore_conflicts=True)
