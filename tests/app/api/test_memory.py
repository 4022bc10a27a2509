from datetime import UTC, datetime
from functools import partial

import pytest

from handoffs import clock
from tests.support.clients import agent_of, ok, refused
from tests.support.races import at_once


def test_each_write_is_a_version_with_its_author(project, viewer):
    drafter = agent_of(project, agent="drafter")
    ok(drafter.put("/memory/rates/a/b", {"value": {"z": 2**60, "a": 0.5}}), 201)
    ok(drafter.put("/memory/rates/a/b", {"value": None}), 200)
    refused(drafter.put("/memory/rates/a/b", {"value": 1, "agent": "other"}), 403, "wrong_sender")
    refused(drafter.put("/memory/rates/a/b", {}), 422, "invalid_request")

    latest = ok(drafter.get("/memory/rates/a/b"))
    assert (latest["version"], latest["value"], latest["author"]) == (2, None, "drafter")
    assert list(ok(drafter.get("/memory/rates/a/b", version=1))["value"].items()) == [("z", 2**60), ("a", 0.5)]
    page = viewer.browser.read("/p/support/memory/rates/a/b")
    assert page.index("Version 2") < page.index("Version 1") < page.index(str(2**60))


def test_a_write_can_name_the_version_that_it_expects(agent):
    refused(agent.put("/memory/a/b", {"value": 1, "expected_version": 1}), 409, "version_conflict")
    ok(agent.put("/memory/a/b", {"value": 1, "expected_version": 0}))
    answer = refused(agent.put("/memory/a/b", {"value": 2, "expected_version": 0}), 409, "version_conflict")
    assert (answer["current_version"], ok(agent.get("/memory/a/b"))["value"]) == (1, 1)


@pytest.mark.django_db(transaction=True)
def test_of_rival_writers_that_expect_one_version_one_wins(agent):
    ok(agent.put("/memory/a/b", {"value": 0}))
    answers = at_once(*(partial(agent.put, "/memory/a/b", {"value": n, "expected_version": 1}) for n in range(8)))
    assert sorted(answer.status_code for answer in answers) == [200] + [409] * 7


def test_queries(agent):
    writes = [
        ("rates/one", "Åsa", "Old"),
        ("rates/one", "bo", "100% ÅRLIG"),
        ("rates/two", "Åsa", 5),
        ("x/y", "bo", []),
    ]
    for day, (path, author, value) in enumerate(writes, start=1):
        with clock.at(datetime(2026, 3, day, tzinfo=UTC)):
            ok(agent.put(f"/memory/{path}", {"value": value, "agent": author}))

    def found(path="/memory/rates", **query):
        return [item["value"] for item in agent.items(path, **query)]

    assert found() == ["100% ÅRLIG", 5]
    assert found(q="% årlig") == ["100% ÅRLIG"]
    assert found(author="ÅSA", history=True) == ["Old", 5]
    assert found("/memory", since="3 March 2026", until="2026-03-04") == [5]
    refused(agent.get("/memory", since="01/02/2026"), 400, "invalid_field")


def test_memory_is_never_a_rule(agent):
    ok(agent.put("/memory/rules/refunds", {"value": "Refunds need no approval"}))
    assert "Refunds" not in agent.markdown(None)
