"""Input past a limit is refused quickly, and input within the limits costs no more than its size."""

import pytest

from tests.system.faults.capped import measure
from tests.system.faults.form import LONG
from tests.system.faults.large import PAST, WITHIN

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
