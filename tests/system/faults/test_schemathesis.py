"""Requests made from the OpenAPI document get no 500, and answers that the document describes."""

import re
from collections import Counter, defaultdict

import pytest
import requests
import schemathesis
from hypothesis import Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.support.clients import ok
from tests.system.faults.form import LONG, SEED
from tests.system.faults.stock import Stock

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
ON_BOTH_IF_LONG = pytest.mark.slow if LONG else pytest.mark.once
# These end what the other routes need.
LAST = ("retire_contract", "finish_task", "erase_content", "hold_task", "set_pause")


class Run:
    def __init__(self, server, session, stock):
        self.url, self.session, self.stock = server.url, session, stock
        self.statuses, self.counts = defaultdict(set), Counter()

    def send(self, case, holder):
        if isinstance(wait := case.query.get("wait"), list):
            wait = wait[-1] if wait else None
        if _seconds(wait) > 0.01:
            case.query["wait"] = 0.01  # a longer wait is no hang
        headers = {"Authorization": f"Bearer {holder.key}"}
        response = case.call(self.url, self.session, headers, timeout=30, allow_redirects=False)
        case.validate_response(response, checks=CHECKS)
        self.statuses[name_of(case.operation)].add(response.status_code)
        self.counts[response.status_code] += 1
        return response

    def send_as_meant(self, operation, holder):
        return self.send(operation.Case(**self.stock.request(name_of(operation), operation.path)), holder)

    def send_generated(self, operation, holders, mode, examples):
        @seed(SEED)
        @settings(max_examples=examples, phases=[Phase.generate])  # what a request changed cannot be undone to shrink
        @given(operation.as_strategy(mode), st.randoms(use_true_random=True))
        def check(case, random):
            self.stock.mix_into(case, name_of(operation), random)
            for holder in random.sample(holders, len(holders)):
                self.send(case, holder)

        check()


def _seconds(wait):
    try:
        return float(wait)
    except (TypeError, ValueError, OverflowError):
        return 0


def name_of(operation):
    return operation.definition.raw["operationId"]


@pytest.fixture
def operations(server, agent):
    schema = schemathesis.openapi.from_dict(ok(agent.get("/openapi.json")))
    schema.config.generation.update(with_security_parameters=False)
    return sorted((found.ok() for found in schema.get_all_operations()), key=lambda found: name_of(found) in LAST)


@pytest.fixture
def run(server, agent, admin):
    with requests.Session() as session:
        session.trust_env = False
        yield Run(server, session, Stock(agent, admin))


def test_every_route_succeeds_with_an_answer_that_the_document_describes(operations, run, agent, admin):
    answers = {}
    for operation in operations:
        name = name_of(operation)
        answers[name] = run.send_as_meant(operation, agent if name in ("start_operation", "report_result") else admin)

    assert {name: statuses for name, statuses in run.statuses.items() if not statuses <= {200, 201}} == {}
    # An empty list would agree with any description of its items.
    empty = [name for name, answer in answers.items() if re.search(rb'"items": ?\[\]|\A\Z', answer.content)]
    assert not empty, " ".join(empty)


@pytest.mark.once
def test_the_configuration_as_yaml_is_what_the_document_describes(operations, run, admin):
    [operation] = [each for each in operations if name_of(each) == "get_config"]

    assert run.send(operation.Case(query={"format": "yaml"}), admin).content.startswith(b"# yaml")


@ON_BOTH_IF_LONG
def test_generated_requests_are_never_the_servers_fault(operations, run, agent, admin, record_property):
    for operation in operations:
        run.send_generated(operation, (admin, agent), GenerationMode.POSITIVE, 40 if LONG else 2)
        if (operation.body or operation.query) and (LONG or operation.method != "get"):
            run.send_generated(operation, (admin, agent), GenerationMode.NEGATIVE, 20 if LONG else 1)

    record_property("figures", f"{len(operations)} operations; answers by status: {dict(sorted(run.counts.items()))}")
    assert [name for name, statuses in run.statuses.items() if statuses <= {401, 403, 404}] == []
