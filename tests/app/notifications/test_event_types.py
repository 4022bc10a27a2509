import html
import re
from pathlib import Path

import pytest

from handrail.notifications import event_types
from handrail.notifications.models import Destination

pytestmark = pytest.mark.once
ROOT = Path(__file__).parents[3]
ALL = "/p/support/settings/notifications"
ADD_IT = "Keep handrail/notifications/event_types.py in step, so that webhooks can ask for every type"


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("review.open", "Did you mean review.opened?"),
        ("task.* handoff.aproved", "Did you mean handoff.approved?"),
        ("review", "Did you mean review.*?"),
        ("nothing.*", "Write it like review.opened"),
    ],
)
def test_a_type_that_does_not_exist_is_refused(admin, hook, typed, advice):
    for response in (
        admin.browser.post(ALL, kind="webhook", url="http://localhost/", event_types=typed),
        admin.browser.post(f"{ALL}/{hook.pk}", do="save", event_types=typed),
    ):
        assert (response.status_code, advice in html.unescape(response.text)) == (422, True)
    assert list(Destination.objects.values_list("event_types", flat=True)) == [["review.opened"]]


def test_a_webhook_that_was_saved_with_such_a_type_says_so(admin, hook):
    Destination.objects.update(event_types=["review.open", "task.*"])
    assert "Check its events" in admin.browser.read(ALL)
    assert "No event has the type review.open," in admin.browser.read(f"{ALL}/{hook.pk}")


def test_every_type_that_the_source_writes_can_be_chosen():
    files = [path for package in ("handoffs", "decisions", "handrail") for path in (ROOT / package).rglob("*.py")]
    source = "".join(path.read_text() for path in files)
    written = re.findall(r'(?:log\.append|\bnote|\b_record)\(\s*(?:\w+,\s*)?f?"([a-z_]+)\.([a-z_]*)', source)
    # Where the second part is worked out at run time, only the subject can be read here.
    types = {f"{subject}.{name or '*'}" for subject, name in written}
    assert {"review.opened", "sign_in.reset", "installation_admin.*"} <= types
    assert event_types.unknown_among(sorted(types)) == [], ADD_IT


def test_the_manual_lists_the_same_types():
    section = (ROOT / "docs/api.md").read_text().partition("\n## Events\n")[2].partition("\n## ")[0]
    listed = set()
    for subjects, names in re.findall(r"^\| (`.*?) \| (`.*) \|$", section, re.MULTILINE):
        for name in re.findall(r"`(.*?)`", names):
            listed |= {name} if "." in name else {f"{each}.{name}" for each in re.findall(r"`(.*?)`", subjects)}
    assert listed == event_types.ALL, ADD_IT
