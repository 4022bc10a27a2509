"""Commenting on lines without JavaScript. Each change draws the card again, with the drafts in its forms."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse

from decisions.models import Review
from handoffs.compare.patches import lines_of, read_patch
from handoffs.errors import Conflict, Invalid
from handoffs.projects.roles import require_role
from handoffs.text import shorten
from handrail.pages.cards.artifacts import form_of
from handrail.pages.inbox.forms import DraftForm, artifacts_on, drafts_context
from handrail.pages.inbox.views import find_review, show
from handrail.web.auth import PageRequest, page
from handrail.web.errors.problems import status_of
from handrail.web.forms import FORM_ERRORS
from handrail.web.line_drafts import Draft, read_drafts, version_of


@page("POST")
def draft_comment(request: PageRequest, review_id: UUID) -> HttpResponse:
    review, form = find_review(request, review_id), DraftForm(request.POST)
    require_role(review.project, request.current_user.roles[review.project], review.role, "comment on its lines")
    try:
        given = form.cleaned()
        drafts = read_drafts(given["comments"])
        if not review.is_open:
            raise Conflict("stale", f"This no longer waits for a verdict. {review.closing}")
        index = len(drafts) if given["index"] is None else given["index"]
        if given["index"] is None:
            drafts.append(_new_draft(review, given))
        elif given["remove"] or not given["text"]:
            del drafts[index : index + 1]
        elif index < len(drafts):
            drafts[index].text = given["text"]
    except FORM_ERRORS as error:
        is_on_the_form = review.is_open and error.code in ("unknown_line", "text_required")
        context = {"notice": error.message, "form": request.POST, **drafts_context(review, form.drafts())}
        context["unsent"] = "" if is_on_the_form else form.typed_words()
        return show(request, review, context, status=status_of(error))
    return show(request, review, {**drafts_context(review, drafts), "latest_draft": index})


def _new_draft(review: Review, given: dict[str, Any]) -> Draft:
    item = next((each for each in artifacts_on(review) if version_of(each) == given["version"]), None)
    if item is None:
        raise Conflict("stale", "This has changed since you saw it. Read it again, and then add your comment.")
    if not given["text"]:
        raise Invalid("text_required", "Write the comment that the agent should get.")
    wanted, lines = given["line"].replace("−", "-"), lines_of(item.content)
    if form_of(item) == "diff":
        # The reviewer types a number that the page shows, which is the file's. A comment counts the diff's own lines.
        patch = [line for line in read_patch(item.content) if given["file"] in ("", line.file)]
        numbers = {f"-{line.old}": line.number for line in patch if line.old}
        numbers |= {str(line.new): line.number for line in patch if line.new}
        # A diff without usable numbers shows none, so there the reviewer counts its lines.
        numbers = numbers or {str(line.number): line.number for line in patch}
        extent = "Use a number from the right-hand column, or one from the left with a minus sign."
    else:
        numbers = {str(number): number for number in range(1, len(lines) + 1)}
        extent = f"Its lines are 1 to {len(lines):,}."
    if wanted not in numbers:
        name = shorten(given["file"] or item.path)
        raise Invalid("unknown_line", f"{name} shows no line “{shorten(wanted, 20)}”. {extent}")
    line, place = numbers[wanted], f"old line {wanted[1:]}" if wanted.startswith("-") else f"line {wanted}"
    quote = lines[line - 1][:200]
    return Draft(artifact=item.path, line=line, text=given["text"], version=given["version"], place=place, quote=quote)
