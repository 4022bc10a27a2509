"""Opening a card with a long diff, in Chromium."""

import statistics
import sys
import time
from collections.abc import Iterator
from difflib import unified_diff
from itertools import islice
from pathlib import Path
from typing import Any

from benchmarks.rig import Rig
from benchmarks.serving import Figures
from tests.support import browsers, programs

LINES = 5_000
OPENINGS = 7
# The second frame begins only after the first has been laid out and painted.
PAINTED = "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def reviewing(rig: Rig) -> Figures:
    chromium = programs.find("chromium") or sys.exit(programs.how_to_get("chromium"))
    with rig.serving(), browsers.chromium(chromium) as browser:
        push = {"kind": "action", "from": "coder", "tool": "git push", "arguments": {"branch": "rename"}}
        artifact = {"path": "rename.diff", "type": "diff", "content": "".join(islice(_diff(), LINES))}
        rig.agent().call("POST", "/handoffs", push | {"task_ref": "short"})
        review = rig.agent().call("POST", "/handoffs", push | {"task_ref": "long", "artifacts": [artifact]})["review"]
        page = signed_in_page(rig, browser)

        def milliseconds(*, from_the_inbox: bool) -> float:
            page.goto("/")
            began = time.perf_counter()
            if from_the_inbox:
                page.locator(f"#item-{review['id']}").click()
            else:
                page.goto(f"/reviews/{review['id']}")
            # Scripts add this button, so once it is there the lines take comments.
            page.wait_for_function("() => document.querySelector('#to-lines')")
            page.evaluate(PAINTED)
            taken = (time.perf_counter() - began) * 1000
            if not page.locator(f'[data-at="{LINES}"]').count():
                raise RuntimeError(f"The card does not show line {LINES:,} of the diff.")
            return taken

        for name, from_the_inbox in (("from a link", False), ("from the inbox", True)):
            times = [milliseconds(from_the_inbox=from_the_inbox) for _ in range(OPENINGS)]
            figure = f"{statistics.median(times):.0f} ms ({max(times):.0f} ms)"
            yield f"A diff of {LINES:,} lines opens {name}, median (slowest)", figure


def signed_in_page(rig: Rig, browser: Any, person: str = "admin") -> Any:
    context = browser.new_context(base_url=rig.server.url, viewport=browsers.WIDE)
    context.add_cookies([{"name": k, "value": v, "url": rig.server.url} for k, v in rig.cookies(person).items()])
    return context.new_page()


def _diff() -> Iterator[str]:
    """Yield the diff of renaming a few common words throughout this project's own source."""
    root = Path(__file__).parent.parent
    for path in sorted((root / "decisions").rglob("*.py")):
        before, name = path.read_text(), path.relative_to(root)
        after = before.replace("handoff", "request").replace("task", "job").replace("review", "card")
        yield from unified_diff(before.splitlines(True), after.splitlines(True), f"a/{name}", f"b/{name}")
