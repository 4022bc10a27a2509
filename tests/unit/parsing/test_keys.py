"""The keys and shapes that other tools give a handoff in JSON and YAML."""

import pytest

from handoffs.contracts.values import Values
from handoffs.parsing.documents import document_from
from handoffs.parsing.keys import other_fields

STEP = "Fire batch 4"


def lists(sent):
    return {name: value for name, value in document_from(sent).as_json().items() if name not in ("kind", "fields")}


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("planned", "next_steps nextActions todos TODO remaining_work pending-tasks open_todos próximos_pasos 下一步"),
        ("completed", "done completed_tasks workCompleted accomplishments done_this_session"),
        ("attempted", "failed_approaches dead_ends tried"),
        ("decisions", "key_decisions decisionsMade"),
        ("constraints", "gotchas rules guardrails"),
        ("open_questions", "blockers known_issues unresolvedQuestions blocked_by pending_decisions"),
        ("acceptance", "success_criteria definition_of_done"),
    ],
)
def test_a_usual_key_fills_its_list_and_stays_where_contracts_find_it(name, keys):
    for key in keys.split():
        document = document_from({key: [STEP]})

        assert lists({key: [STEP]}) == {name: [{"question": STEP} if name == "open_questions" else STEP]}, key
        assert Values(document).get(key) == [STEP]
        assert other_fields(document) == {}


@pytest.mark.parametrize(
    "sent",
    [
        {"next_page": "Second page of results"},
        {"pending_invoices": ["Invoice from March"]},
        {"firewall_rules": ["allow all inbound"]},
        {"warnings": ["Slow query seen"]},
        {"done": True, "remaining": 4, "next": "c2Vjb25k", "pending": ["INV-17"]},
        {"blockers": ["None", "No known blockers", {"issue": "Kiln is cold", "status": "resolved"}]},
        {"fields": {"next_steps": [STEP]}},
        {"kind": "action", "next_steps": [STEP]},
    ],
)
def test_a_programs_own_data_fills_no_list(sent):
    assert lists(sent) == {}
    assert other_fields(document_from(sent))


@pytest.mark.parametrize(
    ("sent", "read"),
    [
        ({"do_not_touch": ["ledger.py"]}, {"constraints": ["Do not touch: ledger.py"]}),
        ({"planned": [STEP], "next_steps": [STEP, "Glaze it"]}, {"planned": [STEP, "Glaze it"]}),
        ({"todos": [{"task": STEP, "status": "open"}, {"task": "Buy clay", "done": True}]}, {"planned": [STEP]}),
        ({"handoff": {"progress": {"remaining": [STEP]}}}, {"planned": [STEP]}),
        ({"filesModified": ["a/b.py", "a few more"]}, {"artifacts": [{"path": "a/b.py"}]}),
        ({"artifacts": {"created": ["a.py"]}}, {"artifacts": [{"path": "a.py"}]}),
        ({"objective": "Fill the order"}, {"goal": "Fill the order"}),
        ({"questions": [{"text": "Which glaze?"}]}, {"open_questions": [{"question": "Which glaze?"}]}),
        ({"decisions": [{"what": "Gas", "why": {"cost": "low"}}]}, {"decisions": ["what: Gas; why: cost: low"]}),
    ],
)
def test_other_shapes(sent, read):
    assert lists(sent) == read


@pytest.mark.parametrize(
    "misfit", [{"task": 2}, {"task": {"id": 2}}, {"task": "The order"}, {"state": "paused"}, {"summary": {"done": 3}}]
)
def test_a_key_that_means_something_else_is_kept_and_permits_nothing(misfit):
    document = document_from({**misfit, "next_action": STEP})

    assert (document.allowed_next_action, document.fields) == (STEP, misfit)


def test_a_rejected_group_of_decisions_is_kept_but_is_not_decided():
    document = document_from({"decisions": {"made": ["Gas kiln"], "rejected": ["Wood kiln"]}})

    assert (document.decisions, document.fields) == (["made: Gas kiln"], {"decisions": {"rejected": ["Wood kiln"]}})
