from tests.support.clients import agent_of, ok, refused


def test_a_proposal_and_a_signoff_can_name_their_agent(project, agent, admin):
    proposer = agent.propose(agent="planner")["proposed_by"]
    assert (proposer["type"], proposer["name"]) == ("agent", "planner")
    assert proposer["key_id"] == agent.propose("Another")["proposed_by"]["key_id"]
    assert admin.propose("A person's", agent="planner")["proposed_by"]["name"] == "admin"

    own = agent_of(project, agent="drafter")
    assert own.propose("Its own", agent="Drafter")["proposed_by"]["name"] == "drafter"
    refused(own.post("/decisions", {"text": "Not its own", "agent": "planner"}), 403, "wrong_sender")

    ok(admin.post("/tasks", {"ref": "SUP-1", "phases": ["Design"]}))
    ok(agent.post("/tasks/SUP-1/signoffs", {"agent": "planner"}), 201)
    assert agent.items("/events", type="review.opened")[-1]["actor"]["name"] == "planner"
