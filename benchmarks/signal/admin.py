"""What an admin does to the policy during the day, through the same forms that a browser would send."""

import httpx

from benchmarks.rig import Rig
from tests.support.forms import forms_in


class Admin:
    def __init__(self, rig: Rig) -> None:
        self._web = httpx.Client(base_url=rig.server.url, cookies=rig.cookies(), trust_env=False, follow_redirects=True)

    def allow_small_refunds(self, limit: int, currency: str) -> None:
        """Fill in "Allow small amounts without asking", and save the draft."""
        typed = {"limit": str(limit), "currency": currency, "allow": "yes"}
        draft = self._send(self._open("/p/bench/policy"), "/policy", typed)
        assert draft is not None
        self._send(draft, "/policy", {"save": "yes"})

    def accept_suggestions(self) -> int:
        accepted = 0
        while self._send(self._open("/p/bench/policy/suggestions"), "/accept", {}):
            accepted += 1
        return accepted

    def _open(self, path: str) -> str:
        return self._web.get(path).raise_for_status().text

    def _send(self, page: str, ending: str, typed: dict[str, str]) -> str | None:
        """Send the page's first form whose address has this ending. Return the next page, or None if there is none."""
        for form in forms_in(None, page):
            if form.action.endswith(ending):
                return self._web.post(form.action, data=form.fields | typed).raise_for_status().text
        return None
