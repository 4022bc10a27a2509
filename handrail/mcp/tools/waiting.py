"""Waiting for a person. `LongPoll` holds the API's response, so a wait uses no thread or database connection."""

from handoffs.errors import Refused
from handrail.mcp.rest import Rest
from handrail.mcp.tools import reports
from handrail.mcp.tools.reports import Json


async def for_handoff(rest: Rest, handoff: Json, seconds: float) -> Json:
    if (handoff["status"] == "pending" or handoff["pause"]) and seconds:
        handoff = await _later(rest, "handoff", handoff["id"], seconds, through_pause="true")
    return reports.handoff(handoff)


async def for_review(rest: Rest, review: Json, seconds: float) -> Json:
    if review["state"] == "open" and seconds:
        review = await _later(rest, "review", review["id"], seconds)
    return reports.review(review)


async def _later(rest: Rest, kind: str, id: str, seconds: float, **query: str) -> Json:
    try:
        answer: Json = await rest.get(f"/{kind}s/{id}", wait=seconds, **query)
    except Refused as error:
        # The request was recorded, so give the model its id and make clear that it need not be sent again.
        error.details |= {kind: id, "next": f"It was recorded, but the wait failed. Call wait with this {kind}_id."}
        raise
    return answer
