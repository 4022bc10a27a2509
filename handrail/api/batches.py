"""Submit many handoffs in one request. Each goes through `submit`, and a refusal undoes only its own item.

The items are written in steps, each with one lock and one commit. A step also stores, under the `Idempotency-Key`, how
the items so far ended. A retry therefore repeats those results, and goes on where the first request stopped.
"""

import json
import os
import threading
import time
from collections import defaultdict
from typing import Any
from uuid import UUID

from django.db import InterfaceError, OperationalError

from decisions.contracts import contracts_in_force
from decisions.intake.batches import Entry, Submit, in_one_transaction
from decisions.intake.screening import Prepared
from decisions.intake.submission import submit
from handoffs import clock
from handoffs.db.lookups import find_handoff
from handoffs.db.transaction import UnitOfWork, separate_write
from handoffs.digests import digest
from handoffs.errors import Conflict, Refused
from handoffs.models import Handoff, Status
from handoffs.parsing.json_text import item_texts
from handoffs.parsing.text import read_text
from handoffs.projects.roles import require_contributor
from handrail.api import serializers, submitting
from handrail.api.batch_reading import Item, read_items
from handrail.api.idempotency import earlier_write, has_key, keep_write
from handrail.api.response_headers import mark_as_repeat
from handrail.web import rate_limit
from handrail.web.errors import problems, responses
from handrail.web.helper_process import HelperProcess
from handrail.web.key_auth import ApiRequest

MOST_ITEMS = 100
STEP = 50
_PAUSE = 0.001  # seconds after a step, in which other writers, people among them, can take the lock

Result = dict[str, Any]
_in_progress: set[ApiRequest] = set()
_helper = HelperProcess()
# A project's batches queue here and not at its lock, so that only one of them can be ahead of a verdict.
_turns: defaultdict[int, threading.Lock] = defaultdict(threading.Lock)


def submit_all(request: ApiRequest) -> list[Result]:
    require_contributor(request.auth.project, request.auth.actor, "send a handoff")
    _in_progress.add(request)
    try:
        items = _read(request)
        with _turns[request.auth.project.pk]:
            return _write_in_steps(request, items)
    finally:
        _in_progress.remove(request)


def _read(request: ApiRequest) -> list[Item]:
    """If another batch keeps this process busy, read on a second core. Masking needs the database, so it stays here."""
    project, body = request.auth.project, read_text(request.body, content_type=request.META.get("CONTENT_TYPE", ""))
    texts, given = item_texts(body, most=MOST_ITEMS), submitting.routing_in(request)
    arguments = texts, given, project, contracts_in_force(project), request.auth.actor
    if len(_in_progress) > 1 and (os.cpu_count() or 1) > 1 and not project.masking_key:
        return _helper.call(read_items, *arguments)
    return read_items(*arguments)


def _write_in_steps(request: ApiRequest, read: list[Item]) -> list[Result]:
    asked = digest([item.identity for item in read])
    results: list[Result] = []
    while rest := read[len(results) :]:
        # The request itself has been counted against the rate limit, which pays for its first item.
        items = [_counted(request, item) if results or n else item.outcome for n, item in enumerate(rest[:STEP])]
        try:
            results += _write_step(request, items, results, asked)
        except (Refused, OperationalError, InterfaceError) as error:
            # With a key, a retry is safe. Without one, the sender must learn which items have been recorded.
            if not results or has_key(request):
                raise
            results += [_failed(request, error)] * len(rest)
        time.sleep(_PAUSE)
    return results


def _counted(request: ApiRequest, item: Item) -> Prepared | Refused:
    try:
        rate_limit.writes.count(request.auth.key_hash)
    except Refused as refusal:
        return refusal
    return item.outcome


def _write_step(request: ApiRequest, items: list[Prepared | Refused], before: list[Result], asked: str) -> list[Result]:
    def write(log: UnitOfWork, submit_entries: Submit[Result]) -> tuple[list[Result], bool]:
        # This is read in every step, because a retry can overtake the request that it repeats.
        endings = json.loads(earlier_write(request, body=asked) or "[]")[len(before) :]
        results = [_repeat(request, item, *ending, log=log) for item, ending in zip(items, endings, strict=False)]
        if new := items[len(results) :]:
            results += _judge(request, new, submit_entries)
            keep_write(request, json.dumps([_ending(each) for each in before + results]), at=clock.now(), body=asked)
        return results, bool(new)

    results, has_written = in_one_transaction(request.auth.project.pk, write)
    mark_as_repeat(request, not has_written)
    return results


def _judge(request: ApiRequest, items: list[Prepared | Refused], submit_entries: Submit[Result]) -> list[Result]:
    def describe(handoff: Handoff, is_new: bool) -> Result:
        return _recorded(request, handoff, 201 if is_new else 200)

    entries = [Entry(item, request.auth.actor, describe) for item in items if isinstance(item, Prepared)]
    judged = iter(submit_entries(entries))
    outcomes = [item if isinstance(item, Refused) else next(judged) for item in items]
    return [_failed(request, each) if isinstance(each, Refused) else each for each in outcomes]


def _recorded(request: ApiRequest, handoff: Handoff, status: int) -> Result:
    answer = serializers.handoff(request, handoff)
    if handoff.status == Status.INCOMPLETE:
        return _failed(request, submitting.incomplete(answer))
    return {"ok": True, "status": status, "handoff": answer}


def _failed(request: ApiRequest, error: Exception) -> Result:
    response = responses.explain(request, error)
    assert response is not None
    problem: Result = json.loads(response.content)
    if isinstance(problem.get("handoff"), str):  # the id of another handoff, which must not pass for the item's own
        problem["conflicts_with"] = problem.pop("handoff")
    return {"ok": False, "handoff": None} | problem


def _ending(result: Result) -> tuple[int, str | None, str | None]:
    """Return what is stored of a result. An error's words can quote a task's content, which erasure would miss here."""
    return result["status"], result["handoff"] and result["handoff"]["id"], result.get("code")


def _repeat(
    request: ApiRequest, item: Prepared | Refused, status: int, handoff_id: str | None, code: str, *, log: UnitOfWork
) -> Result:
    if handoff_id and (handoff := find_handoff(log.project, UUID(handoff_id))):
        return _recorded(request, handoff, status)
    refusal = item if isinstance(item, Refused) else _refusal_now(request, item, log)
    if refusal.code == code:
        return _failed(request, refusal)
    detail = "This item was refused when the batch was first sent. To try it again, use a new `Idempotency-Key`."
    return {"ok": False, "handoff": None} | problems.problem(status, code, detail)


def _refusal_now(request: ApiRequest, item: Prepared, log: UnitOfWork) -> Refused:
    """Try a refused item again and undo it, to get the words of its error, which were not stored."""
    try:
        with separate_write(log):
            submit(log.project, item, by=request.auth.actor)
            raise Conflict("undone", "It would be accepted now.")
    except Refused as refusal:
        return refusal
