from tests.support.files import attached, picture, upload

MARK = "localStorage.setItem('ran', 'yes')"
SCRIPT = f"<script>{MARK}</script>"
PAGES = {
    "page.html": (SCRIPT, "text/html"),
    "drawing.svg": (f'<svg xmlns="http://www.w3.org/2000/svg">{SCRIPT}</svg>', "image/svg+xml"),
    "disguised.png": (f"<html>{SCRIPT}", "image/png"),
    "code.js": (MARK, "text/javascript"),
}
LOAD_AS_SCRIPT = """src => new Promise(done => document.head.append(
    Object.assign(document.createElement("script"),
        {src, onload: () => done("ran"), onerror: () => done("refused")})))"""


def test_a_picture_shows_and_nothing_uploaded_runs_in_the_site(visit, agent, reviewer):
    files = {name: upload(agent, text.encode(), name, type) for name, (text, type) in PAGES.items()}
    both = upload(agent, picture("GIF") + SCRIPT.encode(), "both.html", "text/html")
    handoff = agent.hand_off(artifacts=[*attached(both, summary="The parcel"), *attached(files["page.html"])])
    page = visit(reviewer, handoff["review"]["url"], expected=["Refused to execute script"])

    image = page.get_by_role("img", name="The parcel")
    image.scroll_into_view_if_needed()
    assert image.evaluate("image => image.decode().then(() => image.naturalWidth)") == 40
    with page.expect_download() as clicked:
        page.get_by_role("link", name="Download page.html").press("Enter")
    assert clicked.value.path().read_text() == SCRIPT

    for name, file in files.items():
        address = f"/p/support/files/{file['id']}"
        with page.expect_download() as opened:
            page.evaluate("address => { location.href = address }", address)
        assert opened.value.suggested_filename == name
        assert page.evaluate(LOAD_AS_SCRIPT, address) == "refused"
    assert page.evaluate(LOAD_AS_SCRIPT, "/static/django_htmx/htmx-2.min.js") == "ran"
    page.goto(f"/p/support/files/{both['id']}")
    assert page.evaluate("[document.contentType, window.origin]") == ["image/gif", "null"]
    page.goto("/")
    assert page.evaluate("localStorage.getItem('ran')") is None
