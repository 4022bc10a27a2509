"""A task's timeline, a page at a time."""

from dataclasses import dataclass

from handoffs.models import Event, Task
from handrail.pages.timeline import paging
from handrail.pages.timeline.entries import Entry, entries_of
from handrail.pages.timeline.folds import Fold, folded
from handrail.pages.timeline.lanes import Lanes


@dataclass(frozen=True)
class Timeline:
    lanes: Lanes
    rows: list[Entry | Fold]
    earlier: int | None  # the cursors of the pages on either side
    later: int | None
    top: int | None  # the first event of the latest page, which a live update keeps in place
    numbers: list[int]  # of the handoffs on this page, in order
    all_observed: bool
    missing: str  # a message, if the requested entry does not exist


def timeline_of(
    task: Task,
    *,
    before: int | None = None,
    after: int | None = None,
    handoff: int | None = None,
    event: int | None = None,
    top: int | None = None,
) -> Timeline:
    """Return one page of the timeline, by default the latest.

    `before` and `after` are cursors (`after=0` is the first page). `handoff` and `event` name an entry to highlight.
    """
    marked, missing = None, ""
    if handoff is not None:
        seq = task.handoffs.filter(number=handoff).values_list("seq", flat=True).first()
        marked = paging.find(task, seq) if seq else None
        missing = f"This timeline has no handoff {handoff}."
    elif event is not None:
        marked, missing = paging.find(task, event), "This timeline has no such entry."
    page = paging.around(task, marked) if marked else _page(task, before, after, top)
    entries, lanes = entries_of(task, page.events, marked)
    handoffs = [entry.handoff for entry in entries if entry.handoff]
    return Timeline(
        lanes=lanes,
        rows=folded(entries, lanes),
        earlier=page.events[0].seq if page.has_earlier else None,
        later=page.events[-1].seq if page.has_later else None,
        top=page.events[0].seq if page.events and (before, after, handoff, event) == (None,) * 4 else None,
        numbers=sorted(each.number for each in handoffs),
        all_observed=bool(handoffs) and all(each.observed for each in handoffs),
        missing="" if any(entry.marked for entry in entries) else missing,
    )


def _page(task: Task, before: int | None, after: int | None, top: int | None) -> paging.Page:
    edge: Event | None = None
    if cursor := before or after:
        edge = task.project.events.filter(seq=cursor).first()
    if edge and before:
        page = paging.before(task, edge)
    elif edge or after == 0:
        page = paging.after(task, edge)
    else:
        return paging.grown(task, top) if top else paging.latest(task)
    return page if page.events else paging.latest(task)
