"""Response headers that tell a client which query parameters were ignored, and whether its request was a repeat."""

import json
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any
from urllib.parse import quote

from django.http import HttpRequest, HttpResponse
from ninja.operation import Operation

from handoffs.credentials import remove_credentials
from handoffs.text import shorten
from handrail.api.ninja_internals import operation_of, query_parameters_of
from handrail.web.json_requests import REPEAT_HEADER

IGNORED_HEADER = "Handrail-Ignored-Parameters"
_IS_REPEAT = "handrail.is_repeat"
_MOST_NAMED = 10
# This route's body is passed unchanged to a model provider, and some providers refuse unknown schema keywords. So
# `ignored_parameters` is never added to it.
_BODY_IS_A_SCHEMA = "/contracts/{name}/schema"


def mark_as_repeat(request: HttpRequest, is_repeat: bool = True) -> None:
    """Make the response say that an earlier request did the work, and that this one changed nothing."""
    request.META[_IS_REPEAT] = is_repeat


def with_response_headers(run: Any) -> Callable[..., HttpResponse]:
    """Wrap the `run` method of a django-ninja operation, to report repeats and ignored parameters in its response."""
    operation = operation_of(run)
    single, repeatable = _parameters_of(operation)

    @wraps(run)
    def answer(request: HttpRequest, **path: Any) -> HttpResponse:
        response: HttpResponse = run(request, **path)
        if request.META.get(_IS_REPEAT):
            response[REPEAT_HEADER] = "true"
        if ignored := list(_ignored(request, single, repeatable))[:_MOST_NAMED]:
            names = [shorten(name, 60) for name in remove_credentials(ignored)[0]]
            response[IGNORED_HEADER] = ", ".join(quote(name, safe="=")[:200] for name in names)
            if "json" in response["Content-Type"] and not response.streaming and operation.path != _BODY_IS_A_SCHEMA:
                body = {**json.loads(response.content), "ignored_parameters": names}
                response.content = json.dumps(body, ensure_ascii=False)
        return response

    return answer


def _parameters_of(operation: Operation) -> tuple[set[str], set[str]]:
    """Return the names of the operation's query parameters, and the names of those that may be repeated."""
    declared = (operation.openapi_extra or {}).get("parameters", [])
    names, repeatable = query_parameters_of(operation)
    return names | {item["name"] for item in declared if item["in"] == "query"}, repeatable


def _ignored(request: HttpRequest, single: set[str], repeatable: set[str]) -> Iterator[str]:
    for name, values in request.GET.lists():
        if name in repeatable:
            continue
        if name not in single:
            yield name
        else:
            # When a parameter is given several times, only its last value is used.
            yield from (f"{name}={value}" for value in dict.fromkeys(values) if value != values[-1])
