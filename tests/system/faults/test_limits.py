"""Input past a limit is refused quickly, and input within the limits costs no more than its size."""

import json

import pytest

from handoffs.compare import changes, matching
from handoffs.document import Document
from handoffs.errors import Refused
from handrail.traces.wire import requests
from tests.app.traces import spans
from tests.support.clients import ok
from tests.system.faults.capped import measure
from tests.system.faults.form import LONG
from tests.system.faults.large import PAST, WITHIN, statements

pytestmark = pytest.mark.once

# Ten times the input may cost this many times as much. A quadratic step costs a hundred times.
GROWTH = 25
# Below these, the clock and the allocator say more than the input does.
FLOOR_SECONDS, FLOOR_MB = 0.05, 10
SLOWEST_TO_REFUSE = ("a note of 49,000 headings", "16 million empty span groups")
# Each of these has been quadratic, and at this share of its limit that would break the caps below.
WERE_QUADRATIC = {
    "constraints": 0.12,
    "one field, many spellings": 0.1,
    "citations of a long decision": 0.6,
    "values under a long key": 0.04,
}


def test_input_past_each_limit_is_refused_in_little_time_and_memory(environment, record_property):
    names = [name for name in PAST if LONG or name not in SLOWEST_TO_REFUSE]
    results = dict(zip(names, measure(environment, [(name, None) for name in names], seconds=15), strict=True))

    if LONG:
        record_property(
            "figures", "".join(f"\n| {name} | {r['seconds']['send']:.2f} s |" for name, r in results.items())
        )
    assert max(result["memory"] for result in results.values()) < 300


def test_no_step_costs_the_square_of_its_input(environment):
    jobs = [(name, int(WITHIN[name][0] * share)) for name, share in WERE_QUADRATIC.items()]

    assert measure(environment, jobs, seconds=12)[-1]["memory"] < 80


def test_a_card_reads_only_so_much_of_long_lists_closely_and_still_shows_each_change(monkeypatch):
    read = []
    monkeypatch.setattr(matching, "read_terms", lambda text: read.append(text) or text.split())
    before, after = (
        Document(**{name: statements(5000, f"{name}{turn}") for name in ("constraints", "decisions", "completed")})
        for turn in (0, 1)
    )

    assert [len(change.texts) for change in changes.between(before, after)] == [5000] * 6
    assert len(read) < 5000


def test_a_readback_is_matched_with_its_constraint_wherever_that_stands_in_a_long_list(agent, reviewer):
    wanted = "Do not contact the landlord before Friday"
    handoff = reviewer.approve(agent.hand_off(constraints=[*statements(300, 0), wanted]))

    said = {"constraint": "don't contact the landlord before Friday"}
    results = ok(agent.post(f"/handoffs/{handoff['id']}/readback", said))["results"]

    assert [(found["sent"], found["matches"]) for found in results if found["item"] == "constraint"] == [(wanted, True)]


@pytest.mark.parametrize("reader", [requests.read_json, requests.read_protobuf])
def test_the_parts_of_spans_are_counted_but_not_the_brackets_in_their_text(reader, monkeypatch):
    def body(values):
        trace = spans.Trace()
        trace.span("step", None, 0, 1, values)
        return (
            json.dumps(spans.document(trace.spans)).encode()
            if reader is requests.read_json
            else spans.protobuf(trace.spans)
        )

    monkeypatch.setattr(requests, "MAX_PARTS", 100)
    prompt = '{"a": [\\"\n\x00' * 500

    assert reader(body({"prompt": prompt})).spans[0].attributes == {"prompt": prompt}
    assert len(reader(body({str(number): "" for number in range(40)})).spans[0].attributes) == 40
    with pytest.raises(requests.TooLarge):
        reader(body({str(number): "" for number in range(51)}))
    for length in range(201, 400):
        with pytest.raises(Refused):
            reader(body({"prompt": prompt})[:length])


# Made only in the long form, so that the short one has nothing to report as skipped.
if LONG:

    @pytest.mark.parametrize("name", WITHIN)
    def test_growth(name, environment, record_property):
        most = WITHIN[name][0]
        results = measure(environment, [(name, most // share) for share in (100, 10, 1)], seconds=300)

        tenth, whole = (result["seconds"] for result in results[1:])
        slowest = " | ".join(f"{max(result['seconds'].values()):.2f}" for result in results)
        memory = ", ".join(f"{result['memory']:.0f}" for result in results)
        record_property(
            "figures", f"| {slowest} s, in {max(whole, key=whole.get)} | locked {whole['locked']:.1f} s | {memory} MB |"
        )
        assert [step for step in whole if whole[step] > GROWTH * max(tenth[step], FLOOR_SECONDS)] == [], (tenth, whole)
        assert results[2]["memory"] < GROWTH * max(results[1]["memory"], FLOOR_MB)
