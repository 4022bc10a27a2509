"""The three pages: the installation's app, a project's use of it, and a person's link."""

import json
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.db.models import Count, Max
from django.http import HttpResponse
from django.shortcuts import redirect, render

from handoffs.errors import Invalid, Refused
from handoffs.projects.roles import require_installation_admin
from handrail.accounts.reauthentication import require_recent_authentication
from handrail.slack import linking, setup
from handrail.slack.models import App, Link, Message, ProjectSetting, Use
from handrail.web.auth import PageRequest, administered, page
from handrail.web.errors.problems import status_of
from handrail.web.forms import FORM_ERRORS, Form, StringField, UnredactedField, error_context
from handrail.web.forms.editing import EditForm

_NO_SUCH_BUTTON = "Use one of the buttons on this page."


class AppForm(Form):
    do = StringField()
    bot_token = UnredactedField(strip=True)
    app_token = UnredactedField(strip=True)


class ProjectForm(Form):
    use = StringField()
    channel = UnredactedField(strip=True)


@page("GET", "POST")
def app(request: PageRequest) -> HttpResponse:
    by, error = request.current_user.actor, None
    require_installation_admin(by, "set up Slack")
    if request.method == "POST":
        try:
            given = AppForm(request.POST).cleaned()
            if given["do"] == "connect":
                setup.connect(given["bot_token"], given["app_token"], by=by)
            elif given["do"] == "reconnect":
                setup.reconnect(by=by)
            elif given["do"] == "disconnect":
                setup.disconnect(by=by)
            else:
                raise Invalid("unknown_act", _NO_SUCH_BUTTON)
        except FORM_ERRORS as refused:
            error = refused
        else:
            messages.success(
                request, "Slack is disconnected." if given["do"] == "disconnect" else "Slack took both tokens."
            )
            return redirect("slack_app")
    context = {
        "app": App.objects.exclude(bot_token="").first(),
        "manifest": json.dumps(setup.MANIFEST, indent=2),
        "has_address": bool(settings.SLACK_API_URL),
        "has_public_url": bool(settings.PUBLIC_URL),
        "waiting_messages": Message.objects.filter(due_at__isnull=False).count(),
        "in_use": ProjectSetting.objects.exclude(use=Use.OFF).select_related("project").order_by("project__name"),
    }
    return _show(request, "app", context, error)


@page("GET", "POST")
def project_settings(request: PageRequest, slug: str) -> HttpResponse:
    project, error = administered(request, slug), None
    setting = ProjectSetting.of(project)
    stored = {"use": setting.use, "channel": setting.channel}
    form, chosen = EditForm(request, stored, {"use": "What it sends", "channel": "Channel"}), stored
    if request.method == "POST":
        try:
            chosen = ProjectForm(request.POST).cleaned()
            setup.choose(project, **(stored | form.changes(chosen)), by=request.current_user.actor)
        except FORM_ERRORS as refused:
            error = refused
        else:
            messages.success(request, "The Slack settings are saved.")
            return redirect("slack_project", slug)
    failing = Message.objects.filter(due_at__isnull=False, failures__gt=0, review__project=project)
    context = {
        "project": project,
        "app": App.in_use(),
        "chosen": chosen,
        "edit_form": form,
        "uses": Use.choices,
        "failing": failing.values("target").annotate(count=Count("pk"), why=Max("problem")).order_by("target"),
        "links": Link.objects.filter(person__memberships__project=project).select_related("person").order_by("name"),
    }
    return _show(request, "project", context, error)


@page("GET", "POST")
def account(request: PageRequest) -> HttpResponse:
    person, token, error = request.current_user.person, request.GET.get("link", ""), None
    context: dict[str, Any] = {"app": App.in_use(), "minutes": int(linking.LASTS.total_seconds() // 60)}
    if request.method == "POST" and request.POST.get("do") == "unlink":
        linking.unlink(person)
        messages.success(request, "Your account is no longer linked to Slack.")
        return redirect("slack_account")
    try:
        if token:
            context["slack_user"] = user = linking.read_address(token)[0]
            # A link decides without a password or a second factor from then on, so ask for those now.
            require_recent_authentication(request)
            if request.method == "POST":
                context["code"] = linking.confirm(token, person)
            context["taken_by"] = Link.objects.filter(user_id=user.id).exclude(person=person).exists()
        elif request.method == "POST":
            raise Invalid("unknown_act", _NO_SUCH_BUTTON)
    except FORM_ERRORS as refused:
        error, context["slack_user"] = refused, None
    return _show(request, "account", context | {"link": person.slack_links.first()}, error)


def _show(request: PageRequest, template: str, context: dict[str, Any], error: Refused | None) -> HttpResponse:
    status = status_of(error) if error else 200
    return render(request, f"slack/{template}.html", context | error_context(error), status=status)
