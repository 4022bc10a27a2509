"""The JSON Schema of the document, for editors. Its readers have the last word, and also accept other spellings."""

from typing import Any

from decisions.policy.evaluation import ROLES
from decisions.policy.rules import COMPARISONS
from handoffs.document import Kind
from handoffs.flags import FLAGS
from handoffs.masking.settings import KINDS
from handrail.config.layout import MASKING_PARTS, SETTING_SECTIONS
from handrail.notifications.event_types import CHOICES
from handrail.notifications.transports.services import SERVICES

Schema = dict[str, Any]

_TEXT: Schema = {"type": ["string", "number"]}  # An unquoted number is read as text where text is wanted.
_SWITCH: Schema = {"type": "boolean"}
_NUMBER: Schema = {"type": "number"}
_APPROVALS: Schema = {"type": "integer", "minimum": 1, "maximum": 20}
_DURATION: Schema = {"type": "string", "examples": ["30m", "4h", "2d"]}
_PERCENTAGE: Schema = {"type": "string", "pattern": "%$", "examples": ["2%"]}
_SETTINGS: dict[str, Schema] = {
    "switch": _SWITCH,
    "count": {"type": "integer", "minimum": 0, "maximum": 100_000, "not": {"const": 1}},
    "minutes": {"type": "integer", "minimum": 1, "maximum": 525_600},
    "days": {"type": ["integer", "null"], "minimum": 1, "maximum": 36_500},
}


def json_schema() -> Schema:
    sections = {
        section: _record({name: _about(each.description, _SETTINGS[each.kind]) for name, each in settings.items()})
        for section, settings in SETTING_SECTIONS.items()
    }
    policy = _record({"rules": _about("The first rule that matches decides.", _some(_rule()))}, "rules")
    sections |= {
        "masking": _about("What is masked before it is stored. {} is nothing.", _masking()),
        "policy": _or_text(policy),
        "contracts": _about("Each under its name. Any other is retired.", _named(_or_text(_contract()))),
        "phases": _about("The phases that a new task starts with.", _some(_phase())),
        "channels": _about("Chat channels, without their addresses. Any other is removed.", _some(_channel())),
        "webhooks": _about("Webhooks, without their addresses. Any other is removed.", _some(_webhook())),
    }
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A Handrail project's configuration",
        "description": "A section or a setting that is left out stays as the project has it.",
        **_record({"$schema": {"type": "string"}, **sections}),
    }


def _masking() -> Schema:
    items = {name: _one_of(*KINDS) if name == "kinds" else _TEXT for name in MASKING_PARTS}
    return _record({name: _about(meaning, _some(items[name])) for name, meaning in MASKING_PARTS.items()})


def _rule() -> Schema:
    display = {
        "show": _about("The arguments that its cards show first.", _some(_TEXT)),
        "links": _about("For an argument, an address with placeholders.", _named(_TEXT)),
    }
    terms = {
        "name": _some(_TEXT),
        "when": _about("Every condition must match. With none, the rule matches everything.", _conditions()),
        "then": _one_of("allow", "review", "deny"),
        "reason": _some(_TEXT),
        "or_stricter": _about("The rules below still apply where they are stricter.", _SWITCH),
        "approvals": _APPROVALS,
        "role": _one_of(*ROLES),
        "allow_self_approval": _SWITCH,
        "decide_on": _about("`site` takes no verdict from Slack.", _one_of("anywhere", "site")),
        "slack_channel": _TEXT,
        "escalate_after": _DURATION,
        "escalate_to": _about("Roles, or people by name.", _some(_TEXT)),
        "expires_after": _DURATION,
        "spot_check": _about("The share of what it allows that people check.", _PERCENTAGE),
        "max_error": _about("The error rate above which it goes back to asking.", _PERCENTAGE),
        "title": _about("The title of its cards.", {"anyOf": [_TEXT, _record({"text": _TEXT, **display})]}),
    }
    return _record(terms | display, "then")


def _conditions() -> Schema:
    values, comparisons = _some({"type": ["string", "number", "boolean"]}), dict.fromkeys(COMPARISONS, _NUMBER)
    patterns = dict.fromkeys(("like", "not_like"), _some(_TEXT))
    tests = _record({**comparisons, "is": values, "not": values, **patterns, "present": _SWITCH})
    limit = {"per": _about("agent, task, tool, to or arguments.NAME", _some(_TEXT)), "within": _DURATION, **comparisons}
    return _record(
        {
            "kind": _some(_one_of("transfer", "delegation", "return", "action")),
            **dict.fromkeys(("from", "to", "tool", "phase"), _about("Names or globs.", _some(_TEXT))),
            "flag": _some(_one_of(*FLAGS)),
            "warning": _some(_one_of("any", "none", *FLAGS, True)),
            "arguments": _named({"anyOf": [tests, values]}),
            "only_arguments": _about("A request with any other argument does not match.", _some(_TEXT)),
            "total": _record({"of": _about("Such as arguments.amount", _TEXT), **limit}, "of", "within"),
            "count": _record(limit, "within"),
        }
    )


def _contract() -> Schema:
    kind, field_type = _one_of(*(kind.value for kind in Kind)), _one_of("fact", "constraint", "decision")
    field = {
        "type": field_type,
        "required": _SWITCH,
        "schema": _about("A JSON Schema for its value.", {"type": "object"}),
        "description": _some(_TEXT),
        "probe": _about("A question that the receiver answers in its readback.", _some(_TEXT)),
        "in": _one_of("arguments"),
    }
    return _record(
        {
            "name": _TEXT,
            "description": _some(_TEXT),
            "kind": kind,
            "applies_to": _record({**dict.fromkeys(("from", "to", "tool"), _some(_TEXT)), "kind": kind}),
            "fields": _named({"anyOf": [field_type, _record(field), {"type": "null"}]}),
            "required_artifacts": _some(_TEXT),
            "expected_outputs": _some(_TEXT),
            "thresholds": _named(_NUMBER),
            "readback": _one_of("required", "optional", True, False),
        }
    )


def _phase() -> Schema:
    fields = {
        "name": _TEXT,
        "acceptance": _some(_TEXT),
        "approvers": _about("Each of these people must sign.", _some(_TEXT)),
        "approvals": _about("How many approvers must sign in all.", _APPROVALS),
    }
    return {"anyOf": [_TEXT, _record(fields, "name")]}


def _channel() -> Schema:
    service = _one_of(*(service.name for service in SERVICES))
    return _record({"name": _TEXT, "service": service, "only_escalated": _SWITCH}, "name")


def _webhook() -> Schema:
    events = _about("With none, it is sent every event.", _some(_one_of(*sorted(CHOICES))))
    return _record({"name": _TEXT, "host": _TEXT, "events": events}, "name")


def _record(properties: dict[str, Schema], *required: str) -> Schema:
    needs = {"required": list(required)} if required else {}
    return {"type": "object", "properties": properties, "additionalProperties": False, **needs}


def _named(value: Schema) -> Schema:
    return {"type": "object", "additionalProperties": value}


def _some(item: Schema) -> Schema:
    return {"anyOf": [{"type": "array", "items": item}, item]}


def _one_of(*words: object) -> Schema:
    return {"enum": list(words)}


def _or_text(schema: Schema) -> Schema:
    return schema | {"type": ["object", "string"]}


def _about(description: str, schema: Schema) -> Schema:
    return {"description": description, **schema}
