"""Tests a policy against people's verdicts, as from a project's own test suite."""

from datetime import datetime

from handrail_client.connection import Connection, request
from handrail_client.flows import Flow
from handrail_client.records import Json
from handrail_client.values import as_json


def wrongly_allowed(self: Connection, policy: str, *, since: datetime | str = "") -> Flow[list[Json]]:
    """The requests that people objected to and that this policy, in YAML or JSON, would allow. Nothing is saved."""
    params = as_json({"since": since})
    answer = yield from request(
        self, "POST", "/policy/test", policy.encode(), params=params, content_type="application/yaml", answer_within=600
    )
    return list(answer["items"])
