import pytest

from handoffs.actors import COMMAND_LINE
from handoffs.projects.management import change_settings
from handrail.notifications import destinations
from tests.support.clients import SAMPLES, ok

HOOK_ADDRESS = "https://hooks.example.com/t0ps3cret"
CHANNEL_ADDRESS = "ntfys://ntfy.example.com/t0ps3cret"


@pytest.fixture
def configured(project, admin, sample_policy):
    """A project that has something in every section."""
    ok(admin.put("/contracts/research-to-draft", (SAMPLES / "contracts/research-to-draft.yaml").read_text()))
    ok(admin.put("/contracts/refund", {"kind": "action", "applies_to": {"tool": "pay"}, "fields": {"order": "fact"}}))
    ok(admin.put("/phases", {"phases": [{"name": "Draft", "acceptance": ["Says: yes, 1.10"]}, "Send"]}))
    masking = {"kinds": ["email"], "fields": ["customer.name"]}
    change_settings(project, by=COMMAND_LINE, needs_evidence=False, loop_repeats=7, keep_days=30, masking=masking)
    destinations.add_channel(project, CHANNEL_ADDRESS, name="On call", only_escalated=True, by=COMMAND_LINE)
    destinations.add_webhook(project, HOOK_ADDRESS, name="Billing", event_types=["task.*"], by=COMMAND_LINE)


def exported(api):
    response = api.request("GET", "/config", headers={"Accept": "application/yaml"})
    assert response.headers["content-type"] == "application/yaml; charset=utf-8"
    return response.text


def summaries(plan):
    return [change["summary"] for change in plan["changes"]]
