import pytest

from tests.support.clients import codes, ok, refused, texts

LIMIT = "Do not send more than 10 requests a minute to the carrier"
pytestmark = pytest.mark.usefixtures("routing")


def test_a_dropped_constraint_is_flagged_once_and_still_reaches_the_fifth_agent(agent):
    sent = [agent.hand_off("a0", "a1", constraints=[LIMIT, "Write in English"])]
    sent += [agent.hand_off(f"a{n}", f"a{n + 1}", constraints="Write in English") for n in range(1, 5)]

    assert [codes(handoff["flags"]) for handoff in sent] == [[], ["dropped_constraint"], [], [], []]
    assert LIMIT in sent[1]["flags"][0]["message"]
    assert texts(agent.briefing(agent="a5")["constraints"]) == [LIMIT, "Write in English"]


@pytest.mark.parametrize(
    ("restated", "dropped"),
    [
        (["Write in English", LIMIT], False),
        (["write in english.", "Don't send more than 10 requests a minute, to the carrier!"], False),
        (["Please write in English", LIMIT.replace("a minute", "per minute")], False),
        ([f"Write in English; {LIMIT}"], False),
        (["Write in English", LIMIT.replace("10", "100")], True),
        (["Write in English", LIMIT.replace("not ", "")], True),
    ],
)
def test_a_rewording_is_no_change_but_a_number_or_a_lost_not_is(agent, restated, dropped):
    agent.hand_off("a", "b", constraints=[LIMIT, "Write in English"])
    flags = agent.hand_off("b", "c", constraints=restated)["flags"]

    assert codes(flags) == ["dropped_constraint"] * dropped
    assert not dropped or restated[1] in flags[0]["message"]


def test_a_contracts_constraint_is_carried_by_a_plain_field(agent, admin):
    ok(admin.put("/contracts/x", "applies_to: {from: a}\nfields: {max_pages: constraint}"))
    for ref, pages, expected in (("SUP-1", 12, []), ("SUP-2", 120, ["dropped_constraint"])):
        agent.hand_off("a", "b", task_ref=ref, max_pages=12)
        assert codes(agent.hand_off("b", "c", task_ref=ref, maxPages=pages)["flags"]) == expected


def test_a_lifted_constraint_stays_lifted_and_may_be_dropped(agent, reviewer):
    agent.hand_off("a", "b", constraints=LIMIT)
    path = f"/tasks/SUP-1/constraints/{agent.task()['constraints'][0]['id']}/lift"
    refused(agent.post(path), 403, "people_only")
    assert ok(reviewer.post(path))["constraints"] == []

    agent.hand_off("b", "c", constraints=LIMIT)
    assert (agent.hand_off("c", "d")["flags"], agent.briefing()["constraints"]) == ([], [])


def test_only_transfers_that_went_ahead_leave_constraints(agent, reviewer):
    revoked = agent.hand_off("a", "b", constraints="Revoked")
    ok(reviewer.post(f"/handoffs/{revoked['id']}/withdraw"))
    reviewer.reject(agent.hand_off("stranger", constraints="Rejected"))
    agent.hand_off("a", "b", constraints="Observed", observed=True)
    assert agent.task()["constraints"] == []


@pytest.mark.parametrize(
    ("second", "dropped"),
    [
        ({}, 2),
        ({"questions": "Which notice period applies", "unknown": "The insurance is current"}, 0),
        ({"observations": "Which notice period applies? 90 days.", "verified": "The insurance is current"}, 0),
    ],
)
def test_a_question_or_an_unknown_must_be_settled_or_repeated(agent, second, dropped):
    agent.hand_off("a", "b", questions="Which notice period applies?", unknown="The insurance is current")
    assert codes(agent.hand_off("b", "c", **second)["flags"]) == ["dropped_question"] * dropped

    briefing = agent.briefing()
    still_open = "observations" not in second
    assert len(briefing["open_questions"]) == still_open
    assert [check["result"] for check in briefing["checks"]] == ["not_performed" if still_open else "passed"]


