"""A project's name, its settings, and archiving it."""

from dataclasses import dataclass
from typing import Any, Literal

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from decisions.models import ReviewState
from handoffs.db.transaction import project_transaction
from handoffs.errors import Invalid
from handoffs.models import Project
from handoffs.parsing import scalars
from handoffs.projects.management import change_settings, set_archived, wanted_instead
from handrail.administration.pages.forms import show
from handrail.web.auth import PageRequest, administered, page
from handrail.web.edit_forms import FIELD, EditForm
from handrail.web.forms import MENDABLE, typed


@dataclass(frozen=True)
class Setting:
    name: str
    kind: Literal["text", "count", "minutes", "switch"]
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
    ],
    "Loops": [
        Setting("loop_repeats", "count", "Repeats that make a loop", "Nearly equal handoffs on one route. 0 is off."),
        Setting("loop_transfers", "count", "Transfers that make a loop", "On one route, whatever they say. 0 is off."),
        Setting(
            "loop_unattended",
            "count",
            "Handoffs that make a long run",
            "Since a person last decided anything. It is flagged, never held. 0 is off.",
        ),
        Setting(
            "loops_hold", "switch", "A loop holds the work until a person decides", "Otherwise it is only flagged."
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
}
_SETTINGS = [setting for group in GROUPS.values() for setting in group]


@page("GET", "POST")
def project_settings(request: PageRequest, slug: str) -> HttpResponse:
    project, error = administered(request, slug), None
    form = _edit_form(request, project)
    if request.method == "POST":
        try:
            sent = _read(request)
            with project_transaction(project.pk) as log:
                form = _edit_form(request, log.project)
                if changes := form.changes(sent):
                    change_settings(project, by=request.current_user.actor, **changes)
        except MENDABLE as refused:
            error = refused
        else:
            messages.success(request, "The settings are saved." if changes else "Nothing was changed.")
            return redirect("project_settings", slug)
    context = {
        "groups": {
            title: [(setting, _shown(request, project, setting)) for setting in group]
            for title, group in GROUPS.items()
        },
        "edit_form": form,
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
    stored = {setting.name: getattr(project, setting.name) for setting in _SETTINGS}
    return EditForm(request, stored, {setting.name: setting.label for setting in _SETTINGS})


def _sent(request: PageRequest, setting: Setting) -> str | None:
    """What the form sent for this setting, or None if it says nothing about it."""
    was = request.POST.get(f"was_{setting.name}")  # how a page from release 0.1.0 tells what it opened with
    # A browser leaves out a box that is not ticked.
    had_the_box = setting.kind == "switch" and (FIELD in request.POST or was is not None)
    text = request.POST.get(setting.name, "" if had_the_box else None)
    return None if text == was else text


def _shown(request: PageRequest, project: Project, setting: Setting) -> Any:
    text = _sent(request, setting)
    return getattr(project, setting.name) if text is None else text


def _read(request: PageRequest) -> dict[str, Any]:
    values, problems = dict[str, Any](), []
    for setting in _SETTINGS:
        if (text := _sent(request, setting)) is None:
            continue
        if setting.kind == "text":
            values[setting.name] = typed(request, setting.name, scalars.name)
        elif setting.kind == "switch":
            values[setting.name] = bool(text)
        else:
            values[setting.name] = int(text) if text.strip().isdecimal() and len(text) < 18 else -1
            if wanted := wanted_instead(setting.name, values[setting.name]):
                problems.append({"message": f"“{setting.label}” must be a whole number {wanted}."})
    if problems:
        raise Invalid("bad_count", problems[0]["message"], problems=problems)
    return values
