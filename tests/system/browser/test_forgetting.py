import zipfile

from playwright.sync_api import expect

from handoffs.models import Task
from tests.support.forgetting import PAGE


def test_an_admin_exports_and_erases_all_but_a_namesake(agent, admin, visit):
    for ref in ("SUP-1", "SUP-2"):
        agent.act(arguments={"customer": "Quokkason"}, task_ref=ref)
    page = visit(admin, PAGE)

    page.get_by_label("Who is to be forgotten?").fill("quokkason")
    page.get_by_role("button", name="Find").click()
    page.get_by_label("Task SUP-2").uncheck()
    with page.expect_download() as download:
        page.get_by_role("button", name="Export the ticked items").click()
    assert zipfile.ZipFile(download.value.path()).namelist()[1:] == ["support/1-task.json", "support/index.json"]
    page.get_by_label("To confirm, type erase").fill("erase")
    page.get_by_label("To confirm, type erase").press("Enter")

    expect(page.get_by_text("Erased 1 task.")).to_be_visible(timeout=30_000)
    assert "okkason" not in page.url
    assert Task.objects.exclude(erased_at=None).get().ref == "SUP-1"
