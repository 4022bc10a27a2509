import uuid

import pytest

from decisions.audit.verify import verify
from decisions.reviews import many_verdicts
from tests.support.clients import agent_of, later, ok, refused
from tests.support.races import at_once


def item(thing, verdict="approve", **fields):
    review = thing.get("review", thing)
    return {"review": review["id"], "digest": review["digest"], "verdict": verdict, **fields}


def send(person, *items, key=None):
    return ok(person.post("/verdicts", {"items": items}, key=key), 200)["items"]


def outcomes(results):
    return [(each["status"], each.get("code") or each["state"]) for each in results]


def test_each_item_is_judged_by_its_own_digest_and_rules(project, agent, reviewer, admin, outsider):
    terms = {"high": {"role": "approver"}, "pair": {"approvals": 2}, "soon": {"expires_after": "1m"}}
    terms["own"] = {"allow_self_approval": False}
    ok(admin.put("/policy", {"rules": [{"when": {"tool": tool}, "then": "review", **terms[tool]} for tool in terms]}))
    high, pair, soon = (agent.act(tool=tool) for tool in ("high", "pair", "soon"))
    own = agent_of(project, works_for=reviewer.person).act(tool="own")
    first, changed, unexplained, last = (agent.act(arguments={"n": n}) for n in range(4))
    foreign = agent_of(outsider.person.memberships.get().project).act()
    sent = [
        (item(first), (200, "settled")),
        (item(changed, digest=first["review"]["digest"]), (409, "stale")),
        (item(high), (403, "role_required")),
        (item(pair), (200, "open")),
        (item(soon), (409, "expired")),
        (item(own), (403, "self_approval")),
        (item(foreign), (404, "not_found")),
        (item(first, review=str(uuid.uuid4())), (404, "not_found")),
        (item(unexplained, "reject"), (422, "reason_required")),
        (item(first, "reject", reason="No"), (422, "repeated_review")),
        (item(last, "reject", reason="Too much"), (200, "settled")),
    ]

    with later(minutes=2):
        results = send(reviewer, *(each for each, _ in sent))

    assert outcomes(results) == [wanted for _, wanted in sent]
    assert [(each["review"], each["ok"]) for each in results] == [(e["review"], s == 200) for e, (s, _) in sent]
    statuses = [agent.reread(each)["status"] for each in (first, changed, high, pair, own, unexplained, last)]
    assert statuses == ["approved", *["pending"] * 5, "rejected"]


def test_a_malformed_item_gets_its_own_result(agent, reviewer):
    action = agent.act()
    good = item(action)
    bad = [7, None, {}, good | {"edti": {}}, good | {"review": "nonsense"}, good | {"reason": {"a": 1}}]

    results = send(reviewer, *bad, good)

    assert [(each["ok"], each["status"], each.get("field")) for each in results] == [
        *[(False, 422, None)] * 2,
        *[(False, 422, "verdict"), (False, 422, "edti"), (False, 404, None), (False, 400, "reason")],
        (True, 200, None),
    ]


def test_an_item_that_fails_after_it_has_written_leaves_nothing_behind(project, agent, reviewer):
    before, after = (agent.act(arguments={"n": n}) for n in (1, 2))
    question = ok(agent.post("/tasks/SUP-1/questions", {"question": "Which?", "options": ["This"]}))

    results = send(reviewer, item(before), item(question, "answer", option="That"), item(after))

    assert outcomes(results) == [(200, "settled"), (422, "unknown_option"), (200, "settled")]
    assert (agent.reread(question)["state"], agent.reread(question)["verdicts"]) == ("open", [])
    assert len(agent.items("/events", type="verdict.given")) == 2
    assert verify(project.pk).seq == agent.items("/events")[-1]["seq"]


def test_an_item_has_the_effect_and_takes_the_fields_of_a_single_verdict(agent, reviewer):
    transfer = agent.hand_off(task_ref="T")
    edited = agent.act(task_ref="U")

    results = send(reviewer, item(transfer), item(edited, edit={"arguments": {"amount": 5}}))

    assert outcomes(results) == [(200, "settled")] * 2
    assert (agent.task("T")["owner"], agent.reread(edited)["outcome"]["arguments"]) == ("drafter", {"amount": 5})


def test_the_whole_request_is_refused_for_agents_viewers_and_too_many_items(agent, viewer, reviewer):
    action = agent.act()

    refused(agent.post("/verdicts", {"items": [item(action)]}), 403, "people_only")
    refused(viewer.post("/verdicts", {"items": [item(action)]}), 403, "role_required")
    too_many = [item(action)] * (many_verdicts.MOST_VERDICTS + 1)
    refused(reviewer.post("/verdicts", {"items": too_many}), 422, "too_many_verdicts")
    refused(reviewer.post("/verdicts", {"items": item(action)}), 422, "invalid_request")
    assert agent.reread(action)["status"] == "pending"


def test_a_repeat_with_the_same_key_gets_the_same_results(agent, reviewer):
    items = [item(agent.act(arguments={"n": n}), digest="old") if n else item(agent.act()) for n in range(20)]

    first, second = (send(reviewer, *items, 7, key="once") for _ in range(2))

    assert outcomes(first) == outcomes(second) == [(200, "settled"), *[(409, "stale")] * 19, (422, "invalid_request")]


@pytest.mark.django_db(transaction=True)
def test_two_people_who_race_settle_each_card_once(agent, reviewer, approver):
    actions = [agent.act(arguments={"n": n}) for n in range(4)]

    approvals, rejections = at_once(
        lambda: send(reviewer, *map(item, actions)),
        lambda: send(approver, *(item(each, "reject", reason="No") for each in actions)),
    )

    assert [one["ok"] != other["ok"] for one, other in zip(approvals, rejections, strict=True)] == [True] * 4
    assert [agent.reread(each)["status"] == "approved" for each in actions] == [each["ok"] for each in approvals]
