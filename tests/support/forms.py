"""A page's forms, sent as a browser without JavaScript would send them."""

from html.parser import HTMLParser
from urllib.parse import urljoin


class Form:
    def __init__(self, browser, action):
        self.browser, self.action, self.fields = browser, action, {}

    def send(self, follow=False, **typed):
        return self.browser.request("POST", self.action, follow, data=self.fields | typed)


class _Reader(HTMLParser):
    def __init__(self, browser, path):
        super().__init__()
        self.forms, self._browser, self._path, self._form, self._open = [], browser, path, None, None

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        if tag == "form" and attributes.get("method") == "post":
            self._form = Form(self._browser, urljoin(self._path, attributes.get("action", "")))
            self.forms.append(self._form)
        elif self._form is None:
            return
        elif tag in ("textarea", "select"):
            self._open = (tag, attributes["name"])
            self._form.fields[attributes["name"]] = ""
        elif tag == "option" and "selected" in attributes:
            self._form.fields[self._open[1]] = attributes.get("value", "")
        elif tag == "input" and "name" in attributes:
            is_choice = attributes.get("type") in ("checkbox", "radio")
            if not is_choice or "checked" in attributes:
                self._form.fields[attributes["name"]] = attributes.get("value", "on" if is_choice else "")

    def handle_data(self, data):
        if self._open and self._open[0] == "textarea":
            # HTML drops a line break that comes straight after the opening tag.
            self._form.fields[self._open[1]] = data.removeprefix("\n")

    def handle_endtag(self, tag):
        if tag in ("textarea", "select"):
            self._open = None
        elif tag == "form":
            self._form = None


def forms_in(browser, source, path="/"):
    reader = _Reader(browser, path)
    reader.feed(source)
    return reader.forms


def form_with(field, browser, path, source=None):
    """The first form that has this field, on the page at `path` or in an answer's `source`."""
    return next(form for form in forms_in(browser, source or browser.read(path), path) if field in form.fields)
