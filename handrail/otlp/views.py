"""OTLP over HTTP."""

import logging

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST

from handoffs import clock
from handoffs.errors import Forbidden, Refused
from handrail.connect import refusals
from handrail.traces.processing import process_due_spans
from handrail.traces.storage import store
from handrail.traces.wire import replies, requests
from handrail.web.errors import database, problems
from handrail.web.key_auth import Caller, KeyAuth, awaits_body

logger = logging.getLogger(__name__)
_STATUS = {requests.TooLarge: 413, requests.Unsupported: 415}


@require_POST
def traces(request: HttpRequest) -> HttpResponse:
    encoding = replies.encoding_for(request.content_type or "")
    try:
        caller = _agent(request)
        if awaits_body(request):
            return HttpResponse(status=204)
        return HttpResponse(_export(request, caller, encoding), content_type=encoding)
    except Refused as error:
        status = _STATUS.get(type(error)) or problems.status_of(error)
        return _refuse(request, encoding, status, error.code, error.message, error.details.get("retry_after"))
    except (OperationalError, InterfaceError) as error:
        cause = database.cause_of(error)
        return _refuse(request, encoding, 503, database.CODE, cause.detail, cause.retry_after)
    except Exception:
        # Respond with 503: an exporter drops its spans after a 500, but resends them after a 503, which is safe.
        logger.exception("Cannot take these spans")
        detail = "Handrail failed to handle this. The server's log has the cause."
        return _refuse(request, encoding, 503, "server_error", detail, 5)


def _agent(request: HttpRequest) -> Caller:
    caller = KeyAuth()(request)
    if caller.actor.is_person:
        raise Forbidden("agents_only", "Traces take an agent key, not a personal one. `handrail key add` makes one.")
    return caller


def _export(request: HttpRequest, caller: Caller, encoding: str) -> bytes:
    batch = _read(request, encoding)
    store(caller.project, batch.spans, by=caller.actor, at=clock.now())
    refused = process_due_spans(caller.project.pk).refusals
    if batch.rejected:
        refusals.note(request, "bad_span", batch.reason)
    reason = f"{refused[0].message} Send traces with a key that speaks for any agent." if refused else ""
    if refused:
        refusals.note(request, refused[0].code, reason)
    return replies.success(encoding, batch.rejected + len(refused), f"{batch.reason} {reason}".strip())


def _read(request: HttpRequest, encoding: str) -> requests.Batch:
    # `request.body` is avoided because it enforces the smaller size limit meant for handoffs.
    body = request.read(requests.MAX_TRACE_BYTES + 1)
    if len(body) > requests.MAX_TRACE_BYTES:
        raise requests.TooLarge("too_large", requests.TOO_LARGE)
    body = requests.unzip(body, request.headers.get("Content-Encoding", ""))
    if encoding == replies.PROTOBUF:
        return requests.read_protobuf(body)
    # `curl -d` sends JSON with the wrong content type, so look at the body too.
    if request.content_type == replies.JSON or body.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
        return requests.read_json(body)
    detail = f"Send {replies.PROTOBUF} or {replies.JSON}. Set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf."
    raise requests.Unsupported("unsupported_type", detail)


def _refuse(
    request: HttpRequest, encoding: str, status: int, code: str, detail: str, retry_after: int | None
) -> HttpResponse:
    refusals.note(request, code, detail)
    response = HttpResponse(replies.failure(encoding, status, detail), status=status, content_type=encoding)
    if status == 401:
        response["WWW-Authenticate"] = "Bearer"
    if retry_after:
        response["Retry-After"] = str(retry_after)
    return response
