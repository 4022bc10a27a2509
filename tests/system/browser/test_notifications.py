from playwright.sync_api import expect

from handoffs.actors import COMMAND_LINE
from handrail.notifications.destinations import add_webhook
from tests.support.browsers import press


def test_a_failed_test_turns_the_open_page_to_failing(visit, project, admin):
    # The server is not allowed to reach private hosts, so it refuses this one when it comes to send.
    hook, _ = add_webhook(project, "http://localhost/never-sent", by=COMMAND_LINE, event_types=["task.closed"])
    page = visit(admin, f"/p/support/settings/notifications/{hook.pk}")
    expect(page.locator("#health")).to_have_text("On")
    press(page, "Send a test")
    expect(page.locator(".deliveries")).to_contain_text("Failed")
    expect(page.locator("#health")).to_have_text("Failing")
