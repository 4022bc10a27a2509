import pytest
from jsonschema import Draft7Validator

from decisions.policy.presets import STARTS
from decisions.policy.rules import Limit, Rule, When
from handoffs.contracts.spec import Contract, FieldSpec, Route
from handoffs.parsing.formats import read_value
from handoffs.parsing.values import plain
from handrail.config.schema import json_schema
from tests.app.config.conftest import exported
from tests.app.config.test_applying import WRONG
from tests.support.clients import SAMPLES, http, ok
from tests.support.manual import blocks

pytestmark = pytest.mark.once
SCHEMA = json_schema()
DOCS = SAMPLES.parents[1] / "docs"


def values_in(text):
    return plain(read_value(text.encode()))


def keys_at(*path):
    schema = SCHEMA
    for step in path:
        schema = with_keys(schema)
        schema = schema["additionalProperties"] if step == "*" else schema["properties"][step]
    return set(with_keys(schema)["properties"])


def with_keys(schema):
    return next((each for each in schema.get("anyOf", ()) if "properties" in each), schema)


def test_it_has_every_key_of_a_policy_and_of_a_contract():
    models = {
        ("policy", "rules"): Rule,
        ("policy", "rules", "when"): When,
        ("policy", "rules", "when", "total"): Limit,
        ("contracts", "*", "applies_to"): Route,
        ("contracts", "*", "fields", "*"): FieldSpec,
    }
    for path, model in models.items():
        assert keys_at(*path) == {field.alias or name for name, field in model.model_fields.items()}
    assert keys_at("contracts", "*") == {*Contract.model_fields, "kind"}


def test_it_accepts_an_export_the_presets_and_the_policies_in_the_manual(configured, admin):
    Draft7Validator.check_schema(SCHEMA)
    in_manual = [text for page in DOCS.glob("*.md") for text in blocks(page.read_text(), "yaml")]
    policies = [text for text in in_manual if text.startswith("rules:")] + [start.source for start in STARTS.values()]
    assert len(policies) > len(STARTS)

    for document in (values_in(exported(admin)), *({"policy": values_in(text)} for text in policies)):
        Draft7Validator(SCHEMA).validate(document)


def test_it_marks_mistakes_in_every_section():
    wrong = values_in(WRONG)
    marked = {error.path[0] for error in Draft7Validator(SCHEMA).iter_errors(wrong)}

    assert marked == wrong.keys() - {"phases"}  # Only a server knows who its approvers are.


def test_an_export_names_it_where_an_editor_can_fetch_it_without_a_key(admin, settings):
    assert exported(admin).startswith("# yaml-language-server: $schema=handrail.schema.json\n")
    settings.PUBLIC_URL = "http://localhost"
    address = exported(admin).splitlines()[0].partition("$schema=")[2]

    with http() as editor:
        assert ok(editor.get(address)) == SCHEMA


def test_the_example_in_the_manual_applies(admin):
    example = blocks((DOCS / "config.md").read_text(), "yaml")[0]

    Draft7Validator(SCHEMA).validate(values_in(example))
    ok(admin.put("/config", example))
    assert values_in(exported(admin)) == values_in(example)
