"""The page on which an admin forgets a person.

Everything is posted, so that the name is in no URL and no log. The work is done in slices of a few seconds. Its state
travels in the form, signed, so the server stores nothing about the person and erases only what it showed.
"""

import tempfile
import threading
import time
from typing import Any, TypeVar, cast

from django.core import signing
from django.http import FileResponse, HttpResponse
from django.shortcuts import render
from pydantic import BaseModel

from handoffs import clock
from handoffs.errors import Conflict, Invalid
from handoffs.models import Project
from handoffs.text import fold
from handrail.audit.forgetting import erasing, exporting, finding
from handrail.audit.forgetting.state import Erasure, Item, Search, counted
from handrail.audit.scrubbing import scrub
from handrail.web.auth import PageRequest, administered, page
from handrail.web.errors.problems import status_of
from handrail.web.forms import FORM_ERRORS, ListField, ReasonForm, StringField, UnredactedField, error_context

MOST_ITEMS = 500  # Django accepts 1,000 fields in a form
SLICE_SECONDS = 4.0
SCRUB_SECONDS = 15.0  # after which the background job is left to do it
_VALID_SECONDS = 24 * 3600

State = TypeVar("State", bound=BaseModel)


class ForgetForm(ReasonForm):
    terms = UnredactedField()
    search = StringField()
    erasure = StringField()
    action = StringField()
    item = ListField()
    confirm = StringField()


@page("GET", "POST")
def forget(request: PageRequest, slug: str) -> HttpResponse:
    project = administered(request, slug, "forget a person")
    if request.method != "POST":
        return _show(request)
    context: dict[str, Any] = {"form": request.POST}
    try:
        form = ForgetForm(request.POST).cleaned()
        if form["erasure"]:
            return _erase(request, project, _opened(form["erasure"], Erasure, project))
        if not form["search"]:
            return _search(request, project, finding.start(project, form["terms"].splitlines(), most=MOST_ITEMS))
        search = _opened(form["search"], Search, project)
        if not search.is_finished:
            return _search(request, project, search)
        context |= _found(project, search, ticked=form["item"])
        chosen = _chosen(search, form["item"])
        if form["action"] == "export":
            return _export(project, search, chosen)
        if fold(form["confirm"]) != "erase":
            raise Invalid("confirmation_required", "Nothing was erased. To confirm, type the word erase.")
        return _erase(request, project, erasing.start(search, chosen, reason=form["reason"]))
    except FORM_ERRORS as error:
        return _show(request, status=status_of(error), **context, **error_context(error))


def _search(request: PageRequest, project: Project, search: Search) -> HttpResponse:
    finder, until = finding.Finder(project, search), time.monotonic() + SLICE_SECONDS
    finder.step()
    while not search.is_finished and time.monotonic() < until:
        finder.step()
    if search.is_finished:
        return _show(request, **_found(project, search))
    return _show(request, working=search, doing="Searching", field="search", state=_sealed(search, project))


def _found(project: Project, search: Search, ticked: list[str] | None = None) -> dict[str, Any]:
    rows = [(number, item, ticked is None or str(number) in ticked) for number, item in enumerate(search.in_order)]
    counts = counted(item.kind for item in search.in_order)
    return {"search": search, "rows": rows, "counts": counts, "state": _sealed(search, project)}


def _chosen(search: Search, ticked: list[str]) -> list[Item]:
    if chosen := [item for number, item in enumerate(search.in_order) if str(number) in ticked]:
        return chosen
    raise Invalid("nothing_chosen", "Tick at least one item.")


def _export(project: Project, search: Search, chosen: list[Item]) -> HttpResponse:
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    exporting.write(file, [(project, search, chosen)])
    file.seek(0)
    name = f"{project.slug}-personal-data-{clock.now().date()}.zip"
    return cast(HttpResponse, FileResponse(file, as_attachment=True, filename=name))


def _erase(request: PageRequest, project: Project, erasure: Erasure) -> HttpResponse:
    eraser, until = erasing.Eraser(project, erasure, by=request.current_user.actor), time.monotonic() + SLICE_SECONDS
    eraser.step()
    while erasure.waiting and time.monotonic() < until:
        eraser.step()
    if erasure.waiting:
        return _show(request, working=erasure, doing="Erasing", field="erasure", state=_sealed(erasure, project))
    return _show(request, erasure=erasure, counts=counted(erasure.erased), is_scrubbed=_scrub_for_a_while())


def _scrub_for_a_while() -> bool:
    stopping = threading.Event()
    timer = threading.Timer(SCRUB_SECONDS, stopping.set)
    timer.start()
    try:
        scrub(stopping)
    except Conflict:
        return False
    finally:
        timer.cancel()
    return True


def _show(request: PageRequest, *, status: int = 200, **context: Any) -> HttpResponse:
    return render(request, "audit/forget.html", context, status=status)


def _sealed(state: BaseModel, project: Project) -> str:
    return signing.dumps(state.model_dump(mode="json"), salt=_salt(type(state), project), compress=True)


def _opened(sealed: str, kind: type[State], project: Project) -> State:
    try:
        return kind.model_validate(signing.loads(sealed, salt=_salt(kind, project), max_age=_VALID_SECONDS))
    except signing.BadSignature:
        raise Invalid("search_expired", "This search is more than a day old, or was altered. Search again.") from None


def _salt(kind: type[BaseModel], project: Project) -> str:
    return f"handrail.forgetting.{kind.__name__}.{project.pk}"
