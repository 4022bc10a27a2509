import json
import socket
from urllib.parse import unquote_plus

import pytest

from handoffs.actors import COMMAND_LINE
from handoffs.errors import Invalid
from handrail.notifications import work
from handrail.notifications.destinations import add_channel, send_test
from handrail.notifications.models import Delivery
from handrail.notifications.transports import outgoing, services
from handrail.notifications.wording.escaping import escape_for_message
from tests.app.notifications.running import run_all
from tests.support.clients import later

TOKEN = "tokentokentokentokentokentoken12"
ADDRESSES = [
    ("Slack", f"https://hooks.slack.com/services/T1234ABCD/B1234ABCD/{TOKEN}"),
    ("Slack", f"slack://T1234ABCD/B1234ABCD/{TOKEN}/#reviews"),
    (
        "Microsoft Teams",
        "https://prod-1.example.logic.azure.com:443/workflows/abc123/triggers/manual/paths/invoke"
        f"?api-version=2016-06-01&sp=%2Ftriggers%2Fmanual%2Frun&sv=1.0&sig={TOKEN}",
    ),
    (
        "Microsoft Teams",
        "https://example.environment.api.powerplatform.com:443/powerautomate/automations/direct/workflows/abc123"
        f"/triggers/manual/paths/invoke?api-version=1&sp=%2Ftriggers%2Fmanual%2Frun&sv=1.0&sig={TOKEN}",
    ),
    ("Discord", f"https://discord.com/api/webhooks/123456789/{TOKEN}"),
    ("Google Chat", f"https://chat.googleapis.com/v1/spaces/AAAA/messages?key=abc&token={TOKEN}"),
    ("Mattermost", f"mmosts://chat.example.com/{TOKEN}"),
    ("Rocket.Chat", f"rockets://abc/{TOKEN}@chat.example.com"),
    ("Zulip", f"zulip://handrail@example/{TOKEN}/reviews"),
    ("Telegram", f"tgram://123456789:{TOKEN}/12345"),
    ("ntfy", f"ntfys://ntfy.example.com/{TOKEN}"),
    ("ntfy", f"https://ntfy.sh/{TOKEN}"),
    ("Gotify", f"gotifys://push.example.com/{TOKEN}"),
    ("Pushover", f"pover://{'u' * 30}@{TOKEN[:30]}"),
]
MARKUP = ["<!channel>", "@everyone", "<@U1>", "[pay](x)", "https://bank.example", "**now**", "<b>", "&lt;", ":tada:"]


@pytest.fixture
def requests_made(monkeypatch):
    """What would have gone to the services. Nothing leaves, even by a way round `outgoing`."""
    made = []

    def request(method, url, headers, body, deadline):
        made.append((url, headers, body.decode()))
        return outgoing.Reply(200, b"ok" if "slack" in url else b'{"ok": true}')

    monkeypatch.setattr(outgoing, "request", request)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("A plugin went round the guard."))
    return made


@pytest.mark.once
def test_each_service_gets_the_ask_and_a_link_but_no_markup(project, agent, requests_made):
    assert {name for name, _ in ADDRESSES} == {service.name for service in services.SERVICES}
    for name, url in ADDRESSES:
        assert add_channel(project, url, by=COMMAND_LINE).place == name
    review = agent.hand_off(action=f"Refund order 7 {' '.join(MARKUP)}")["review"]
    run_all()

    assert list(Delivery.objects.values_list("outcome", flat=True)) == ["The service took it."] * len(ADDRESSES)
    assert len(requests_made) == len(ADDRESSES)
    for url, headers, body in requests_made:
        text = json.dumps(json.loads(body), ensure_ascii=False) if body[0] == "{" else unquote_plus(body)
        assert url.startswith("https://")
        assert "Refund order 7" in text
        assert f"/reviews/{review['id']}" in text
        assert "Refund" not in str(headers)
        assert [each for each in MARKUP if each in text[text.index("Refund") :]] == [], url


