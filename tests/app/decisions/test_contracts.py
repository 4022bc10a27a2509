import json

import pytest
import yaml
from jsonschema import Draft202012Validator

from handoffs.models import Event
from tests.support.clients import SAMPLES, codes, ok, refused

CONTRACT = (SAMPLES / "contracts/research-to-draft.yaml").read_text()
HANDOFF = (SAMPLES / "handoffs/research-to-draft.yaml").read_text()


def send(agent, text=HANDOFF):
    return agent.request("POST", "/handoffs", content=text, headers={"Content-Type": "application/yaml"})


def problems(response):
    return [(p["field"], p["code"]) for p in refused(response, 422, "incomplete")["problems"]]


@pytest.fixture
def term(agent, approver):
    return approver.approve(agent.propose())


@pytest.fixture
def contract(admin, term):
    return ok(admin.put("/contracts/research-to-draft", CONTRACT), 201)


def test_the_sample_meets_its_contract_and_its_constraints_then_stand(agent, reviewer, contract):
    handoff = reviewer.approve(ok(send(agent), 201))

    assert handoff["contracts"] == [{"name": "research-to-draft", "version": 1}]
    standing = [item["text"] for item in agent.task("SUP-14")["constraints"]]
    assert standing == ["jurisdiction: Sweden", "deadline: 2027-01-15", "max_pages: 12"]


@pytest.mark.parametrize("line", ["", "jurisdiction:", 'jurisdiction: "  "', "jurisdiction: []", "jurisdiction: ~"])
def test_without_its_jurisdiction_it_is_stopped_and_replay_finds_it(agent, contract, line):
    ok(send(agent))
    answer = refused(send(agent, HANDOFF.replace("jurisdiction: Sweden", line)), 422, "incomplete")

    [problem] = answer["problems"]
    assert (problem["code"], problem["field"], problem["type"]) == ("missing_field", "jurisdiction", "constraint")
    assert "constraint `jurisdiction`" in problem["message"]
    events = Event.objects.count()
    replay = ok(agent.post("/contracts/replay", CONTRACT))
    assert [(item["id"], item["problems"]) for item in replay["items"]] == [(answer["handoff"]["id"], [problem])]
    assert (replay["checked"], Event.objects.count()) == (2, events)


def test_every_problem_comes_back_at_once(agent, contract):
    text = HANDOFF.replace("2027-01-15", "01/02/2027").replace("max_pages: 12", "max_pages: 0")
    text = text.replace("term: D-1", "term: two years").replace("0.95", "0.5").replace("/summary.md", "/old-summary.md")
    assert problems(send(agent, text.replace("audience:", "readers:"))) == [
        ("audience", "missing_field"),
        ("deadline", "invalid_field"),
        ("max_pages", "invalid_field"),
        ("term", "decision_required"),
        ("artifacts", "missing_artifact"),
        ("quality.completeness", "below_threshold"),
    ]


def test_spellings_of_names_and_dates_do_not_change_the_result(agent, reviewer, contract):
    text = HANDOFF.replace("deadline: 2027-01-15", "Deadline: 15 January 2027").replace("max_pages", "maxPages")
    reviewer.approve(ok(send(agent, text.replace("to: drafter", "to: ＤＲＡＦＴＥＲ-2").replace("D-1", "d-1"))))
    assert agent.task("SUP-14")["constraints"][1]["text"] == "deadline: 2027-01-15"


def test_every_matching_contract_applies_and_no_other(agent, admin):
    ok(admin.put("/contracts/all", "fields: {budget: fact, extra: {required: false}}"))
    ok(admin.put("/contracts/legal", "applies_to: {to: [lawyer, notary]}\nfields: {court: constraint}"))
    ok(admin.put("/contracts/refunds", "applies_to: {kind: action, tool: refund}\nfields: {invoice: fact}"))

    assert problems(agent.try_hand_off(to="Lawyer")) == [("budget", "missing_field"), ("court", "missing_field")]
    assert agent.hand_off(budget=0)["contracts"] == [{"name": "all", "version": 1}]
    assert agent.delegate("researcher", "lawyer", "Look")["contracts"] == []
    assert agent.act(arguments={"invoice": 7})["status"] == "pending"


def test_a_handoff_keeps_the_version_that_it_met(agent, admin):
    ok(admin.put("/contracts/all", "fields: {budget: fact}"), 201)
    first = agent.hand_off(budget=5)
    assert ok(admin.put("/contracts/all", "fields: {budget: fact}"), 200)["version"] == 1
    assert ok(admin.put("/contracts/all", "fields: {cost: fact}"), 201)["version"] == 2

    assert agent.reread(first)["contracts"] == [{"name": "all", "version": 1}]
    assert list(ok(agent.get("/contracts/all", version=1))["contract"]["fields"]) == ["budget"]
    ok(admin.request("DELETE", "/contracts/all"))
    assert (agent.hand_off(task_ref="SUP-2")["contracts"], agent.items("/contracts")) == ([], [])


def test_only_admins_write_contracts(approver):
    refused(approver.put("/contracts/all", "fields: {a: fact}"), 403, "role_required")


