"""The page for forgetting a person, used as a browser without JavaScript would."""

import html
import re

PAGE = "/p/support/settings/forget"


def _hidden(page, name):
    return html.unescape(re.search(rf'name="{name}" value="([^"]*)"', page.text)[1])


def _continued(browser, page, field):
    while "<progress" in page.text:
        page = browser.post(PAGE, **{field: _hidden(page, field)})
    return page


class Found:
    def __init__(self, browser, *terms):
        self._browser = browser
        self.page = _continued(browser, browser.post(PAGE, terms="\r\n".join(terms)), "search")
        assert self.page.status_code == 200, self.page.text
        labels = re.findall(r'name="item" value="(\d+)" checked><span>(.*?)</span>', self.page.text)
        self.items = {words_of(label): number for number, label in labels}
        self.text = words_of(self.page.text)

    def send(self, action, *, untick=(), **fields):
        assert set(untick) <= set(self.items)
        ticked = [number for label, number in self.items.items() if label not in untick]
        page = self._browser.post(PAGE, search=_hidden(self.page, "search"), item=ticked, action=action, **fields)
        return page if action == "export" else _continued(self._browser, page, "erasure")

    def erase(self, **fields):
        page = self.send("erase", confirm="erase", **fields)
        assert page.status_code == 200, page.text
        return words_of(page.text)


def words_of(source):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", source)).split())
