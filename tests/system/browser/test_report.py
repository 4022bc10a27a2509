def test_the_report_is_reached_from_insights_and_prints_without_navigation(agent, reviewer, visit):
    reviewer.approve(agent.act())
    page = visit(reviewer, "/p/support/insights", color_scheme="dark")
    page.get_by_role("link", name="Report of actions").click()
    page.get_by_text("Approved by reviewer").wait_for()

    page.emulate_media(media="print")

    assert page.locator(":is(nav, form, button, .button):visible").count() == 0
    assert page.locator("#head").is_visible()
    assert page.locator("#actions th:visible").count() == 5
    assert page.evaluate("getComputedStyle(document.body).color") == "rgb(27, 28, 30)"
