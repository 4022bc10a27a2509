"""A project's contracts, and the editor that replays a draft before it is saved."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from decisions import contracts
from decisions.replay import QUICK_READ, replay
from handoffs.contracts.drafting import draft_from
from handoffs.contracts.parsing import read_contract
from handoffs.errors import Conflict, Forbidden, Invalid, Refused, Unreadable
from handoffs.models import ContractVersion, Project
from handrail.pages.handoffs.handoff import find_handoff
from handrail.web.auth import PageRequest, page
from handrail.web.errors.problems import status_of
from handrail.web.forms import FORM_ERRORS, Form, NumberField, PresenceField, SourceField, StringField, error_context

EXAMPLE = """\
name: research-to-draft
applies_to: {from: researcher, to: "draft*"}
fields:  # each is a fact, a constraint or a decision
  goal: {type: fact}
  deadline: {type: constraint, schema: {type: string, format: date}}
  jurisdiction: {type: constraint, probe: "Which country's law governs?"}
# required_artifacts: [summary.md]
# expected_outputs: ["drafts/*.md"]
# thresholds: {completeness: 0.9}
# readback: required
"""


class VersionForm(Form):
    version = NumberField()


class ContractForm(Form):
    source = SourceField()
    save = PresenceField()
    observed = PresenceField()  # also try the draft on observed handoffs
    # These hidden inputs describe the latest version when the editor was opened.
    expected = NumberField()
    expected_name = StringField(default=None)
    was_in_force = PresenceField()


@page("GET")
def contract_list(request: PageRequest, slug: str) -> HttpResponse:
    versions = request.current_user.enter(slug).contracts.defer("source").order_by("name", "version")
    return render(request, "contracts/contracts.html", {"contracts": {row.name: row for row in versions}.values()})


@page("GET")
def draft(request: PageRequest, slug: str, handoff_id: UUID) -> HttpResponse:
    handoff = find_handoff(request, slug, handoff_id)
    dropped = [flag["text"] for flag in handoff.warnings if flag["code"] == "dropped_constraint" and "text" in flag]
    missing = [p["field"] for p in handoff.problems if p["code"] == "missing_field" and p.get("type") == "fact"]
    dropped += [f"{p['field']}: …" for p in handoff.problems if p.get("type") == "constraint"]
    source = draft_from(handoff.doc.model_copy(update={"receiver": handoff.receiver}), dropped=dropped, missing=missing)
    return _editor(request, handoff.project, "", source, try_it=True)


@page("GET", "POST")
def contract(request: PageRequest, slug: str, name: str = "") -> HttpResponse:
    project = request.current_user.enter(slug)
    version = VersionForm(request.GET).cleaned()["version"]
    shown = contracts.get_contract(project, name, version) if name else None
    if request.method != "POST":
        return _editor(request, project, name, shown.source if shown else EXAMPLE, shown=shown)
    data = ContractForm(request.POST).cleaned()
    source = data["source"]
    if not data["save"]:
        return _editor(request, project, name, source, try_it=True)
    try:
        saved, _ = contracts.save_contract(
            project,
            source,
            name=name,
            expected=_expected(data, name or read_contract(source).name),
            was_in_force=data["was_in_force"],
            by=request.current_user.actor,
        )
    except (*FORM_ERRORS, Forbidden) as error:
        return _editor(request, project, name, source, error=error)
    messages.success(request, f"Version {saved.version} of {saved.name} is in force.")
    return redirect("contract", slug, saved.name)


@page("POST")
def retire(request: PageRequest, slug: str, name: str) -> HttpResponse:
    project = request.current_user.enter(slug)
    data = ContractForm(request.POST).cleaned()
    try:
        retired = contracts.retire_contract(project, name, expected=data["expected"], by=request.current_user.actor)
    except Conflict as error:
        error.message += " Nothing was retired."
        # Without JavaScript, this form does not carry the editor's text.
        source = data["source"] or contracts.get_contract(project, name).source
        return _editor(request, project, name, source, error=error)
    messages.success(request, f"{retired.name} no longer applies.")
    return redirect("contracts", slug)


def _expected(data: dict[str, Any], name: str) -> int:
    """Return the latest version of this contract that the form knew of, or 0 if the text now names another contract."""
    known = name if data["expected_name"] is None else data["expected_name"]
    return (data["expected"] or 0) if known.lower() == name.lower() else 0


def _editor(
    request: PageRequest,
    project: Project,
    name: str,
    source: str,
    *,
    shown: ContractVersion | None = None,
    try_it: bool = False,
    error: Refused | None = None,
) -> HttpResponse:
    versions = list(project.contracts.filter(name=name.lower()).defer("source").order_by("-version"))
    context: dict[str, Any] = {"name": name, "source": source, "versions": versions, "shown": shown}
    if try_it:
        try:
            contract = read_contract(source, name=name)
            observed = ContractForm(request.POST).cleaned()["observed"]
            quick = request.method != "POST"  # A whole replay can take seconds, so it waits for its button.
            tried = replay(project, contract, observed=observed, quick=quick)
            context |= {"contract": contract, "replay": tried, "quick_read": QUICK_READ if quick else None}
        except (Invalid, Unreadable) as mistake:
            error = mistake
    if error and error.code == "version_conflict" and error.details["current_version"]:
        # Once the other version has been shown, saving again is a deliberate overwrite.
        theirs = contracts.get_contract(project, error.details["contract"])
        context |= _knowing(theirs) | {"theirs": theirs.source}
    elif request.method == "POST":
        context |= {field: request.POST.get(field, "") for field in ("expected", "expected_name", "was_in_force")}
    elif versions:
        context |= _knowing(versions[0])
    return render(
        request, "contracts/contract.html", context | error_context(error), status=status_of(error) if error else 200
    )


def _knowing(latest: ContractVersion) -> dict[str, Any]:
    """Return the form's hidden fields, which let a save detect that someone else has changed the contract."""
    return {"expected": latest.version, "expected_name": latest.name, "was_in_force": latest.in_force}
