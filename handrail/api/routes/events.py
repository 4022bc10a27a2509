import re

from django.db.models import Q
from django.http import HttpResponse
from ninja import Query, Router
from pydantic import Field

from handoffs.db.lookups import stored_ref
from handoffs.parsing import scalars
from handoffs.text import fold, shorten
from handrail.api import schemas
from handrail.api.requests import Paging, Waiting, moment_in
from handrail.api.responses import hold_until_changed, page_of
from handrail.web.event_json import Event, event_json
from handrail.web.key_auth import ApiRequest

router = Router(tags=["events"])
_MOST_TYPES = 100


class Following(Paging, Waiting):
    after: int = Field(default=0, ge=0, lt=2**63, description="The `seq` of the last event that you have")
    type: list[str] = Field(default=[], description="Such as `review.opened` or `review.*`; commas separate several")
    task: str = Field(default="", description="A task's ref")
    since: str = Field(default="", description="A time: events recorded then or later")
    until: str = Field(default="", description="A time: events recorded before then")


@router.get("/events", response=schemas.Page[Event])
def list_events(request: ApiRequest, query: Query[Following]) -> HttpResponse:
    """List events. With `wait`, the response is held until a later event matches the filters or the time is up."""
    project, after = request.auth.project, max(query.after, query.cursor or 0)
    conditions = {"at__gte": moment_in(query.since, "since"), "at__lt": moment_in(query.until, "until")}
    rows = project.events.filter(_of_types(query.type), seq__gt=after)
    rows = rows.filter(**{name: value for name, value in conditions.items() if value})
    if query.task:
        rows = rows.filter(task__project=project, task__folded_ref=fold(stored_ref(project, query.task)))
    found = list(rows.select_related("task").order_by("seq")[: query.limit + 1])
    response = page_of(found, query.limit, lambda events: [event_json(event) for event in events], by="seq")
    return response if found else hold_until_changed(request, response, seconds=query.wait)


def _of_types(values: list[str]) -> Q:
    names = {name.strip() for value in values for name in value.lower().split(",")} - {""}
    if len(names) > _MOST_TYPES:
        raise scalars.wrong("type", f"can name at most {_MOST_TYPES} types. Use a family, such as review.*.")
    wanted = Q()
    for name in names:
        if not (match := re.fullmatch(r"([a-z_]+)(?:\.\*|(\.[a-z_]+))?", name)):
            raise scalars.wrong("type", f"is “{shorten(name, 40)}”. Write it like review.opened, or review.* for all.")
        wanted |= Q(type=name) if match[2] else Q(type__startswith=f"{match[1]}.")
    return wanted
