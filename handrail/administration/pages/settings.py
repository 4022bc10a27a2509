"""The page that renames a project, changes its settings and archives it."""

from dataclasses import dataclass
from typing import Any, Literal

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect

from decisions.models import ReviewState
from handoffs.db.masking import has_lost_key
from handoffs.db.transaction import project_transaction
from handoffs.errors import Invalid
from handoffs.models import Project
from handoffs.projects.management import change_settings, replace_masking_key, set_archived, wanted_instead
from handrail.administration.pages import masking
from handrail.administration.pages.forms import show
from handrail.web.auth import PageRequest, administered, page
from handrail.web.forms import FORM_ERRORS, Form, NameField, StringField, TextField
from handrail.web.forms.editing import FIELD, EditForm


@dataclass(frozen=True)
class Setting:
    name: str
    kind: Literal["text", "list", "count", "minutes", "days", "switch"]
    label: str
    help: str = ""


GROUPS = {
    "Project": [
        Setting("name", "text", "Name", "Addresses and keys stay as they are."),
        Setting(
            "needs_evidence",
            "switch",
            "A transfer needs evidence",
            "A source, artifact, check, completed step or observation. Without one it is incomplete.",
        ),
        Setting(
            "allows_personal_keys",
            "switch",
            "Members can use personal keys",
            "For their own scripts. While this is off, the keys that they have are refused too.",
        ),
        Setting(
            "push_shows_content",
            "switch",
            "Push notifications show what is asked",
            "Titles and the project's name, which a locked phone may show. Otherwise only that a review waits.",
        ),
    ],
    "Loops": [
        Setting(
            "loop_repeats",
            "count",
            "Repeats that make a loop",
            "Nearly equal handoffs on one route, or equal tool calls, with no progress between them. 0 is off.",
        ),
        Setting(
            "loop_transfers",
            "count",
            "Transfers that make a loop",
            "On one route with no progress. It also limits delegations that fail or only get deeper. 0 is off.",
        ),
        Setting(
            "loop_unattended",
            "count",
            "Handoffs that make a long run",
            "Since a person last decided anything. Never held; it gets a card only if progress stops. 0 is off.",
        ),
        Setting(
            "loops_hold", "switch", "A loop holds the work until a person decides", "Otherwise it is only flagged."
        ),
        Setting(
            "loops_ignore_progress",
            "switch",
            "The counts apply even when the work advances",
            "A batch of similar jobs, or a draft in its third round, is then a loop too.",
        ),
        Setting(
            "observed_loops_open_cards",
            "switch",
            "A loop seen in traces or imports goes to the inbox",
            "Otherwise it only marks the task.",
        ),
    ],
    "Time limits": [
        Setting(
            "stalled_minutes",
            "minutes",
            "Minutes until a task shows as stalled",
            "When the receiver of an approved transfer stays silent.",
        ),
        Setting(
            "unreported_minutes",
            "minutes",
            "Minutes until an operation is in doubt",
            "When it has started and reports no result. A person is then asked.",
        ),
        Setting(
            "approval_minutes",
            "minutes",
            "Minutes until an unused approval ends",
            "After that the action cannot start. 1440 is a day.",
        ),
    ],
    "Retention": [
        Setting(
            "keep_days",
            "days",
            "Days that an idle task keeps its content",
            "After that it is pruned, which cannot be undone. Who decided what, and when, stays. Empty is for ever.",
        ),
    ],
    "Masking": [
        Setting("mask_email", "switch", "Mask e-mail addresses", "The domain stays readable."),
        Setting("mask_phone", "switch", "Mask phone numbers", "The last two digits stay readable."),
        Setting(
            "mask_phone_regions",
            "list",
            "Countries of phone numbers without a +",
            "Two-letter codes, such as GB, DE. North American numbers are always read.",
        ),
        Setting("mask_card", "switch", "Mask card numbers", "The last four digits stay readable."),
        Setting("mask_bank", "switch", "Mask bank account numbers", "IBANs, and numbers labelled as an account's."),
        Setting(
            "mask_fields",
            "list",
            "Fields to mask whole",
            "Names in arguments, results, state and memory, such as address, customer.name.",
        ),
    ],
}
_SETTINGS = [setting for group in GROUPS.values() for setting in group]


