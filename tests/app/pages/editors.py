"""An editor's page, and its form as a browser without JavaScript would send it."""

from html.parser import HTMLParser

from tests.app.pages.timeline.reading import text_of


class Editor(HTMLParser):
    def __init__(self, person, response):
        super().__init__()
        self.person, self.status, self.text = person, response.status_code, text_of(response.text)
        self.forms, self._fields, self._area = {}, {}, None
        self.feed(response.text)
        self.action = next((action for action, fields in self.forms.items() if "source" in fields), None)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self._fields = self.forms.setdefault(given.get("action"), {})
        elif tag == "input" and "name" in given and (given.get("type") != "checkbox" or "checked" in given):
            self._fields[given["name"]] = given.get("value", "on")
        self._area = given.get("name") if tag == "textarea" else None

    def handle_data(self, data):
        if self._area:
            self._fields[self._area], self._area = data.removeprefix("\n"), None

    @property
    def source(self):
        return self.forms[self.action]["source"]

    def submit(self, action=None, **changes):
        action = action or self.action
        return Editor(self.person, self.person.browser.post(action, **self.forms[action] | changes))

    def save(self, source=None, **changes):
        return self.submit(source=source or self.source, save="yes", **changes)


def open_editor(person, path):
    editor = Editor(person, person.browser.get(f"/p/support/{path}"))
    assert editor.status == 200, editor.text
    return editor
