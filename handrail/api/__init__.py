"""The REST API, under /api/v1."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI, Swagger
from ninja.errors import HttpError, ValidationError
from ninja.openapi.schema import OpenAPISchema
from ninja.parser import Parser

from handrail.api import openapi
from handrail.api.response_headers import with_response_headers
from handrail.api.routes import (
    asking,
    briefings,
    config,
    contracts,
    decisions,
    events,
    files,
    handoffs,
    memory,
    operations,
    pauses,
    policy,
    reports,
    reviews,
    tasks,
    verdicts,
)
from handrail.api.routes.policy import evidence, spot_checks, standing
from handrail.web.errors import responses
from handrail.web.json_requests import read_body
from handrail.web.key_auth import KeyAuth


class Api(NinjaAPI):
    def get_openapi_schema(self, **options: Any) -> OpenAPISchema:
        return openapi.completed(super().get_openapi_schema(**options))

    def get_openapi_operation_id(self, operation: Any) -> str:
        return str(operation.view_func.__name__)


class StrictParser(Parser):
    def parse_body(self, request: HttpRequest) -> dict[str, Any]:
        return read_body(request)


api = Api(
    title="Handrail",
    version="1",
    description="Send `Authorization: Bearer KEY`. The key picks the project.",
    urls_namespace="api",
    auth=KeyAuth(),
    parser=StrictParser(),
    docs=Swagger(settings={"validatorUrl": None}),
)
api.add_decorator(with_response_headers, mode="view")
# A task's ref can contain slashes, so `/tasks/{ref}` would also match `/tasks/{ref}/briefing`. The `tasks` module must
# therefore come after every module that has such a longer route.
for module in (
    handoffs,
    operations,
    reviews,
    verdicts,
    asking,
    briefings,
    tasks,
    decisions,
    contracts,
    policy,
    config,
    pauses,
    evidence,
    spot_checks,
    standing,
    memory,
    events,
    reports,
    files,
):
    api.add_router("", module.router)


@api.exception_handler(ValidationError)
def invalid_request(request: HttpRequest, error: ValidationError) -> HttpResponse:
    problems = []
    for item in error.errors:
        place, *path = item["loc"]
        field = ".".join(map(str, path[1:] if place == "body" else path)) or "body"
        message = "is not a field of this request" if item["type"] == "extra_forbidden" else item["msg"]
        problems.append({"code": item["type"], "field": field, "message": f"`{field[:80]}`: {message}."})
    detail = " ".join(problem["message"] for problem in problems[:5])
    return responses.fail(request, 422, "invalid_request", detail, problems=problems[:50])


def refused(request: HttpRequest, error: Any) -> HttpResponse:
    # django-ninja wraps whatever a parser raises.
    cause = error.__cause__ if isinstance(error, HttpError) else error
    if response := responses.explain(request, cause):
        return response
    raise error


api.add_exception_handler(Exception, refused)
api.add_exception_handler(HttpError, refused)
