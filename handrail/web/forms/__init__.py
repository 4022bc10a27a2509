"""The base class and the fields of the pages' Django forms, and helpers that respond to a submitted form.

Templates write their inputs by hand, so a form only parses. Rules that also apply to the API, such as whether a reason
is required, are checked by the function that makes the change. That is why these fields are all optional.
"""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme

from handoffs.credentials import remove_credentials
from handoffs.errors import Conflict, Invalid, Refused, Unreadable
from handoffs.parsing import scalars
from handoffs.parsing.text import storable

# A view shows these errors on the form and keeps the user's input. Any other error gets an error page.
FORM_ERRORS = (Conflict, Invalid, Unreadable)


class Form(forms.Form):
    def full_clean(self) -> None:
        for name, field in self.fields.items():
            if isinstance(field, TextField):
                field.name = name
        super().full_clean()
        # Bound fields refer to their form, which would then have to wait for the garbage collector.
        self._bound_fields_cache.clear()  # type: ignore[attr-defined]

    def cleaned(self) -> dict[str, Any]:
        """Return the cleaned data, or raise the first error as a `Refused`.

        A view can then handle a bad field and a refused change in the same `except` clause.
        """
        if self.is_valid():
            return self.cleaned_data
        error = next(iter(self.errors.as_data().values()))[0]
        if isinstance(error.__cause__, Refused):
            raise error.__cause__
        raise Invalid(error.code or "invalid_field", error.messages[0])


class StringField(forms.Field):
    """A value exactly as it was sent, such as a filter or a hidden input. It is `default` if it was not sent."""

    def __init__(self, *, strip: bool = False, default: str | None = "") -> None:
        super().__init__(required=False)
        self.strip, self.default = strip, default

    def to_python(self, value: str | None) -> Any:
        if value is None:
            return self.default
        return value.strip() if self.strip else value


class UnredactedField(StringField):
    """Text that must keep any credential in it, such as a password or a webhook's URL."""

    def to_python(self, value: str | None) -> str:
        return storable(super().to_python(value))


class SourceField(UnredactedField):
    """A text area that holds a whole document for a parser."""

    def to_python(self, value: str | None) -> str:
        return super().to_python(value).replace("\r\n", "\n")


class TextField(forms.Field):
    """Text that will be stored. As in the API, `reader` checks it and credentials are removed from it."""

    name = ""  # The form sets this, because the reader's error messages name the field.

    def __init__(self, reader: scalars.Reader = scalars.text) -> None:
        super().__init__(required=False)
        self.reader = reader

    def to_python(self, value: str | None) -> Any:
        try:
            return remove_credentials(self.reader(storable(value or ""), self.name))[0]
        except Unreadable as error:
            raise forms.ValidationError(error.message, error.code) from error


class NameField(TextField):
    """One short line, such as an agent's name or a label."""

    def __init__(self) -> None:
        super().__init__(scalars.name)


class LinesField(TextField):
    """A text area that holds one list item on each line."""

    def to_python(self, value: str | None) -> list[str]:
        return [line.strip() for line in super().to_python(value).splitlines() if line.strip()]


class NumberField(forms.Field):
    """A whole number that fits a database column. Any other value counts as not sent, and gives None."""

    def __init__(self) -> None:
        super().__init__(required=False)

    def to_python(self, value: str | None) -> int | None:
        return int(value) if value and value.isdecimal() and len(value) < 18 else None


class PresenceField(forms.Field):
    """Whether a checkbox was ticked or a named button was pressed. A button may send an empty value."""

    def __init__(self) -> None:
        super().__init__(required=False)

    def to_python(self, value: str | None) -> bool:
        return value is not None


class ListField(forms.Field):
    """All the values that were sent under one name."""

    def __init__(self) -> None:
        super().__init__(required=False, widget=forms.MultipleHiddenInput)


class ReasonForm(Form):
    reason = TextField()


class CursorForm(Form):
    """The position in a list that is paged from the newest entry backwards."""

    before = NumberField()


def error_context(error: Refused | None) -> dict[str, Any]:
    """Return the template context with which `parts/mistakes.html` shows an error."""
    return {"mistakes": error.details.get("problems") or [{"message": error.message}]} if error else {}


def go_back(request: HttpRequest, otherwise: str) -> HttpResponse:
    """Redirect to the path in the form's `back` input, or to `otherwise` if that is not a path on this site."""
    back = request.POST.get("back", "")
    is_local = back.startswith("/") and back.isprintable() and url_has_allowed_host_and_scheme(back, None)
    return redirect(back if is_local else otherwise)
