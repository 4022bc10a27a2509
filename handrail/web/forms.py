"""Reading what a form sent, and answering it."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme

from handoffs.credentials import remove_credentials
from handoffs.errors import Conflict, Invalid, Refused, Unreadable
from handoffs.parsing import scalars
from handoffs.parsing.text import storable

# These come back on the form, with what was typed. Other refusals get a page of their own.
MENDABLE = (Conflict, Invalid, Unreadable)


def typed(request: HttpRequest, field: str, reader: scalars.Reader = scalars.text) -> Any:
    """A form's field, read as the API would read it."""
    return remove_credentials(reader(storable(request.POST.get(field, "")), field))[0]


def lines_in(request: HttpRequest, field: str) -> list[str]:
    return [line.strip() for line in typed(request, field).splitlines() if line.strip()]


def source_in(request: HttpRequest, field: str = "source") -> str:
    """A text area that a reader will take whole, secrets and all."""
    return storable(request.POST.get(field, "")).replace("\r\n", "\n")


def number_in(request: HttpRequest, name: str) -> int | None:
    text = request.POST.get(name) or request.GET.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 18 else None


def refusal(error: Refused | None) -> dict[str, Any]:
    """What a form needs to show why it was refused."""
    return {"mistakes": error.details.get("problems") or [{"message": error.message}]} if error else {}


def go_back(request: HttpRequest, otherwise: str) -> HttpResponse:
    back = request.POST.get("back", "")
    is_ours = back.startswith("/") and back.isprintable() and url_has_allowed_host_and_scheme(back, None)
    return redirect(back if is_ours else otherwise)
