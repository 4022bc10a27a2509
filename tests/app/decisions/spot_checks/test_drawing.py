import pytest

from decisions.models import RuleTally, SpotCheck
from tests.support.clients import ok


@pytest.mark.parametrize(("share", "drawn"), [("100%", 2), ("0%", 0)])
def test_what_a_rule_allows_is_counted_and_drawn(agent, admin, share, drawn):
    ok(admin.put("/policy", f"rules: [{{when: {{tool: ship}}, then: allow, spot_check: {share}}}]"))

    sent = [agent.act(tool=tool, arguments={"kg": kg}) for tool, kg in (("ship", 1), ("ship", 2), ("refund", 3))]

    assert [each["status"] for each in sent] == ["approved", "approved", "pending"]
    assert (RuleTally.objects.get().allowed, SpotCheck.objects.count()) == (2, drawn)


def test_an_agent_cannot_tell_that_it_was_drawn_and_nothing_waits(agent, admin):
    def seen(share, ref):
        ok(admin.put("/policy", f"rules: [{{then: allow, spot_check: {share}}}]"))
        action = agent.act(task_ref=ref)
        ok(agent.start(action))
        ok(agent.result(action))
        briefing = agent.markdown(ref).replace(ref, "")
        ok(agent.post(f"/tasks/{ref}/finish", {"summary": "Done"}))
        return list(action), len(briefing), [event["type"] for event in agent.items("/events", task=ref)]

    assert seen("100%", "A-1") == seen("0%", "A-2")
    assert (SpotCheck.objects.count(), agent.items("/reviews")) == (1, [])
