"""Detect concurrent edits: save only what the user changed, and notice what someone else changed meanwhile."""

from collections.abc import Mapping
from typing import Any

from django.http import HttpRequest, QueryDict
from django.utils.html import format_html
from django.utils.http import urlencode
from django.utils.safestring import SafeString

from handoffs.digests import digest
from handoffs.errors import Conflict
from handoffs.text import shorten

FIELD = "opened_with"


class EditedMeanwhile(Conflict):
    """Someone else has changed a value that this person changed too."""


class EditForm:
    """Compares three versions of each value: as the form was opened, as it is stored now, and as it was sent.

    This is not a Django form. A view parses the input with one first, and passes the result to `changes`.

    `stored` holds JSON values in the shape in which the form sends them. For a POST, read them and call `changes`
    under the lock that guards the write. Put `hidden_field` in the form, also when it is shown again after a refusal.
    """

    def __init__(
        self, request: HttpRequest, stored: Mapping[str, Any], labels: Mapping[str, str] | None = None
    ) -> None:
        self._stored, self._labels = stored, labels or {}
        sent = QueryDict(request.POST.get(FIELD, ""))
        self._opened = {name: sent.get(name, _fingerprint(value)) for name, value in stored.items()}

    @property
    def hidden_field(self) -> SafeString:
        return format_html('<input type="hidden" name="{}" value="{}">', FIELD, urlencode(self._opened))

    def changes(self, sent: Mapping[str, Any]) -> dict[str, Any]:
        """Return the values to save. Raise `EditedMeanwhile` if someone else has changed one of the same values."""
        changed = {
            name: value
            for name, value in sent.items()
            if _fingerprint(value) not in (self._opened[name], _fingerprint(self._stored[name]))
        }
        if clashes := [name for name in changed if self._opened[name] != _fingerprint(self._stored[name])]:
            # The error tells the person about the other change, so a second save may overwrite it.
            self._opened |= {name: _fingerprint(self._stored[name]) for name in clashes}
            problems = [{"field": name, "message": self._describe_clash(name)} for name in clashes]
            raise EditedMeanwhile("edited_meanwhile", problems[0]["message"], problems=problems)
        return changed

    def _describe_clash(self, name: str) -> str:
        label = self._labels.get(name) or name.replace("_", " ").capitalize()
        return (
            f"Someone else changed “{label}” while you were editing: it is now {_describe_value(self._stored[name])}. "
            "Nothing was saved. Save again to replace their change with yours."
        )


def _fingerprint(value: Any) -> str:
    return digest(value)[:16]


def _describe_value(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    text = "; ".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)
    return f"“{shorten(text, 400)}”" if text else "empty"
