"""The policy's editor, with a preview over recent handoffs."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render

from decisions.policy import applying, saving
from decisions.policy.presets import OFFERED, STARTS
from decisions.policy.rules import Policy
from decisions.policy.totals import history
from decisions.policy.warnings import warnings_about
from decisions.spot_checks.error_rates import error_rates
from decisions.suggestions.allowances import with_allowance
from decisions.suggestions.budgets import Budget, with_budget
from decisions.verdict_history.replaying import replay
from handoffs.errors import Forbidden
from handrail.web.auth import PageRequest, page
from handrail.web.errors.problems import status_of
from handrail.web.forms import (
    FORM_ERRORS,
    Form,
    NameField,
    NumberField,
    PresenceField,
    SourceField,
    StringField,
    error_context,
)
from handrail.web.forms.allowance import AllowanceForm

EXAMPLES = 20  # of what the policy in force does
_EFFECTS = {
    ("needs_evidence", True): "a transfer with no evidence is refused",
    ("needs_evidence", False): "a transfer needs no evidence",
    ("loops_hold", True): "a loop holds the work",
    ("loops_hold", False): "a loop is only flagged",
}


class PolicyForm(Form):
    start = StringField()  # the name of a preset to start from
    source = SourceField()
    expected = NumberField()  # the policy's version when the editor was opened
    save = PresenceField()
    budget = PresenceField()  # add the rule that the fields of `BudgetForm` describe to the draft
    allow = PresenceField()  # add the rule that the fields of `AllowanceForm` describe to the draft


class BudgetForm(Form):
    budget_per = StringField()
    budget_most = StringField(strip=True)
    budget_within = StringField()
    budget_argument = NameField()
    budget_tool = NameField()

    def as_budget(self) -> Budget:
        return Budget(**{name.removeprefix("budget_"): value for name, value in self.cleaned().items()})


@page("GET", "POST")
def policy(request: PageRequest, slug: str) -> HttpResponse:
    project, is_post = request.current_user.enter(slug), request.method == "POST"
    data = PolicyForm(request.POST if is_post else request.GET).cleaned()
    start_name = data["start"]
    start = STARTS.get(start_name)
    source = data["source"] if is_post else start.source if start else project.policy_source
    settings = saving.settings_changed_by(start, project) if start else {}
    edited = data["expected"] if is_post else None
    expected = project.policy_version if edited is None else edited
    has_new_text = source != project.policy_source
    context: dict[str, Any] = {
        "source": source,
        "expected": expected,
        "starts": OFFERED,
        "start": start,
        "start_name": start_name,
        "effects": [_EFFECTS[setting] for setting in settings.items()],
        "rates": error_rates(project) if project.has_spot_checks else [],
        "is_draft": has_new_text or bool(settings),
    }
    try:
        # A limit that was typed is never dropped, whichever button was pressed. It is previewed before it is saved.
        if is_post and (added := _with_typed_rules(source, data, request.POST, context)) != source:
            source, has_new_text = added, True
            context |= {"source": source, "is_draft": True, "allowance": None, "budget": None}
        elif is_post and data["save"]:
            saving.save_policy(project, source, expected=expected, start=start, by=request.current_user.actor)
            messages.success(request, "The policy is in force.")
            return redirect("policy", slug)
        # The policy in force is not validated again, so that the page still opens after, say, a reviewer has left.
        draft = saving.read_draft(project, source) if has_new_text else Policy.model_validate(project.policy)
        saving.refuse_if_changed(project, expected if has_new_text else None)
    except (*FORM_ERRORS, Forbidden) as error:
        if error.code == "version_conflict":
            # Once the other version has been shown, saving again is a deliberate overwrite.
            project.refresh_from_db()
            context |= {"expected": project.policy_version, "theirs": project.policy_source}
        return render(request, "policy/policy.html", context | error_context(error), status=status_of(error))
    is_put_off = not (is_post or context["is_draft"]) and history.is_slow_to_replay(project, draft.measures)
    most = None if context["is_draft"] else EXAMPLES
    trials = [] if is_put_off else applying.preview(project, draft, settings, most=most)
    context |= {
        "expected": project.policy_version,
        "warnings": warnings_about(project, draft),
        "test": replay(project, draft) if is_post or context["is_draft"] else None,
        "is_put_off": is_put_off,
        "tried": len(trials),
        "trials": [trial for trial in trials if trial.differs] if context["is_draft"] else trials,
    }
    return render(request, "policy/policy.html", context)


def _with_typed_rules(source: str, data: dict[str, Any], typed: QueryDict, context: dict[str, Any]) -> str:
    """Add the rules of the two small forms. Their fields go into `context` first, so that a refusal keeps them."""
    has_allowance = data["allow"] or typed.get("limit", "").strip()
    has_budget = data["budget"] or typed.get("budget_most", "").strip()
    context |= {"allowance": typed if has_allowance else None, "budget": typed if has_budget else None}
    if has_allowance:
        source = with_allowance(source, AllowanceForm(typed).allowance())
    return with_budget(source, BudgetForm(typed).as_budget()) if has_budget else source
