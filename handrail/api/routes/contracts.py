from dataclasses import asdict
from typing import Any

from django.http import HttpResponse
from ninja import Query, Router

from decisions import contracts
from decisions.replay import replay
from handoffs import clock
from handoffs.contracts.form_schema import json_schema
from handoffs.contracts.parsing import read_contract
from handoffs.models import ContractVersion
from handoffs.parsing.text import decode
from handrail.api import schemas, serializers
from handrail.api.idempotency import idempotent_change, idempotent_create
from handrail.api.openapi import TAKES_YAML
from handrail.api.requests import Paging, Version
from handrail.api.responses import page, reply
from handrail.web.key_auth import ApiRequest

router = Router(tags=["contracts"])


@router.get("/contracts", response=schemas.Page[schemas.Contract])
def list_contracts(request: ApiRequest, paging: Query[Paging]) -> HttpResponse:
    """List the contracts that are in force."""
    rows = request.auth.project.contracts.filter(in_force=True)
    return page(rows, paging, lambda found: [_answer(row) for row in found], by="id")


@router.post("/contracts/replay", response=schemas.Replay, openapi_extra=TAKES_YAML)
def replay_contract(request: ApiRequest, paging: Query[Paging], observed: bool = False) -> HttpResponse:
    """List the past handoffs that the draft contract in the body would have stopped, newest first."""
    contract = read_contract(decode(request.body), default_name="draft")
    result = replay(request.auth.project, contract, limit=paging.limit, before=paging.cursor, observed=observed)
    handoffs = serializers.handoffs(request, [handoff for handoff, _ in result.stopped])
    items = [
        {**handoff, "problems": [problem.as_json() for problem in problems]}
        for handoff, (_, problems) in zip(handoffs, result.stopped, strict=True)
    ]
    counts = {"checked": result.checked, "observed_left_out": result.observed_left_out, "total": asdict(result.total)}
    return reply({"items": items, "next": str(result.next) if result.next else None, **counts})


@router.get("/contracts/{name}", response=schemas.Contract)
def get_contract(request: ApiRequest, name: str, query: Query[Version]) -> HttpResponse:
    return reply(_answer(contracts.get_contract(request.auth.project, name, query.version)))


@router.put("/contracts/{name}", response={201: schemas.Contract, 200: schemas.Contract}, openapi_extra=TAKES_YAML)
def save_contract(request: ApiRequest, name: str) -> HttpResponse:
    """Save a contract (admins only).

    Changed text makes a new version. Unchanged text returns 200 and changes nothing.
    """
    project, by, source = request.auth.project, request.auth.actor, decode(request.body)
    saved, is_new = idempotent_create(
        request,
        project.contracts.all(),
        lambda: contracts.save_contract(project, source, name=name, by=by),
        body=source,
    )
    return reply(_answer(saved), created=is_new)


@router.delete("/contracts/{name}", response=schemas.Contract)
def retire_contract(request: ApiRequest, name: str) -> HttpResponse:
    """Retire a contract (admins only). It stops applying, but its versions are kept."""
    project, by = request.auth.project, request.auth.actor
    rows = project.contracts.all()
    return reply(
        _answer(idempotent_change(request, rows, lambda: contracts.retire_contract(project, name, by=by), body=""))
    )


@router.get("/contracts/{name}/schema", response=dict[str, Any])
def get_contract_schema(request: ApiRequest, name: str, query: Query[Version]) -> HttpResponse:
    """Get the JSON Schema of the fields that the sending model must fill in."""
    return reply(json_schema(contracts.get_contract(request.auth.project, name, query.version).contract))


def _answer(row: ContractVersion) -> schemas.Contract:
    return {
        "name": row.name,
        "version": row.version,
        "in_force": row.in_force,
        "contract": row.spec,
        "source": row.source,
        "actor": row.actor,
        "created_at": clock.stamp(row.created_at),
    }
