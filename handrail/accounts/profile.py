"""The profile page, where a person changes their name and e-mail address."""

from allauth.core import ratelimit
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from handoffs.errors import Conflict, Invalid
from handoffs.models import Person
from handrail.accounts import addresses, emails, identities
from handrail.accounts.reauthentication import require_recent_authentication
from handrail.web.auth import PageRequest, page
from handrail.web.forms import Form, PresenceField, TextField, error_context
from handrail.web.forms.editing import EditForm

_UNCONFIRMED_ADDRESS = "awaited_address"


class ProfileForm(Form):
    name = TextField()
    email = TextField()
    confirm = PresenceField()  # the button that asks for a new confirmation link

    def clean_name(self) -> str:
        name = " ".join(self.cleaned_data["name"].split())
        if len(name) > 150:
            raise ValidationError("A name can have 150 characters at most.", "bad_name")
        return name

    def clean_email(self) -> str:
        address = self.cleaned_data["email"].strip()
        try:
            return addresses.read_address(address) if address else ""
        except Invalid as error:
            raise ValidationError(error.message, error.code) from error


@page("GET", "POST")
def profile(request: PageRequest) -> HttpResponse:
    person, error = request.current_user.person, None
    edit_form = _edit_form(request, person)
    if request.method == "POST":
        try:
            sent = ProfileForm(request.POST).cleaned()
            wants_link = sent.pop("confirm")
            # This may send mail, so it must run before the row is locked.
            new_address = edit_form.changes(sent).get("email")
            awaits_link = _prepare_address(request, person, new_address, wants_link=wants_link)
            with transaction.atomic():
                stored = Person.objects.select_for_update(no_key=True).get(pk=person.pk)
                edit_form = _edit_form(request, stored)
                changes = edit_form.changes(sent)
                if "name" in changes:
                    Person.objects.filter(pk=person.pk).update(first_name=changes["name"])
                if "email" in changes and new_address is not None and not awaits_link:
                    addresses.set_address(stored, changes["email"], confirmed=False)
                    request.session.pop(_UNCONFIRMED_ADDRESS, None)
        except (Invalid, Conflict) as refused:
            error = refused
        else:
            messages.success(request, "Saved.")
            return redirect("profile")
    context = {
        "edit_form": edit_form,
        "name": request.POST.get("name", person.first_name),
        "email": request.POST.get("email", person.email),
        "is_confirmed": addresses.is_confirmed(person),
        "awaited": request.session.get(_UNCONFIRMED_ADDRESS),
        "can_mail": emails.can_mail(),
        "is_connected": identities.is_connected(person),
    }
    return render(request, "account/profile.html", context | error_context(error), status=422 if error else 200)


def _edit_form(request: PageRequest, person: Person) -> EditForm:
    return EditForm(request, {"name": person.first_name, "email": person.email.lower()}, {"email": "E-mail address"})


def _prepare_address(request: PageRequest, person: Person, new_address: str | None, *, wants_link: bool) -> bool:
    """Before an address changes, reauthenticate and mail a confirmation link. Return whether a link was sent."""
    address = person.email.lower() if new_address is None else new_address
    if new_address is None and not (address and wants_link):
        return False
    # Anyone who can read the new mailbox could reset the password.
    require_recent_authentication(request)
    if not (address and emails.can_mail()):
        return False
    _send_confirmation(request, person, address)
    return True


def _send_confirmation(request: PageRequest, person: Person, address: str) -> None:
    if not ratelimit.consume(request, action="manage_email"):
        raise Conflict("too_many_mails", "You have asked for too many of these mails. Try again in an hour.")
    path = reverse("confirm_address", query={"token": addresses.confirmation_token(person, address)})
    if not emails.send(emails.build_message("confirm", "Confirm your address", to=address, person=person, path=path)):
        raise Conflict("mail_failed", f"The mail to {address} could not be sent. The server's log has the cause.")
    request.session[_UNCONFIRMED_ADDRESS] = address


@page("GET", "POST")
def confirm_address(request: PageRequest) -> HttpResponse:
    person = request.current_user.person
    address = addresses.address_from_token(request.GET.get("token", ""), person)
    if request.method != "POST":
        return render(request, "account/confirm_address.html", {"address": address})
    addresses.set_address(person, address, confirmed=True)
    request.session.pop(_UNCONFIRMED_ADDRESS, None)
    messages.success(request, "Your address is confirmed.")
    return redirect("profile")
