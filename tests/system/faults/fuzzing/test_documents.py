"""What the readers' own fuzzing leaves out: input that is long, and what becomes of input once it is read."""

import json
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from decisions.policy.parsing import read_policy
from handoffs.checks.screening import screen
from handoffs.contracts.parsing import read_contract
from handoffs.parsing.documents import DOCUMENT, read_document
from handrail.traces.spans import conventions
from handrail.traces.wire import requests
from tests.app.traces import spans
from tests.app.traces.test_fuzzing import TELLING
from tests.support.clients import ok
from tests.system.faults.fuzzing.inputs import SIGNS, fuzz, made_of, no_hang, pumped, written_out

NOTE = [
    *SIGNS,
    "## ",
    "**",
    "```",
    "---\n",
    "<!--",
    "-->",
    "<a>",
    "</a>",
    "[x] ",
    "1. ",
    "> ",
    "|-|",
    "Goal",
    "TODO",
    " and ",
]
YAML = [*SIGNS, "&a ", "*a", "<<: ", "? ", "|\n", ">-\n", "---\n", "k: ", "to: ", "0x", "1e"]
HEADINGS = ["Goal", "Summary", "Constraints", "Checks", "Files changed", "Decisions", "Open questions", "Next steps"]
FIELDS = sorted(DOCUMENT.readers.keys() - {"kind", "task_ref", "from", "to"})


@fuzz(8, 250)
@given(
    st.sampled_from(["", "## ", "**", *(f"## {name}\n{item}" for name in HEADINGS for item in ("", "- "))]),
    pumped(NOTE),
)
def test_a_long_note(opening, parts):
    with no_hang():
        screen(read_document((opening + written_out(*parts)).encode(), content_type="text/markdown"))


@fuzz(8, 250)
@given(
    st.sampled_from(["", *(f"{name}: " for name in FIELDS)]), pumped(YAML), st.sampled_from(["", "application/yaml"])
)
def test_long_yaml(opening, parts, content_type):
    text = opening + written_out(*parts)
    with no_hang():
        screen(read_document(text.encode(), content_type=content_type))
    for reader in (read_policy, read_contract):
        with no_hang():
            reader(text)


@fuzz(8, 250)
@given(st.integers(0, len(TELLING) - 1), st.integers(0, 99), pumped([*SIGNS, "transfer_to_", "Command(", "goto="]))
def test_a_long_attribute_or_name_in_a_span(index, which, parts):
    resource, scope, span = json.loads(json.dumps(TELLING[index]))
    places = [(span, "name"), *((pair["value"], "stringValue") for pair in span["attributes"])]
    holder, key = places[which % len(places)]
    holder[key] = written_out(*parts)
    with no_hang():
        for sent in requests.read_json(json.dumps(spans.document([(resource, scope, span)])).encode()).spans:
            conventions.read(sent)


_lines = st.tuples(st.sampled_from(["", "- ", "- [x] ", "| ", "### ", "1. "]), made_of(NOTE, 1, 8)).map("".join)
_sections = st.tuples(st.sampled_from(HEADINGS), st.lists(_lines, max_size=4).map("\n".join))
notes = st.lists(_sections, min_size=1, max_size=5).map(lambda parts: "".join(f"## {a}\n{b}\n" for a, b in parts))
_scalars = st.sampled_from(["~", "1.10", "true", "2027-01-15", "0x1F", "D-1", "*a"]) | made_of(NOTE, 1, 6).map(
    json.dumps
)
_keys = st.sampled_from(
    ["claim", "result", "path", "content", "ref", "url", "question", "finding", "checked_at", "cmd"]
)
_values = st.recursive(
    _scalars,
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{', '.join(items)}]")
        | st.dictionaries(_keys, inner, max_size=3).map(
            lambda pairs: "{" + ", ".join(map(": ".join, pairs.items())) + "}"
        )
    ),
    max_leaves=4,
)
yamls = st.dictionaries(st.sampled_from(FIELDS), _values, min_size=1, max_size=3).map(
    lambda pairs: "anchor: &a [text]\n" + "\n".join(map(": ".join, pairs.items()))
)


@pytest.mark.parametrize(
    ("content_type", "bodies"), [("text/markdown", notes), ("application/yaml", yamls)], ids=["notes", "yaml"]
)
def test_whatever_is_read_can_be_stored_shown_and_briefed_on(content_type, bodies, agent, admin):
    numbers, shown = count(), []

    @fuzz(6, 120)
    @given(bodies, st.sampled_from(["note", "transfer", "delegation", "action"]))
    def check(body, kind):
        ref = f"T-{next(numbers) // 3}"
        query = {"task_ref": ref, "kind": kind, "to": "drafter"}
        response = agent.request("POST", "/handoffs", {"Content-Type": content_type}, params=query, content=body)
        answer = ok(response, 200, 201, 400, 422)
        if "id" in (handoff := answer.get("handoff", answer)):
            shown.append(admin.browser.read(f"/p/support/handoffs/{handoff['id']}"))
            if handoff["review"]:
                admin.approve(handoff)
            agent.markdown(ref)
            admin.browser.read(f"/p/support/tasks/{ref}")

    check()
    assert shown
