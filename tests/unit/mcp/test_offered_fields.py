"""A model sends only what a tool's schema lists, so the tools must list what the API's checks depend on."""

from typing import get_args

import pytest

from handoffs.document import Document, Part
from handrail.api import requests
from handrail.api.routes import asking, memory, operations
from handrail.mcp.tools import TOOLS

# Each field that a tool does not offer, with the reason.
LEFT_OUT = {
    "observed": "An observed handoff is never checked, and a model reports its own work live.",
    "occurred_at": "Only an observed handoff happens at another time than it is received.",
    "run": "These are a harness's ids. A model would invent them, and a new turn id lifts the ownership check.",
    "text": "Handrail fills it in from a Markdown note.",
    "sent_artifacts_digest": "Handrail computes it.",
    "open_questions.question": "The tools take each question as text.",
    "open_questions.resolver": "No check reads it; propose_decision names a resolver.",
}
LEFT_OUT_OF_NOTES = {
    "kind": "It is always a note.",
    **dict.fromkeys(("allowed_next_action", "return_when", "previous"), "A note hands nothing over."),
    **dict.fromkeys(("tool", "arguments", "operation_key"), "A note is no action."),
}


def fields_of(model):
    for name, field in model.model_fields.items():
        yield field.alias or name
        for part in get_args(field.annotation):
            if isinstance(part, type) and issubclass(part, Part):
                yield from (f"{name}.{inner}" for inner in part.model_fields if inner != "fields")


def offered_by(tool):
    for name, schema in TOOLS[tool].schema["properties"].items():
        yield name
        yield from (f"{name}.{inner}" for inner in schema.get("items", {}).get("properties", ()))


@pytest.mark.parametrize(
    ("tool", "model", "left_out"),
    [
        ("hand_off", Document, LEFT_OUT),
        ("save_note", Document, LEFT_OUT | LEFT_OUT_OF_NOTES),
        ("read_back", requests.NewReadback, {}),
        ("propose_decision", requests.NewProposal, {}),
        ("finish_task", requests.Finish, {}),
        ("ask_person", asking.NewQuestion, {}),
        ("request_signoff", asking.NewSignoff, {}),
        ("start_action", operations.Start, {}),
        ("report_result", operations.Result, {}),
        ("remember", memory.NewValue, {}),
    ],
)
def test_every_field_is_offered_or_knowingly_left_out(tool, model, left_out):
    assert set(fields_of(model)) - set(offered_by(tool)) == set(left_out)
