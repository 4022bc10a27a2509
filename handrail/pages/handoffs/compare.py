"""Any two handoffs of a project, side by side."""

import re
from urllib.parse import unquote

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from handoffs.db.lookups import get_task
from handoffs.errors import Invalid, NotFound, Refused
from handoffs.models import Handoff, Project
from handoffs.parsing.text import storable
from handoffs.text import shorten
from handrail.pages.handoffs.differences import fields_of
from handrail.web.auth import PageRequest, page
from handrail.web.forms import Form, ListField, StringField, error_context

_ID = re.compile(r"(?:.*/handoffs/)?([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?:[?#].*)?", re.IGNORECASE)
_ENTRY = re.compile(r"[^?]*?/p/([\w-]+)/tasks/([^?#]+)\?(?:[^#]*&)?handoff=([0-9]{1,9})(?:[&#].*)?")
_NUMBERED = re.compile(r"(?:(.*)#)?\s*([0-9]{1,9})")


class CompareForm(Form):
    task = StringField(strip=True)
    handoff = ListField()

    def clean_handoff(self) -> list[str]:
        return [name.strip() for name in self.cleaned_data["handoff"] if name.strip()]


@page("GET")
def compare(request: PageRequest, slug: str) -> HttpResponse:
    project = request.current_user.enter(slug)
    query = CompareForm(request.GET).cleaned()
    ref, names = query["task"], query["handoff"]
    context: dict[str, object] = {"ref": ref, "names": [*names, "", ""][:2]}
    if not names:
        return render(request, "handoffs/compare.html", context)
    try:
        if len(names) > 2:
            chosen = shorten(", ".join(names))
            raise Invalid(
                "too_many", f"Two handoffs can be compared at a time, and {len(names)} were chosen: {chosen}."
            )
        found = [_find(project, ref, name) for name in names]
        if len(found) == 2 and found[0] == found[1]:
            raise Invalid("same_handoff", "Both name the same handoff. Choose another to compare it with.")
    except Refused as error:
        return render(
            request,
            "handoffs/compare.html",
            context | error_context(error),
            status=404 if isinstance(error, NotFound) else 400,
        )
    if len(found) == 1:
        number, path = found[0].number, reverse("task", args=[slug, found[0].task.ref])
        return redirect(f"{path}?handoff={number}&with={number}#handoff-{number}")
    first, second = sorted(found, key=lambda handoff: (handoff.occurred_at, handoff.seq))
    fields = fields_of(first, second)
    context = {
        "ref": first.task.ref,
        "names": [f"{handoff.task.ref}#{handoff.number}" for handoff in (first, second)],
        "pair": (first, second),
        "one_task": first.task_id == second.task_id,
        "changed": [field for field in fields if field.how],
        "same": [field for field in fields if not field.how],
    }
    return render(request, "handoffs/compare.html", context)


def _find(project: Project, ref: str, name: str) -> Handoff:
    """Find a handoff by its id, the URL of its page or timeline entry, `REF#7`, or its number in the task `ref`."""
    handoffs: QuerySet[Handoff]
    if len(name) > 2000:
        raise Invalid("bad_handoff", f"“{shorten(name)}” is too long to name a handoff.")
    if found := _ID.fullmatch(name):
        handoffs = project.handoffs.filter(pk=found[1])
    elif found := _ENTRY.fullmatch(name):
        if found[1] != project.slug:
            raise NotFound("That address is in another project. Both handoffs must be in this one.")
        handoffs = get_task(project, storable(unquote(found[2]))).handoffs.filter(number=found[3])
    elif (found := _NUMBERED.fullmatch(name)) and (found[1] or ref):
        handoffs = get_task(project, found[1] or ref).handoffs.filter(number=found[2])
    else:
        raise Invalid("bad_handoff", f"“{shorten(name)}” names no handoff. Write its task and number, as in SUP-14#3.")
    if handoff := handoffs.select_related("task").first():
        return handoff
    raise NotFound(f"There is no handoff {shorten(name)} in this project.")
