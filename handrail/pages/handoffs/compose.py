"""The page where a person pastes, uploads or types a handoff, and previews how it was parsed before saving it."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from decisions.intake import submission
from handoffs.digests import digest
from handoffs.document import Document, Kind
from handoffs.parsing import scalars
from handoffs.parsing.documents import read_document
from handoffs.parsing.outlines import ROUTING
from handoffs.parsing.text import decode, storable
from handoffs.projects.roles import require_contributor
from handrail.pages.cards.context import document_card
from handrail.web.auth import PageRequest, page
from handrail.web.errors.problems import status_of
from handrail.web.forms import MENDABLE, refusal, source_in, typed


@page("GET", "POST")
def compose(request: PageRequest, slug: str) -> HttpResponse:
    project, actor = request.current_user.enter(slug), request.current_user.actor
    if request.method != "POST":
        return _render(request, {"form": request.GET})
    require_contributor(project, actor, "add a handoff")
    form: dict[str, Any] = {**request.POST.dict(), "source": source_in(request)}
    try:
        if upload := request.FILES.get("file"):
            form |= {"source": storable(decode(upload.read())).replace("\r\n", "\n"), "filename": upload.name}
        document = _read(request, form)
        shown, problems = submission.preview(project, document, by=actor)
        seen = digest(shown.as_json())
        # Save only what was previewed. If anything has changed, the button shows a new preview instead.
        if form.get("save") == seen:
            handoff, is_new = submission.submit(project, document, by=actor)
            messages.success(request, f"Saved on {handoff.task.ref}." if is_new else "This was already there.")
            return redirect("handoff", slug, handoff.pk)
    except MENDABLE as error:
        return _render(request, {"form": form, **refusal(error)}, status_of(error))
    context = {"form": form, "card": document_card(shown), "problems": problems, "seen": seen}
    return _render(request, context)


def _read(request: PageRequest, form: dict[str, Any]) -> Document:
    given = {name: value for name in ROUTING if (value := typed(request, name, scalars.name))}
    document = read_document(form["source"].encode(), filename=form.get("filename") or "", given=given)
    if document.kind == "note" and not document.sender:
        return document.model_copy(update={"sender": request.current_user.person.username})
    return document


def _render(request: PageRequest, context: dict[str, Any], status: int = 200) -> HttpResponse:
    return render(request, "handoffs/compose.html", {**context, "kinds": list(Kind)}, status=status)
