"""Compares a configuration document with a project, and plans the changes. Nothing is written here."""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from decisions import contracts
from decisions.policy.rules import Policy
from decisions.policy.saving import save_policy
from decisions.policy.warnings import warnings_about
from decisions.signoffs import phases
from handoffs.actors import Actor
from handoffs.digests import digest
from handoffs.errors import Problem
from handoffs.parsing.strict import Mistakes
from handoffs.phases import Phase
from handoffs.projects.management import change_settings
from handrail.config import channels, yaml_text
from handrail.config.exporting import Export, describe_phase
from handrail.config.layout import SETTING_SECTIONS
from handrail.config.plans import Plan
from handrail.config.reading import Source, Wanted


def plan_changes(now: Export, wanted: Wanted, mistakes: Mistakes, *, addresses: Mapping[str, str], by: Actor) -> Plan:
    plan = Plan()
    if wanted.policy:
        _plan_policy(now, wanted.policy, plan, by)
    if wanted.contracts is not None:
        _plan_contracts(now, wanted.contracts, plan, by)
    if wanted.phases is not None:
        _plan_phases(now, wanted.phases, plan, by)
    channels.Planner(now, plan, mistakes, by=by).add_all(wanted.destinations, addresses)
    # Settings come last, since one of them can end the use of the personal key that makes these changes.
    _plan_settings(now, wanted, plan, by)
    return plan


def _differs(wanted: Source, stored_text: str, stored_meaning: object) -> bool:
    if digest(wanted.stored) != digest(stored_meaning):
        return True
    if wanted.text == stored_text or not wanted.is_as_written:
        return False
    return yaml_text.as_exported(wanted.text) != yaml_text.as_exported(stored_text)


def _note_source(
    plan: Plan, section: str, name: str, subject: str, before: str, after: Source, meaning: object
) -> None:
    summary = "Change the comments or the layout of" if digest(after.stored) == digest(meaning) else "Change"
    texts = yaml_text.as_exported(before), yaml_text.as_exported(after.text)
    plan.note(section, name, "change", f"{summary} {subject}.", *texts)


def _plan_policy(now: Export, wanted: Source, plan: Plan, by: Actor) -> None:
    stored = Policy.model_validate(now.project.policy).model_dump(exclude_defaults=True)
    if _differs(wanted, now.policy, stored):
        _note_source(plan, "policy", "", "the policy", now.policy, wanted, stored)
        plan.steps.append(partial(save_policy, now.project, wanted.text, by=by))
    for warning in warnings_about(now.project, Policy.model_validate(wanted.stored)):
        plan.warnings.append(replace(warning, field=f"policy.{warning.field}"))


def _plan_contracts(now: Export, wanted: dict[str, Source | None], plan: Plan, by: Actor) -> None:
    for name, text in now.contracts.items():
        if name not in wanted:
            plan.note("contracts", name, "remove", f"Retire the contract {name}.", yaml_text.as_exported(text))
            plan.steps.append(partial(contracts.retire_contract, now.project, name, by=by))
    for name, source in wanted.items():
        if source is None:
            continue
        if name not in now.contracts:
            plan.note("contracts", name, "add", f"Add the contract {name}.", "", yaml_text.as_exported(source.text))
        elif _differs(source, now.contracts[name], now.specs[name]):
            _note_source(plan, "contracts", name, f"the contract {name}", now.contracts[name], source, now.specs[name])
        else:
            continue
        plan.steps.append(partial(contracts.save_contract, now.project, source.text, name=name, by=by))


def _plan_phases(now: Export, wanted: list[Phase], plan: Plan, by: Actor) -> None:
    before, after = now.project.phases, [phase.as_json() for phase in wanted]
    if before != after:
        texts = (yaml_text.dump({"phases": [describe_phase(phase) for phase in each]}) for each in (before, after))
        plan.note("phases", "", "change", "Change the phases that new tasks start with.", *texts)
        plan.steps.append(partial(phases.set_template, now.project, wanted, by=by))
    plan.warnings += [Problem("too_few_approvers", "phases", text) for text in phases.warnings_for(now.project, wanted)]


def _plan_settings(now: Export, wanted: Wanted, plan: Plan, by: Actor) -> None:
    changed = {name: value for name, value in wanted.settings.items() if getattr(now.project, name) != value}
    for section, names in SETTING_SECTIONS.items():
        for name in (name for name in names if name in changed):
            before, after = json.dumps(getattr(now.project, name)), json.dumps(changed[name])
            plan.note(section, name, "change", f"Change {name} from {before} to {after}.")
    if "masking" in changed:
        texts = (yaml_text.dump({"masking": each}) for each in (now.project.masking, changed["masking"]))
        plan.note("masking", "", "change", "Change what is masked from now on.", *texts)
    if changed.get("allows_personal_keys") is False:
        message = "This turns personal keys off. After it, a file can be applied only on the server's own machine."
        plan.warnings.append(Problem("personal_keys_off", "settings.allows_personal_keys", message))
    if changed:
        plan.steps.append(partial(change_settings, now.project, by=by, **changed))
