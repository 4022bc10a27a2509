"""Nothing in a note is silently missed: the answer and the card name what was kept only as text."""

from handrail.mcp.tools import reports
from tests.support.clients import ok

NOTE = "---\nblockers: [The glaze is late]\n---\n## Next steps\n- Fire batch 4\n## Weather\nDamp all week\n"


def send(agent, path="/handoffs"):
    return ok(agent.request("POST", path, {"Content-Type": "text/markdown"}, content=NOTE))


def test_the_answer_lists_the_sections_that_filled_no_field(agent):
    note = send(agent)

    assert note["document"]["open_questions"] == [{"question": "The glaze is late"}]
    for answer in (note, agent.reread(note), send(agent, "/handoffs/check"), reports.handoff(note)):
        assert answer["kept_as_text"] == ["Weather"]
    assert agent.hand_off(counterparty="Example AB")["kept_as_text"] == []


def test_the_card_shows_them_and_does_not_repeat_a_key_that_was_read(agent, viewer):
    page = viewer.browser.read(send(agent)["url"]).partition("The whole note")[0]

    unread = page.partition("Kept only as text")[2]
    assert "Damp all week" in unread
    assert "The glaze is late" not in unread
