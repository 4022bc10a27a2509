from playwright.sync_api import expect


def test_a_pause_from_a_phone_appears_on_an_open_card_and_goes_when_it_is_lifted(visit, agent, reviewer, admin):
    agent.act()
    desk = visit(reviewer, "/")
    phone = visit(admin, "/p/support/memory", viewport={"width": 390, "height": 800})

    phone.get_by_role("link", name="Pause").click()
    phone.get_by_label("Why?").fill("Prices are wrong")
    phone.get_by_role("button", name="Pause now").click()
    expect(desk.locator("#pauses")).to_contain_text("Prices are wrong")
    desk.reload()
    approve = desk.get_by_role("button", name="Approve", exact=True)
    expect(approve).to_have_count(0)

    phone.get_by_role("button", name="Lift the pause").click()
    expect(approve).to_be_visible()
    expect(desk.locator("#pauses")).to_be_empty()
