from itertools import pairwise

import pytest
from playwright.sync_api import expect

from tests.app.pages.timeline.conftest import _no_loops, observe  # noqa: F401
from tests.app.pages.timeline.reading import TASK

AGENTS = [f"contract-agent-{letter}" for letter in "abcdefghijkl"]


def test_twelve_agents_without_javascript_wide_and_on_a_phone(visit, observe, viewer):  # noqa: F811
    observe(pairwise(AGENTS))
    observe([(AGENTS[-1], AGENTS[0])] * 3, "x" * 300)
    page = visit(viewer, f"{TASK}?handoff=14#handoff-14", java_script_enabled=False)
    page.set_viewport_size({"width": 1440, "height": 800})
    expect(page.locator("#handoff-14")).to_be_visible()
    names = page.locator(".lane-names bdi")
    assert names.evaluate_all("all => all.map(name => name.scrollWidth <= name.clientWidth)") == [True] * 12
    lane, arrow = page.locator(".lane-names span").last.bounding_box(), page.locator("#handoff-11 .hop").bounding_box()
    assert arrow["x"] + arrow["width"] == pytest.approx(lane["x"] + lane["width"] / 2, abs=3)

    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(TASK)
    expect(page.locator("#handoff-13")).to_be_hidden()
    page.get_by_text("The same transfer 2 more times").click()
    page.get_by_label("Compare handoff 13").check()
    page.get_by_label("Compare handoff 2", exact=True).check()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    expect(page.get_by_role("button", name="Compare")).to_be_in_viewport()
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("h1")).to_have_text("#2 compared with #13")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
