"""A real server and real clients: tools run with the real values, and no file of the data folder holds one."""

import json

from handrail_client import Handrail
from handrail_client.adapters.core import Call, Gate

from tests.ecosystem.clients.python_support import allow_actions, card, meanwhile
from tests.support.forms import form_with
from tests.support.masking import ARGUMENTS, EMAIL, NAME, PHONE, SENTENCE, mask, plain_in
from tests.support.mcp_apps import model_with
from tests.support.programs import eventually


def test_tools_run_with_the_real_values_and_no_file_holds_them(project, server, agent, admin, settings):
    mask(project)
    client, calls = Handrail(server.url, agent.key, agent="support"), []

    @client.guard(EMAIL, operation_key="refund:{to}", summary="Refund {customer[name]} on {card}")
    def refund(to, amount, card, iban, customer):
        calls.append({"to": to, "amount": amount, "card": card, "iban": iban, "customer": customer})
        return f"Paid {customer['name']}"

    running = meanwhile(refund, **ARGUMENTS)
    form = form_with("arguments", admin.browser, card(admin)["url"])
    assert plain_in(form.fields) == []
    form.send(verdict="approve", arguments=json.dumps(json.loads(form.fields["arguments"]) | {"amount": 50}))
    assert running.result(30) == refund(**ARGUMENTS) == f"Paid {NAME}"
    assert calls == [ARGUMENTS | {"amount": 50}]

    allow_actions(admin)
    gate = Gate(client, tools=True)
    assert gate.run_tool(Call(None, "call_1", PHONE, "turn-1"), "support", "mail", ARGUMENTS, dict).result == ARGUMENTS
    with model_with(agent.key, server.url) as model:
        action = model("hand_off", kind="action", task_ref="SUP-2", tool="mail", arguments=ARGUMENTS)
        asked = {"handoff_id": action["handoff_id"], "arguments": action["outcome"]["arguments"]}
        assert model("start_action", **asked)["arguments"] == ARGUMENTS
    client.note("SUP-2", SENTENCE, artifacts=[client.attach(SENTENCE.encode(), path="log.txt")])
    client.remember("crm", EMAIL, ARGUMENTS)
    eventually(lambda: "SUP-2" in admin.browser.read("/search?q=card+ending+4242"))

    files = {path.name: path.read_bytes() for path in settings.DATA_FOLDER.rglob("*") if path.is_file()}
    assert any(b"[card ending 4242 #" in data for data in files.values())
    assert {name: found for name, data in files.items() if (found := plain_in(data))} == {}
