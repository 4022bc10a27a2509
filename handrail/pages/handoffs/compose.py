"""The page where a person pastes, uploads or types a handoff, and previews how it was parsed before saving it."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from decisions.intake import submission
from handoffs.digests import digest
from handoffs.document import Document, Kind
from handoffs.parsing.detection.outlines import ROUTING
from handoffs.parsing.documents import read_document
from handoffs.parsing.text import decode
from handoffs.projects.roles import require_contributor
from handrail.pages.cards.handoff import document_card
from handrail.web.auth import PageRequest, page
from handrail.web.errors.problems import status_of
from handrail.web.forms import FORM_ERRORS, Form, NameField, SourceField, StringField, error_context


class DocumentForm(Form):
    source = SourceField()
    filename = StringField()
    save = StringField()  # the digest of the preview that the person saw


# `from` is a Python keyword, so these fields cannot be declared in a class body.
RoutingForm: type[Form] = type("RoutingForm", (Form,), {name: NameField() for name in ROUTING})


@page("GET", "POST")
def compose(request: PageRequest, slug: str) -> HttpResponse:
    project, actor = request.current_user.enter(slug), request.current_user.actor
    if request.method != "POST":
        return _render(request, {"form": request.GET})
    require_contributor(project, actor, "add a handoff")
    form: dict[str, Any] = request.POST.dict() | DocumentForm(request.POST).cleaned()
    try:
        if upload := request.FILES.get("file"):
            form |= {"source": SourceField().clean(decode(upload.read())), "filename": upload.name}
        document = _read(request, form)
        shown, problems = submission.preview(project, document, by=actor)
        seen = digest(shown.as_json())
        # Save only what was previewed. If anything has changed, the button shows a new preview instead.
        if form["save"] == seen:
            handoff, is_new = submission.submit(project, document, by=actor)
            messages.success(request, f"Saved on {handoff.task.ref}." if is_new else "This was already there.")
            return redirect("handoff", slug, handoff.pk)
    except FORM_ERRORS as error:
        return _render(request, {"form": form, **error_context(error)}, status_of(error))
    context = {"form": form, "card": document_card(shown, project=project), "problems": problems, "seen": seen}
    return _render(request, context)


def _read(request: PageRequest, form: dict[str, Any]) -> Document:
    given = {name: value for name, value in RoutingForm(request.POST).cleaned().items() if value}
    document = read_document(form["source"].encode(), filename=form.get("filename") or "", given=given)
    if document.kind == "note" and not document.sender:
        return document.model_copy(update={"sender": request.current_user.person.username})
    return document


def _render(request: PageRequest, context: dict[str, Any], status: int = 200) -> HttpResponse:
    return render(request, "handoffs/compose.html", {**context, "kinds": list(Kind)}, status=status)
