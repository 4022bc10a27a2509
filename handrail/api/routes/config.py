"""Routes for a project's whole configuration as one document."""

import json
from typing import Any, Literal

from django.http import HttpRequest, HttpResponse
from django.utils.crypto import salted_hmac
from ninja import Query, Router, Schema
from pydantic import Field
from typing_extensions import TypedDict

from handoffs.db.transaction import UnitOfWork, deferred_transaction, project_transaction
from handoffs.errors import Invalid
from handoffs.parsing.formats import read_value, starts_like_json
from handoffs.parsing.text import read_text
from handoffs.text import shorten
from handrail.api import schemas
from handrail.api.idempotency import earlier_write, keep_write
from handrail.api.openapi import TAKES_YAML
from handrail.api.response_headers import mark_as_repeat
from handrail.api.responses import reply
from handrail.config import applying
from handrail.config.exporting import Export
from handrail.config.plans import ConfigChange, SecretToEnter
from handrail.config.schema import json_schema
from handrail.web.key_auth import ApiRequest

router = Router(tags=["config"])
YAML = "application/yaml"
_GIVES_YAML = {"responses": {200: {"description": "OK", "content": {YAML: {"schema": {"type": "object"}}}}}}


class ConfigFormat(Schema):
    format: Literal["json", "yaml"] | None = Field(default=None, description="In place of the `Accept` header")


class Applying(Schema):
    dry_run: bool = Field(default=False, description="Say what would change, and change nothing")
    expected_revision: str = Field(default="", description="Refuse with 409 if the project is at another revision")


class ConfigPlan(TypedDict):
    applied: bool
    revision: str
    changes: list[ConfigChange]
    warnings: list[schemas.Problem]
    to_enter: list[SecretToEnter]


class _AlreadyApplied(Exception):
    """Holds the answer to an earlier request with the same `Idempotency-Key`."""


@router.get("/config", response=dict[str, Any], openapi_extra=_GIVES_YAML)
def get_config(request: ApiRequest, query: Query[ConfigFormat]) -> HttpResponse:
    """Get the project's configuration without its secrets. As YAML, it has the comments of the policy and contracts.

    The `ETag` is its revision.
    """
    export = Export(request.auth.project.pk)
    if query.format == "yaml" or (not query.format and request.get_preferred_type(["application/json", YAML]) == YAML):
        response = HttpResponse(export.as_yaml(), content_type=f"{YAML}; charset=utf-8")
    else:
        response = reply(export.as_json())
    response["ETag"], response["Vary"] = f'"{export.revision}"', "Accept"
    return response


@router.get("/config/schema", response=dict[str, Any], auth=None)
def get_config_schema(request: HttpRequest) -> HttpResponse:
    """Get the JSON Schema of a configuration. It needs no key, since an editor fetches it."""
    return reply(json_schema())


@router.post("/config/preview", response=ConfigPlan, openapi_extra=TAKES_YAML)
def preview_config(request: ApiRequest) -> HttpResponse:
    """Compare the configuration in the body with the project's. Nothing is changed, and any key may ask."""
    return reply(applying.preview_config(request.auth.project, read_text(request.body), by=request.auth.actor))


@router.put("/config", response=ConfigPlan, openapi_extra=TAKES_YAML)
def apply_config(request: ApiRequest, query: Query[Applying]) -> HttpResponse:
    """Apply a configuration, all or nothing (admins only). A section that it leaves out stays as it is.

    A 422 `invalid_config` lists each mistake with its line. To give the addresses of channels and webhooks too, send
    `{source, addresses}`, where `source` is the document's text.
    """
    for name in request.GET.keys() - Applying.model_fields.keys():
        # Other routes ignore these. Here a misspelt `dry_run` must not apply the document.
        message = f"Nothing was changed, because `{shorten(name, 40)}` is neither `dry_run` nor `expected_revision`."
        raise Invalid("invalid_request", message)
    project, (text, addresses) = request.auth.project, _read(request)
    expected = query.expected_revision or request.headers.get("If-Match", "").removeprefix("W/").strip('"*')
    asked = [text, salted_hmac("addresses", json.dumps(addresses, sort_keys=True)).hexdigest()]

    def stop_if_applied(log: UnitOfWork) -> None:
        if earlier := earlier_write(request, body=asked):
            raise _AlreadyApplied(earlier)

    try:
        with deferred_transaction(project.pk, on_lock=stop_if_applied):
            answer = applying.apply_config(
                project, text, by=request.auth.actor, addresses=addresses, expected=expected, dry_run=query.dry_run
            )
            if answer["applied"]:
                with project_transaction(project.pk) as log:
                    keep_write(request, json.dumps(answer), at=log.now, body=asked)
    except _AlreadyApplied as repeat:
        mark_as_repeat(request)
        answer = json.loads(repeat.args[0])
    return reply(answer)


def _read(request: HttpRequest) -> tuple[str, dict[str, str]]:
    """Return the document's text, and the addresses that came with it."""
    text = read_text(request.body)
    body = read_value(request.body) if starts_like_json(text) else None
    if not isinstance(body, dict) or "source" not in body:
        return text, {}
    source, addresses = body.pop("source"), body.pop("addresses", {})
    if body or not isinstance(addresses, dict) or not all(type(each) is str for each in (source, *addresses.values())):
        raise Invalid("invalid_request", "Send `source` as text, `addresses` as an object of texts, and nothing else.")
    return source, addresses
