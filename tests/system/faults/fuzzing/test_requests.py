"""A spoilt request is refused with a reason or carried out whole, and whatever it stored can be shown and verified."""

import hashlib
import json
from collections import Counter
from itertools import count

import pytest
import yaml
from hypothesis import example, given

from decisions.audit.verify import verify
from handoffs.actors import COMMAND_LINE
from handoffs.masking.settings import KINDS
from handoffs.projects.management import change_settings
from handrail.notifications.models import Device
from handrail.notifications.push import keys
from tests.support.clients import ok
from tests.support.code_review import FIRST, SECOND, diff_of
from tests.support.files import picture
from tests.support.manual import snippets
from tests.support.push import DEVICES, Subscription
from tests.system.faults.form import LONG
from tests.system.faults.fuzzing.inputs import a_byte, a_value, a_word, as_bytes, fuzz, spoilt

pytestmark = [] if LONG else pytest.mark.once

CONFIG = snippets("config", "yaml")[0]
POLICY = """
rules:
  - name: more than 200 on one order
    when:
      tool: refund
      total: {of: arguments.amount, per: [arguments.order], within: 24h, over: 200}
    then: review
    or_stricter: true
    title: "Refund {amount} {currency} to {customer.name}"
    show: [amount, order]
    links: {order: "https://shop.example/orders/{order}"}
  - when: {tool: refund, count: {per: agent, within: 1h, at_most: 50}, warning: none, arguments: {amount: {under: 50}}}
    then: allow
    spot_check: 10%
    max_error: 5%
"""
CUSTOMER = {"name": "The customer", "email": "customer@example.com", "phone": "+44 20 7946 0958"}
REFUND = {
    "from": "billing",
    "kind": "action",
    "tool": "refund",
    "arguments": {"order": "A-17", "amount": 250, "currency": "USD", "customer": CUSTOMER},
    "run": {"id": "r1", "context": [{"role": "user", "text": "My card 4111 1111 1111 1111 was charged twice"}]},
}
EDIT = {
    "from": "coder",
    "kind": "action",
    "tool": "Edit",
    "arguments": {"file_path": "/work/pay.py", "old_string": "step_12()\n", "new_string": FIRST},
    "artifacts": [diff_of(FIRST)],
}
VERDICTS = [
    {"verdict": "reject", "comments": [{"artifact": "pay.py", "line": 8, "text": "Too many"}]},
    {"verdict": "approve", "edit": {"arguments": {"file_path": "/work/pay.py", "new_string": SECOND}}},
    {
        "verdict": "approve",
        "standing": {
            "when": {"tool": "Edit", "count": {"per": "task", "within": "1h", "at_most": 2}, "arguments": {"n": 1}},
            "for": "1h",
            "uses": 3,
            "task": True,
        },
    },
]
LETTER = "Write to customer@example.com\r\nor pay GB82 WEST 1234 5698 7654 32.\n"
FILES = [*map(picture, ("PNG", "JPEG", "GIF", "WEBP")), *map(LETTER.encode, ("utf-8-sig", "utf-16", "cp1252"))]
FORM = (
    "--edge\r\nContent-Disposition: form-data; name=\"file\"; filename*=UTF-8''letter.txt\r\n"
    "Content-Type: text/plain; charset=utf-8\r\nContent-Transfer-Encoding: base64\r\n\r\nRGVhciBhbGw=\r\n--edge--\r\n"
)


@pytest.fixture
def answers(project):
    """Checks each answer, and counts them by status. Some must be successes, or the samples no longer work."""
    statuses = Counter()

    def check(response):
        statuses[response.status_code] += 1
        assert response.status_code < 500
        assert response.is_success or response.json()["detail"]
        return response.json() if response.is_success else None

    yield check
    verify(project.pk)
    assert statuses[200] + statuses[201], statuses


@pytest.fixture(params=[{}, {"kinds": list(KINDS), "fields": ["customer.name"]}], ids=["plain", "masked"])
def masking(request, project):
    change_settings(project, by=COMMAND_LINE, masking=request.param)


def as_text_or_json(sample):
    return spoilt(a_word, sample) | spoilt(a_value, yaml.safe_load(sample))


def show(handoff, admin):
    admin.browser.read(f"/p/support/handoffs/{handoff['id']}")


def test_a_configuration_that_is_applied_is_exported_as_one_that_changes_nothing(admin, answers):
    @fuzz(15, 300)
    @example(CONFIG)
    @given(as_text_or_json(CONFIG))
    def check(config):
        if answers(admin.put("/config", as_bytes(config))):
            exported = admin.get("/config", format="yaml").content
            assert ok(admin.post("/config/preview", exported))["changes"] == []

    check()