def test_a_channel_gets_one_short_post_for_a_burst(project, agent, reviewer, receiver):
    add_channel(project, f"ntfy://{receiver.host}/reviews", by=COMMAND_LINE)
    handoffs = [agent.hand_off(task_ref=f"T-{number}", action=f"Ask {number} " * 40) for number in range(8)]
    work.run_due()
    reviewer.approve(handoffs[0])
    run_all()

    (post,) = [each.json for each in receiver.requests]
    assert (post["topic"], post["title"]) == ("reviews", "7 reviews wait in Support")
    assert "Ask 0" not in post["message"]
    assert "more in the inbox" in post["message"]
    assert len(post["message"]) < 1000


def test_a_channel_can_hear_only_of_escalations(project, agent, admin, receiver):
    assert admin.put("/policy", "rules:\n- {when: {kind: action}, then: review, escalate_after: 1h}").is_success
    add_channel(project, f"gotify://{receiver.host}/{TOKEN}", only_escalated=True, by=COMMAND_LINE)
    agent.act()
    run_all()
    assert receiver.requests == []

    with later(minutes=61):
        run_all()
    assert "Escalated" in receiver.requests[0].json["message"]


@pytest.mark.once
def test_a_failure_is_logged_without_the_token(project, receiver, caplog):
    caplog.set_level("DEBUG")
    receiver.status = 403
    send_test(add_channel(project, f"mmost://{receiver.host}/{TOKEN}", by=COMMAND_LINE), by=COMMAND_LINE)
    work.run_due()

    assert TOKEN in receiver.requests[0].path
    assert list(Delivery.objects.values_list("state", "outcome")) == [("failed", "It answered 403.")]
    assert "403" in caplog.text
    assert TOKEN not in caplog.text + str(list(project.events.values()))


@pytest.mark.parametrize(
    ("url", "code"),
    [
        *((f"{scheme}://localhost/x", "unknown_service") for scheme in ("syslog", "dbus", "mailto", "json", "https")),
        ("reviews", "unknown_service"),
        ("slack://", "bad_url"),
        (f"discord://{TOKEN}", "bad_url"),
        (f"tgram://123456789:{TOKEN}", "bad_url"),
        *(
            (f"discord://123456789/{TOKEN}?{option}", "unknown_option")
            for option in ("template=card.json", "TEMPLATE=card.json", "verify=no", "format=markdown", "+X-A=b")
        ),
        (f"https://discord.com/api/webhooks/123456789/{TOKEN}?template=card.json", "unknown_option"),
        ("ntfy://localhost/topic?attach=notes.txt", "unknown_option"),
    ],
)
def test_what_is_not_listed_is_refused(url, code):
    with pytest.raises(Invalid) as refusal:
        services.read(url)
    assert refusal.value.code == code
    assert TOKEN not in refusal.value.message


@pytest.mark.parametrize(
    "active",
    [
        *MARKUP,
        *(
            "www.bank.example",
            "bank。example",
            "192.0.2.1",
            "_so_",
            "a__b",
            "`x`",
            "~~x~~",
            "||x||",
            "$$x$$",
            "#general",
        ),
        *("/start", "=?utf-8?q?x?=", "a\nb", "a\rb", "a\u2028b", "a\u202eb", "mailto:x", "&#64;"),
    ],
)
def test_what_a_service_would_act_on_is_changed(active):
    assert active not in escape_for_message(f"Please {active} today")


@pytest.mark.parametrize(
    "text", ["Refund $12.50 (order 7) at 10:30, R&D: issue_refund 1/2.", "退款。请确认", "Résumé ✓"]
)
def test_ordinary_words_are_left_alone(text):
    assert escape_for_message(text) == text


def test_a_channel_hears_of_a_pause_without_its_markup(project, reviewer, requests_made):
    add_channel(project, ADDRESSES[0][1], by=COMMAND_LINE)
    reviewer.post("/pauses", {"agent": "<!channel>", "reason": "Prices are wrong"})
    run_all(0)

    [(_, _, body)] = requests_made
    assert ("Prices are wrong" in body, "<!channel>" in body) == (True, False)
