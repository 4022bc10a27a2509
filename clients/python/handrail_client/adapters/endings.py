"""Tidying up when a conversation moves on or ends."""

from handrail_client import asking, handing
from handrail_client.adapters.calls import Call
from handrail_client.connection import Connection, log, pages
from handrail_client.errors import HandrailError, Refused
from handrail_client.flows import Flow
from handrail_client.records import Json

MOVED_ON = "The end user spoke again before it was used."


def withdraw_earlier_turns(client: Connection, call: Call, **options: object) -> Flow[None]:
    """Withdraw what the thread's earlier turns left waiting, and their approved actions that never started."""
    try:
        for status in ("pending", "approved"):
            for raw in (yield from pages(client, "/handoffs", {"task": call.task_ref, "status": status}, **options)):
                run = raw["document"].get("run", {})
                is_unused = status == "pending" or (raw["kind"] == "action" and not raw["operation"])
                if is_unused and run.get("thread_id") == call.thread_id and run.get("turn_id", "") != call.turn_id:
                    yield from withdraw(client, raw["id"], MOVED_ON)
    except HandrailError as error:
        log.warning("The cards of earlier turns could not be withdrawn. %s", error)


def withdraw(client: Connection, handoff_id: str, reason: str) -> Flow[None]:
    try:
        yield from handing.withdraw(client, handoff_id, reason)
    except HandrailError as error:
        log.warning("Handoff %s is no longer needed, but was not withdrawn. %s", handoff_id, error)


def finish(client: Connection, task: str, summary: str) -> Flow[Json | None]:
    if not str(task or "").strip():
        raise ValueError("Give the ref of the task to finish.")
    try:
        return (yield from asking.finish(client, str(task), summary))
    except Refused as error:
        # A conversation in which no agent called a tool or handed off has no task.
        if error.status != 404:
            raise
    return None
