"""Compares how a project uses Slack with its events. `decisions.audit.verify` finds this module by its name."""

from decisions.audit.verify.rows import Break, comparing
from decisions.audit.verify.setup import Setup
from handoffs.events import types_that_verify
from handrail.slack.models import ProjectSetting, Use

_UNSET = (Use.OFF, "")


def check(setup: Setup) -> None:
    stored = setup.scope.of(ProjectSetting).values_list("use", "channel").first() or _UNSET
    if event := next(setup.scope.events("-seq", type__in=types_that_verify("slack")), None):
        with comparing("The Slack setting") as same:
            same(event, use=(stored[0], event.data["use"]), channel=(stored[1], event.data["channel"]))
    elif stored != _UNSET:
        raise Break("The Slack setting was added: no event records it.")
