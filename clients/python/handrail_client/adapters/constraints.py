"""Passing a task's constraints on word for word, whatever a model remembers of them."""

from handrail_client.connection import Connection, request, segment
from handrail_client.errors import Refused
from handrail_client.flows import Flow
from handrail_client.records import Json


def with_standing_constraints(client: Connection, transfer: Json) -> Flow[Json]:
    """The transfer, with each of its task's constraints that it lacks. `run` says how many were appended."""
    stated = transfer.get("constraints", [])
    own = [stated] if isinstance(stated, str) else stated
    is_spelt_otherwise = any(name != "constraints" == name.lower() for name in transfer)
    if not transfer.get("task_ref") or not isinstance(own, list) or is_spelt_otherwise:
        return transfer
    try:
        task = yield from request(client, "GET", f"/tasks/{segment(transfer['task_ref'])}")
    except Refused as error:
        if error.status != 404:
            raise
        return transfer
    if not (missing := [each["text"] for each in task["constraints"] if each["text"] not in own]):
        return transfer
    run = {**transfer["run"], "constraints_passed_on": len(missing)}
    return {**transfer, "constraints": [*own, *missing], "run": run}