class SwitchField(StringField):
    def to_python(self, value: str | None) -> bool:
        return bool(value)


class CountField(forms.Field):
    def __init__(self, setting: Setting) -> None:
        super().__init__(required=False)
        self.setting = setting

    def to_python(self, value: str | None) -> int | None:
        if self.setting.kind == "days" and not (value or "").strip():
            return None
        number = int(value) if value and value.strip().isdecimal() and len(value) < 18 else -1
        if wanted := wanted_instead(self.setting.name, number):
            raise ValidationError(f"“{self.setting.label}” must be a whole number {wanted}.", "bad_count")
        return number


class SettingsForm(Form):
    """Has a field for each setting that was sent. The other settings keep their stored values."""

    def __init__(self, data: QueryDict) -> None:
        super().__init__(data)
        for setting in _SETTINGS:
            if self._input_for(setting) is None:
                continue
            if setting.kind == "text":
                self.fields[setting.name] = NameField()
            elif setting.kind == "list":
                self.fields[setting.name] = TextField()
            elif setting.kind == "switch":
                self.fields[setting.name] = SwitchField()
            else:
                self.fields[setting.name] = CountField(setting)

    def cleaned(self) -> dict[str, Any]:
        """Report all the wrong numbers at once, unless a text is wrong too."""
        if self.errors and all(isinstance(self.fields[name], CountField) for name in self.errors):
            problems = [{"message": errors[0]} for errors in self.errors.values()]
            raise Invalid("bad_count", str(problems[0]["message"]), problems=problems)
        return super().cleaned()

    def value_to_show(self, setting: Setting, project: Project) -> Any:
        text = self._input_for(setting)
        return _stored(project)[setting.name] if text is None else text

    def _input_for(self, setting: Setting) -> str | None:
        # A page that release 0.1.0 rendered sends each setting's original value as `was_NAME`.
        original = self.data.get(f"was_{setting.name}")
        # A browser leaves out a checkbox that is not ticked.
        had_checkbox = setting.kind == "switch" and (FIELD in self.data or original is not None)
        text: str | None = self.data.get(setting.name, "" if had_checkbox else None)
        return None if text == original else text


@page("GET", "POST")
def project_settings(request: PageRequest, slug: str) -> HttpResponse:
    project, error = administered(request, slug), None
    form, edit_form = SettingsForm(request.POST), _edit_form(request, project)
    if request.method == "POST":
        try:
            sent = form.cleaned()
            with project_transaction(project.pk) as log:
                edit_form = _edit_form(request, log.project)
                if changes := edit_form.changes(sent):
                    change_settings(project, by=request.current_user.actor, **masking.as_settings(changes, log.project))
                if replaces_key := "replace_masking_key" in request.POST:
                    replace_masking_key(project, by=request.current_user.actor)
        except FORM_ERRORS as refused:
            error = refused
        else:
            messages.success(request, "The settings are saved." if changes or replaces_key else "Nothing was changed.")
            return redirect("project_settings", slug)
    context = {
        "groups": {
            title: [(setting, form.value_to_show(setting, project)) for setting in group]
            for title, group in GROUPS.items()
        },
        "edit_form": edit_form,
        "has_lost_masking_key": has_lost_key(project),
        "open_reviews": project.reviews.filter(state=ReviewState.OPEN).count(),
    }
    return show(request, "settings", context, error, at=request.path)


@page("POST")
def archive(request: PageRequest, slug: str, archived: bool) -> HttpResponse:
    project = administered(request, slug)
    set_archived(project, archived, by=request.current_user.actor)
    messages.success(request, f"{project.name} is {'archived' if archived else 'back'}.")
    return redirect("project_settings", slug)


def _edit_form(request: PageRequest, project: Project) -> EditForm:
    return EditForm(request, _stored(project), {setting.name: setting.label for setting in _SETTINGS})


def _stored(project: Project) -> dict[str, Any]:
    inputs = masking.as_inputs(project)
    return {each.name: inputs[each.name] if each.name in inputs else getattr(project, each.name) for each in _SETTINGS}
