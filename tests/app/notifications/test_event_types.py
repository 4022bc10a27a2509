import html

import pytest

from handoffs.events import EVENT_TYPES
from handrail.notifications import event_types
from handrail.notifications.models import Destination

pytestmark = pytest.mark.once
ALL = "/p/support/settings/notifications"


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


def test_every_type_in_the_table_can_be_chosen(admin, hook):
    assert event_types.checked(list(EVENT_TYPES)) == list(EVENT_TYPES)
    assert "<code>sign_in_link.</code> created" in admin.browser.read(f"{ALL}/{hook.pk}")
