from pathlib import Path

import pytest

from tests.support import programs
from tests.support.browsers import PHONE, WIDE
from tests.support.environments import node_path
from tests.support.tour import tour_of_the_demo

AXE = Path(__file__).parent / "axe"
WCAG = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
# All that the colours or the layout can change.
BY_LOOK = ["color-contrast", "link-in-text-block", "target-size", "scrollable-region-focusable", "link-name"]
VIOLATIONS = """async (rules) => {
  const { violations } = await axe.run({ runOnly: rules, resultTypes: ["violations"] });
  return violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 160)}`));
}"""
UNFOLD = "() => document.querySelectorAll('details:not([name], .projects)').forEach((fold) => fold.open = true)"


@pytest.fixture(scope="module")
def axe():
    node_path(AXE)
    return (AXE / "node_modules/axe-core/axe.min.js").read_text()


def problems_of(page, axe):
    """In one theme at each size. Themes change only colours, and sizes only the layout."""
    page.evaluate(axe)
    page.evaluate(UNFOLD)
    found = []
    for viewport, scheme, rules in ((WIDE, "light", WCAG), (PHONE, "dark", BY_LOOK)):
        page.set_viewport_size(viewport)
        page.emulate_media(color_scheme=scheme)
        found += [f"{scheme}: {violation}" for violation in page.evaluate(VIOLATIONS, rules)]
        if page.evaluate("() => document.documentElement.scrollWidth") > viewport["width"]:
            found.append(f"It scrolls sideways at {viewport['width']} px")
    return found


def test_every_page_is_accessible_fits_a_phone_and_keeps_to_itself(axe):
    problems = {}
    with tour_of_the_demo(programs.need("chromium")) as tour:
        page, loaded = tour.page, "() => performance.getEntriesByType('resource')"
        assets = page.evaluate(f"{loaded}.filter((each) => /\\.(js|css)$/.test(each.name)).map((each) => each.name)")
        assert 50_000 < sum(len(page.request.get(asset).body()) for asset in assets) <= 150_000

        for name, visitor, path in tour.stops():
            visitor.goto(path)
            problems[name] = problems_of(visitor, axe)
        for key in ("?", "e", "r"):
            page.set_viewport_size(WIDE)
            page.goto("/")
            page.keyboard.press(key)
            problems[f"after {key}"] = problems_of(page, axe)
        page.goto("/")
        page.get_by_role("button", name="Menu").click()
        problems["menu"] = page.evaluate(f"{axe}; {VIOLATIONS}", WCAG)

        page.evaluate("() => document.querySelector('#menu').append(document.createElement('input'))")
        assert any(found.startswith("label") for found in page.evaluate(VIOLATIONS, WCAG)), "axe would notice nothing"

    assert len(problems) > 50
    assert {name: found for name, found in problems.items() if found} == {}
    assert tour.faults == []
