"""`python -m tests.screenshots [FOLDER]`: the manual's pictures or, into a folder, every page in every look."""

import os
import sys
from itertools import product
from pathlib import Path

import django

from tests.support import programs
from tests.support.browsers import PHONE, WIDE, ready

MANUAL = Path(__file__).parent.parent / "docs" / "images"
FOR_THE_MANUAL = {"inbox": "/", "task": "/p/demo/tasks/SUP-9", "insights": "/p/demo/insights"}


def shoot_everything(tour, folder):
    for name, page, path in tour.stops():
        page.goto(path)
        for (size, viewport), scheme in product({"wide": WIDE, "phone": PHONE}.items(), ("light", "dark")):
            page.set_viewport_size(viewport)
            page.emulate_media(color_scheme=scheme)
            page.screenshot(path=folder / f"{size}-{scheme}" / f"{name}.png", full_page=True)


def shoot_a_diff(page):
    page.goto("/")
    page.goto(page.locator("#items a", has_text="DEV-31").get_attribute("href"))
    ready(page)
    page.get_by_role("heading", name="The change").evaluate("heading => heading.scrollIntoView()")
    page.screenshot(path=MANUAL / "diff.png")


def main(folder=None):
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()  # the tour names each page by its route
    from tests.support.tour import tour_of_the_demo

    with tour_of_the_demo(programs.find("chromium") or sys.exit(programs.how_to_get("chromium"))) as tour:
        if folder:
            shoot_everything(tour, Path(folder))
        else:
            for name, path in FOR_THE_MANUAL.items():
                tour.page.goto(path)
                ready(tour.page)
                tour.page.screenshot(path=MANUAL / f"{name}.png")
            shoot_a_diff(tour.page)
    print(f"Wrote to {folder or MANUAL}")


if __name__ == "__main__":
    main(*sys.argv[1:])