@pytest.mark.parametrize(
    ("repair", "expected"), [({}, ["dropped_question"]), ({"questions": "Is rates.xlsx new?"}, [])]
)
def test_hiding_an_unreachable_source_to_pass_the_check_is_flagged(agent, repair, expected):
    refused(agent.try_hand_off(sources=[{"ref": "rates.xlsx", "access": "denied"}]), 422, "incomplete")
    assert codes(agent.hand_off(**repair)["flags"]) == expected


def test_a_missing_output_after_a_transfer_or_a_delegation(agent, admin):
    ok(admin.put("/contracts/x", "applies_to: {to: b}\nexpected_outputs: ['drafts/**/*.md', index.txt]"))
    ok(admin.put("/contracts/y", "applies_to: {kind: delegation}\nexpected_outputs: report.pdf"))
    agent.hand_off("a", "b")
    agent.delegate("b", "helper", "Write the report")

    assert texts(agent.report("helper")["flags"]) == ["report.pdf"]
    assert texts(agent.hand_off("b", "c", artifacts="drafts/one.md")["flags"]) == ["index.txt"]


def test_scenario_12_rewritten_acceptance_checks_are_flagged_and_the_tasks_own_stay(agent):
    agent.hand_off("writer", "critic", goal="Write the guide", acceptance=["Under 5 pages", "Has an example"])
    for round, checks in enumerate((["Under 5 pages", "Has two diagrams"], ["Under 3 pages"])):
        back = agent.hand_off("critic", "writer", f"Fix {round}", goal="write the guide.", acceptance=checks)
        assert codes(back["flags"]) == ["changed_acceptance"]
        assert agent.briefing()["acceptance"] == agent.task()["acceptance"] == ["Under 5 pages", "Has an example"]
        assert (
            agent.hand_off("writer", "critic", f"See {round}", acceptance=["Has an example", "Under 5 pages"])["flags"]
            == []
        )

    assert codes(agent.hand_off("critic", "writer", goal="Write a book")["flags"]) == ["changed_goal"]


def test_words_are_a_claim_unless_a_person_decided_them(agent, approver):
    approver.approve(agent.propose("Renew for 24 months"))
    agent.propose("Cap liability")
    stated = ["renew for 24 months.", "D-1: Renew for 24 months", "Cap liability", "D-1: Renew for 48 months"]

    assert texts(agent.hand_off(decisions=stated)["flags"]) == ["Cap liability", "Renew for 48 months"]


def test_a_failed_check_is_flagged_and_holds_nothing(agent):
    handoff = agent.hand_off(checks={"claim": "Prices match", "result": "failed"})
    assert (handoff["status"], codes(handoff["flags"])) == ("approved", ["failed_check"])


def test_an_observed_handoff_is_not_blamed_for_what_nobody_captured(agent):
    agent.hand_off("a", "b", observed=True, constraints=[LIMIT, "Write in English"])
    assert codes(agent.hand_off("b", "c", observed=True, constraints=LIMIT)["flags"]) == ["dropped_constraint"]
    assert agent.hand_off("c", "d", observed=True)["flags"] == []


def test_thousands_of_drops_are_counted_rather_than_listed(agent):
    agent.hand_off("a", "b", constraints=[f"Keep rule {number}" for number in range(1000)])
    flags = agent.hand_off("b", "c")["flags"]
    assert (len(flags), flags[-1]["message"]) == (21, "And 980 more like these.")


def test_claiming_a_task_does_not_bring_back_a_lifted_constraint(agent, reviewer):
    agent.hand_off("a", None, constraints=LIMIT)
    ok(reviewer.post(f"/tasks/SUP-1/constraints/{agent.task()['constraints'][0]['id']}/lift"))
    assert (agent.hand_off("b", "c")["flags"], agent.task()["constraints"]) == ([], [])


def test_repeating_a_question_in_the_summary_does_not_answer_it(agent):
    agent.hand_off("a", "b", questions="Which currency applies?")
    assert agent.hand_off("b", "c", summary="Which currency applies? I could not find out.")["flags"] == []
    assert texts(agent.briefing()["open_questions"]) == ["Which currency applies?"]


@pytest.mark.parametrize("result", [{"status": "failed"}, {"passed": False}, {"Outcome": "fail"}])
def test_a_failure_under_another_name_is_no_pass(agent, result):
    assert codes(agent.hand_off(verified={"claim": "Tests", **result})["flags"]) == ["failed_check"]
