from datetime import UTC, datetime, timedelta

import pytest

from handoffs import clock
from handrail.reports import times
from tests.app.reports.reading import refund, rows_of
from tests.support.clients import later, ok

START = datetime(2090, 3, 1, 23, tzinfo=UTC)
DAYS = "since=2090-03-01&until=2090-03-02"


@pytest.fixture(autouse=True)
def _verdicts(policy, agent, reviewer, approver, monkeypatch):
    monkeypatch.setattr(times, "BATCH", 3)
    with clock.at(START):
        for seconds in (10, 20, 30, 40, 600):
            action = refund(agent, f"T-{seconds}", 500)
            with later(seconds=seconds):
                (reviewer.approve if seconds < 600 else reviewer.reject)(action)
        large, proposal = refund(agent, "large", 5000), agent.propose()
        refund(agent, "small", 20)
        with later(seconds=100):
            reviewer.approve(large)
        with later(hours=2):
            approver.approve(large)
            approver.approve(proposal)


def figures(rows):
    return {row["name"]: (row["verdicts"], row["median_seconds"], row["p90_seconds"]) for row in rows}


def test_times_by_reviewer_and_by_rule(approver):
    found = ok(approver.get("/reports/verdict-times"))

    assert figures(found["by_reviewer"]) == {"reviewer": (6, 35, 350), "approver": (2, 7200, 7200)}
    assert figures(found["by_rule"]) == {
        "Refunds": (5, 30, 376),
        "Large refunds": (2, 3650, 6490),
        "No rule: proposal": (1, 7200, 7200),
    }
    rows = rows_of(approver.browser.get(f"/p/support/report/verdict-times.csv?{DAYS}"))
    assert [list(row.values()) for row in rows[:2]] == [
        ["all", "", "8", "70", "7200"],
        ["reviewer", "reviewer", "6", "35", "350"],
    ]
    assert rows == rows_of(approver.get("/reports/verdict-times.csv"))
    page = approver.browser.read(f"/p/support/report?{DAYS}")
    assert '<bdi>Refunds</bdi></td><td class="number">5</td><td class="number">30 s</td>' in page


def test_a_verdict_belongs_to_the_period_in_which_it_was_given(approver):
    found = ok(approver.get("/reports/verdict-times", since=clock.stamp(START + timedelta(hours=1))))

    assert figures(found["by_reviewer"]) == {"approver": (2, 7200, 7200)}
    assert ok(approver.get("/reports/verdict-times", until=clock.stamp(START)))["overall"] is None


def test_only_approvers_and_admins_see_other_peoples_times(reviewer, viewer):
    for who, names in ((reviewer, ["reviewer"]), (viewer, [])):
        found = ok(who.get("/reports/verdict-times"))
        rows = rows_of(who.browser.get(f"/p/support/report/verdict-times.csv?{DAYS}"))
        section = who.browser.read(f"/p/support/report?{DAYS}").partition('id="times"')[2].partition("</section>")[0]

        assert list(figures(found["by_reviewer"])) == [row["name"] for row in rows if row["by"] == "reviewer"] == names
        assert len(found["by_rule"]) == 3
        assert "<bdi>approver</bdi>" not in section
