"""Helpers that build API responses: plain JSON, a page of a list, and a response to hold for long polling."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

from django.db.models import Model, QuerySet
from django.http import HttpResponse

from handoffs.db.transaction import require_unarchived
from handrail.api.requests import Paging
from handrail.web.key_auth import ApiRequest
from handrail.web.waiting import HEADER, Wait

Row = TypeVar("Row", bound=Model)
MAX_WAIT = 60
_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False)


def reply(answer: object, *, created: bool = False) -> HttpResponse:
    text = _ENCODER.encode(answer)
    return HttpResponse(text, content_type="application/json", status=201 if created else 200)


def page(
    rows: QuerySet[Row], paging: Paging, render: Callable[[list[Row]], list[Any]], *, by: str = "seq"
) -> HttpResponse:
    """Return one page of `rows`, oldest first.

    The column `by` only ever grows, so no row is skipped or listed twice.
    """
    if paging.cursor is not None:
        rows = rows.filter(**{f"{by}__gt": paging.cursor})
    return page_of(rows.order_by(by), paging.limit, render, by=by)


def page_of(
    rows: QuerySet[Row] | list[Row], limit: int, render: Callable[[list[Row]], list[Any]], *, by: str
) -> HttpResponse:
    found = list(rows[: limit + 1])
    following = str(getattr(found[limit - 1], by)) if len(found) > limit else None
    return reply({"items": render(found[:limit]), "next": following})


def hold_until_changed(
    request: ApiRequest, response: HttpResponse, *, seconds: float, subject: object = ""
) -> HttpResponse:
    """Mark the response so that `LongPoll` holds it for up to `seconds`, and reruns the view when `subject` changes."""
    if seconds:
        # The project's `last_seq` was loaded with the API key, before the subject was read, so the watcher cannot miss
        # a change made between the two reads.
        project = request.auth.project
        if subject:
            require_unarchived(project)  # nobody could end a wait in an archived project
        response[HEADER] = Wait(project.pk, project.last_seq, str(subject), min(seconds, MAX_WAIT)).encode()
    return response
