"""A project's tasks, the most recently active first."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta

from django.db.models import Case, OuterRef, Q, QuerySet, Subquery, When
from django.http import HttpResponse
from django.shortcuts import redirect, render

from decisions.models import ReviewState
from handoffs import clock
from handoffs.models import Handoff, Task
from handoffs.text import fold
from handrail.search.words import plain, plain_query, ungrouped
from handrail.web.auth import PageRequest, page
from handrail.web.forms import Form, StringField
from handrail.web.paging import MOST_FILTERED, page_of

PAGE_LENGTH = 50
_ORDER = ("-updated_at", "-id")
_VIEWS = {
    "all": ("All", Q()),
    "waiting": ("Waiting", Q()),
    "open": ("Open", Q(state="open")),
    "loop": ("Loop or long run", Q(loop__isnull=False)),
    "stalled": ("Stalled", Q(state="open")),
    "done": ("Done", Q(state="done")),
    "closed": ("Closed", Q(state="closed")),
}


class TaskFilterForm(Form):
    view = StringField()
    q = StringField(strip=True)
    everything = StringField()


@page("GET")
def home(request: PageRequest, slug: str) -> HttpResponse:
    return redirect("tasks", request.current_user.enter(slug).slug)


@page("GET")
def task_list(request: PageRequest, slug: str) -> HttpResponse:
    project = request.current_user.enter(slug)
    query = TaskFilterForm(request.GET).cleaned()
    view, search = query["view"] if query["view"] in _VIEWS else "all", query["q"][:200]
    tasks = project.tasks.filter(_VIEWS[view][1]).order_by(*_ORDER)
    open_reviews = project.reviews.filter(state=ReviewState.OPEN)
    if view == "waiting":
        tasks = tasks.filter(pk__in=open_reviews.values("task_id"))
    if view == "stalled":
        tasks = tasks.filter(silent_since__lte=clock.now() - timedelta(minutes=project.stalled_minutes))
    is_cut = bool(search) and not query["everything"] and tasks[MOST_FILTERED:].exists()
    ids = _matching(tasks, search, is_cut=is_cut) if search else tasks.values_list("pk", flat=True)
    listing = page_of(request, ids, PAGE_LENGTH)
    shown = list(Task.objects.filter(pk__in=list(listing)).order_by(*_ORDER))
    for task in shown:
        task.project = project
    waiting = Counter(open_reviews.filter(task__in=shown).values_list("task_id", flat=True))
    # Traces and imports seldom state a goal, so show the first handoff's headline instead of a bare ref.
    firsts = Handoff.objects.filter(task__in=[task for task in shown if not task.goal], number=1)
    openings = dict(firsts.values_list("task_id", "headline"))
    context = {
        "listing": listing,
        "rows": [(task, waiting[task.pk], openings.get(task.pk, "")) for task in shown],
        "views": {name: label for name, (label, _) in _VIEWS.items()},
        "view": view,
        "search": search,
        "checked_only": MOST_FILTERED if is_cut else None,
    }
    return render(request, "tasks/task_list.html", context)


def _matching(tasks: QuerySet[Task], search: str, *, is_cut: bool) -> Iterator[int]:
    """Yield the ids of the tasks whose row in the list contains every word, ignoring case and accents.

    The words are compared in Python, because SQLite folds only ASCII and PostgreSQL's folding depends on its locale.
    With `is_cut`, an older task is found only by its whole ref.
    """
    words = plain_query(search).split()
    numbers = {word for word in words if re.search("[0-9]{4}", word)}  # a row may write these as 1,200
    opening = Handoff.objects.filter(task=OuterRef("pk"), number=1).values("headline")
    title = Case(When(goal="", then=Subquery(opening)), default="goal")
    rows = tasks.annotate(title=title).values_list("pk", "ref", "owner", "title")
    found = set()
    for pk, *texts in rows[:MOST_FILTERED] if is_cut else rows:
        row = plain(" ".join(filter(None, texts)))
        if all(word in row or (word in numbers and word in ungrouped(row)) for word in words):
            found.add(pk)
            yield pk
    if is_cut:
        yield from set(tasks.filter(folded_ref=fold(search)).values_list("pk", flat=True)) - found
