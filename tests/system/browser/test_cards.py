from playwright.sync_api import expect


def test_awkward_content_fits_a_phone_and_a_wide_table_scrolls_by_keyboard(visit, agent, reviewer):
    long, deep = "x" * 300, "end"
    for _ in range(28):
        deep = [{long[:40]: deep}]
    arguments = {"rows": [{f"column_{n}": "a value" for n in range(8)}] * 2, long: long, "command": long, "deep": deep}
    summary = f"# {long}\n\n|{long}|b|\n|-|-|\n\n{'> ' * 9}`{long}` https://example.com/{long}\n\n{'- ' * 5}{long}"
    action = agent.act(tool=long[:150], arguments=arguments, summary=summary, allowed_next_action=long * 9)
    reviewer.approve(action, edit={"arguments": arguments | {"command": "ls", "deep": [deep]}})
    page = visit(reviewer, action["url"], viewport={"width": 360, "height": 740}, java_script_enabled=False)

    page.locator(".own-words summary").click()
    expect(page.locator(".own-words details .prose")).to_be_visible()
    page.evaluate("() => document.querySelectorAll('article details').forEach((fold) => { fold.open = true })")
    assert page.evaluate("() => document.documentElement.scrollWidth") == 360

    expect(page.get_by_role("columnheader", name="column_7")).not_to_be_in_viewport()
    table = page.locator(".values .rows")
    table.focus()
    for _ in range(20):
        page.keyboard.press("ArrowRight")
    expect(page.get_by_role("columnheader", name="column_7")).to_be_in_viewport()