def test_a_transfer_to_nobody_is_checked_again_for_whoever_claims_it(agent, admin):
    ok(admin.put("/contracts/legal", "applies_to: {to: lawyer}\nfields: {court: constraint}"))
    ok(admin.put("/contracts/clerical", "applies_to: {to: clerk}\nfields: {desk: constraint}"))
    free = admin.approve(agent.hand_off(to=None, desk=4))

    assert problems(agent.try_hand_off("lawyer")) == [("court", "missing_field")]
    assert problems(agent.post(f"/handoffs/{free['id']}/readback", {"agent": "lawyer"})) == [("court", "missing_field")]
    assert agent.task()["owner"] is None
    ok(agent.post(f"/handoffs/{free['id']}/readback", {"agent": "clerk"}))
    assert (agent.task()["owner"], agent.task()["constraints"][0]["text"]) == ("clerk", "desk: 4")
    refused(agent.post(f"/handoffs/{free['id']}/readback", {"agent": "other"}), 409, "already_claimed")


@pytest.mark.parametrize(
    ("text", "field", "line", "cause"),
    [
        ("fields: {}\nreqired_artifacts: [a]", "reqired_artifacts", 2, "`required_artifacts`"),
        ("fields:\n  a:\n    type: fakt", "fields.a.type", 3, "fact, constraint, decision"),
        ("fields:\n  a: {schema: {type: text}}", "fields.a.schema.type", 2, "not valid JSON Schema"),
        ("fields:\n  a: {schema: {minimun: 1}}", "fields.a.schema.minimun", 2, "`minimum`"),
        ("fields:\n  a: {schema: {$ref: 'http://127.0.0.1/s'}}", "fields.a.schema.$ref", 2, "ever fetched"),
        ("fields:\n  a: {schema: {allOf: [{$ref: '#'}]}}", "fields.a.schema", 2, "without end"),
        ("fields:\n  a: {schema: {pattern: '(?=a)'}}", "fields.a.schema.pattern", 2, "RE2"),
        ("fields:\n  a: {schema: {patternProperties: {}}}", "fields.a.schema.patternProperties", 2, "supported"),
        ("fields:\n  a: {schema: {format: dates}}", "fields.a.schema.format", 2, "`date`"),
        ("thresholds: {a: high}", "thresholds.a", 1, "number"),
        ("name: other", "name", 1, "saved as x"),
        ("- a", "", None, "key: value"),
    ],
)
def test_a_bad_contract_is_refused_with_the_place(admin, text, field, line, cause):
    [problem] = refused(admin.put("/contracts/x", text), 422, "invalid_contract")["problems"]
    assert (problem["field"], problem["line"]) == (field, line)
    assert cause in problem["message"]
    assert admin.items("/contracts") == []


def test_no_pattern_or_reference_can_hang_the_check(agent, admin):
    doubling = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(60)} | {"d60": {}}
    nested = {"$schema": "https://json-schema.org/draft/2020-12/schema", "pattern": "^(a+)+$", "items": {"$ref": "#"}}
    fields = {"a": {"schema": nested}, "b": {"schema": {"$ref": "#/$defs/d0", "$defs": doubling}}}
    ok(admin.put("/contracts/x", {"fields": fields}))

    response = agent.try_hand_off(a=["a" * 5000 + "!"], b=1)
    assert problems(response) == [("a", "invalid_field"), ("b", "invalid_field")]
    assert "too large or intricate" in response.json()["detail"]


def test_yaml_scalars_stay_as_typed_where_the_schema_means_text(agent, admin):
    contract = """fields:
      country: {type: constraint, schema: {type: string, enum: [no, se]}}
      release: {type: constraint, schema: {type: string, enum: [1.10]}}
      code: {type: constraint, schema: {type: string}}
      price: {type: constraint, schema: {type: number}}"""
    ok(admin.put("/contracts/x", contract))
    text = "task_ref: 014\ntask: Go\nsources: a\ncountry: no\nrelease: 1.10\ncode: 12\nprice: 10.50"
    admin.approve(ok(send(agent, text)))

    standing = [item["text"] for item in agent.task("014")["constraints"]]
    assert standing == ["country: no", "release: 1.10", "code: 12", "price: 10.5"]


def test_the_schema_for_a_model_asks_for_what_the_contract_does(agent, contract):
    schema = ok(agent.get("/contracts/research-to-draft/schema"))
    Draft202012Validator.check_schema(schema)
    document = json.loads(json.dumps(yaml.safe_load(HANDOFF), default=str)) | {"acceptance": ["Cited"]}
    document["sources"][0]["version"] = "3"

    assert Draft202012Validator(schema).is_valid(document)
    del document["jurisdiction"]
    assert not Draft202012Validator(schema).is_valid(document)


def test_replay_judges_a_citation_as_it_stood_and_pages_back_through_history(agent, approver, term):
    sent = [agent.hand_off(task_ref=f"SUP-{n}", term="D-1") for n in range(3)]
    agent.hand_off(observed=True)
    approver.approve(agent.propose("12 months", replaces="D-1"))
    assert ok(agent.post("/contracts/replay", "fields: {term: decision}"))["items"] == []

    first = ok(agent.post("/contracts/replay?limit=2", "fields: {budget: fact}"))
    second = ok(agent.post(f"/contracts/replay?limit=2&cursor={first['next']}", "fields: {budget: fact}"))
    assert [item["id"] for item in first["items"] + second["items"]] == [item["id"] for item in reversed(sent)]
    assert (first["observed_left_out"], second["next"]) == (1, None)
    assert codes(first["items"][0]["problems"]) == ["missing_field"]