def test_a_policy_that_is_saved_can_judge_a_request_and_be_tested(agent, admin, answers):
    admin.reject(ok(agent.post("/handoffs", REFUND)))

    numbers = count()

    @fuzz(15, 250)
    @example(POLICY)
    @given(as_text_or_json(POLICY))
    def check(policy):
        tested = answers(admin.post("/policy/test", as_bytes(policy)))
        if answers(admin.put("/policy", as_bytes(policy))):
            assert tested["tested"] == 1
            handoff = ok(agent.post("/handoffs", REFUND | {"task_ref": f"T-{next(numbers)}"}))
            show(handoff, admin)
            if handoff["review"]:
                admin.try_verdict(handoff, "approve")

    check()


@pytest.mark.usefixtures("masking")
def test_a_spoilt_item_of_a_batch_does_not_stop_the_next(agent, admin, answers):
    ok(admin.put("/policy", POLICY))
    numbers = count()

    @fuzz(8, 200)
    @given(spoilt(a_value, REFUND, EDIT))
    def check(item):
        path, note = f"/handoffs/batch?task_ref=T-{next(numbers) // 3}", {"kind": "note", "summary": "Read it"}
        first, second = answers(agent.post(path, as_bytes({"items": [item, note]})))["items"]
        assert first["status"] < 500
        assert second["ok"]
        if handoff := first["handoff"]:
            show(handoff, admin)
            if handoff["status"] == "pending" and handoff["review"]:
                admin.reject(handoff)

    check()


def test_a_batch_is_split_as_a_json_parser_would_split_it(agent, answers):
    notes = [{"task_ref": "T-1", "kind": "note", "summary": text} for text in ('Read "a", [b]', "}, {")]
    sample = json.dumps({"items": notes}, indent=1)

    @fuzz(25, 600)
    @example(sample)
    @given(spoilt(a_word, sample))
    def check(body):
        if answer := answers(agent.post("/handoffs/batch", as_bytes(body))):
            assert len(answer["items"]) == len(json.loads(body, strict=False, parse_int=str)["items"])

    check()


def test_a_verdict_among_many_is_given_whole_or_not_at_all(agent, admin, answers):
    numbers = count()

    @fuzz(10, 250)
    @given(spoilt(a_value, *VERDICTS))
    def check(verdict):
        handoff = ok(agent.post("/handoffs", EDIT | {"task_ref": f"T-{next(numbers)}"}))
        item = {"review": handoff["review"]["id"], "digest": handoff["review"]["digest"], **verdict}
        [result] = answers(admin.post("/verdicts", as_bytes({"items": [item]})))["items"]
        assert result["status"] < 500
        assert (agent.reread(handoff)["status"] != "pending") == result["ok"]
        if result["ok"]:
            show(handoff, admin)
            agent.markdown(handoff["task_ref"])
        else:
            admin.reject(handoff)

    check()
    admin.browser.read("/p/support/standing-approvals")


@pytest.mark.usefixtures("masking")
def test_an_upload_that_is_accepted_reads_back(agent, answers):
    @fuzz(15, 500)
    @given(spoilt(a_byte, *FILES), spoilt(a_word, "scans/parcel 1.png"), spoilt(a_word, "text/plain; charset=utf-8"))
    def check(data, name, media_type):
        path = f"/files?name={''.join(f'%{byte:02x}' for byte in as_bytes(name))}"
        if file := answers(agent.request("POST", path, {"Content-Type": _as_header(media_type)}, content=data)):
            assert file["sha256"] == hashlib.sha256(data).hexdigest()
            download = agent.get(f"/files/{file['id']}")
            assert download.status_code == 200
            assert download.content == data or file["masked"]

    check()


def test_a_multipart_upload(agent, answers):
    @fuzz(25, 800)
    @example(FORM)
    @given(spoilt(a_word, FORM))
    def check(body):
        headers = {"Content-Type": "multipart/form-data; boundary=edge"}
        if file := answers(agent.request("POST", "/files", headers, content=as_bytes(body))):
            assert len(agent.get(f"/files/{file['id']}").content) == file["size"]

    check()


def test_a_push_subscription_that_is_accepted_can_be_signed_and_encrypted_for(reviewer):
    """Nothing is sent: the test stops at the message."""
    accepted, sample = [], Subscription("https://push.example.com:8443/send/abc?token=1").fields

    @fuzz(25, 600)
    @example(sample)
    @given(spoilt(a_value, sample))
    def check(fields):
        typed = {name: as_bytes(value).decode(errors="replace") for name, value in fields.items()}
        assert reviewer.browser.post(DEVICES, **typed).status_code < 500
        for device in Device.objects.all():
            assert keys.authorization(keys.signing_key(device), device.endpoint, "mailto:admin@example.com")
            accepted.append(keys.encrypt(b"A review waits", device))
            device.delete()

    check()
    assert accepted


def _as_header(text):
    return "".join(sign for sign in text if sign.isascii() and sign.isprintable()).strip()
