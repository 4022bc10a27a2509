from tests.support.clients import ok, refused, texts


def ask(agent, **fields):
    ok(agent.post("/tasks", {"ref": "SUP-1"}))
    return ok(agent.post("/tasks/SUP-1/questions", {"question": "Which notice period?", **fields}))


def test_the_answer_reaches_the_agent_and_the_briefing_word_for_word(agent, reviewer):
    card = ask(agent)
    assert (ask(agent)["id"], texts(agent.briefing()["open_questions"])) == (card["id"], ["Which notice period?"])
    refused(reviewer.try_verdict(card, "answer"), 422, "answer_required")

    assert reviewer.verdict(card, "answer", answer="90 days, and NOT less")["answer"] == "90 days, and NOT less"
    briefing = agent.briefing()
    assert (texts(briefing["answers"]), briefing["open_questions"]) == (["90 days, and NOT less"], [])
    assert briefing["decisions"] == []


def test_an_option_must_be_one_that_was_offered(agent, reviewer):
    card = ask(agent, options=["30 days", "90 days"])
    refused(reviewer.try_verdict(card, "answer", option="60 days"), 422, "unknown_option")
    assert reviewer.verdict(card, "answer", option="90 days")["answer"] == "90 days"


def test_an_approver_makes_the_answer_a_decision_in_one_step(agent, reviewer, approver):
    card = ask(agent)
    refused(reviewer.try_verdict(card, "answer", answer="90 days", decide=True), 403, "role_required")
    approver.verdict(card, "answer", answer="90 days", decide=True)

    [decision] = agent.items("/decisions")
    assert (decision["status"], decision["task_ref"], decision["option"]) == ("approved", "SUP-1", "90 days")
    assert (agent.cards(), agent.hand_off(decisions="D-1")["flags"]) == ([], [])


def test_a_question_that_a_person_answered_is_not_dropped(agent, reviewer, routing):
    agent.hand_off("a", "b", questions="Which notice period?")
    reviewer.verdict(ask(agent), "answer", answer="90 days")
    assert (agent.hand_off("b", "c")["flags"], agent.briefing()["open_questions"]) == ([], [])
