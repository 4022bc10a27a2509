"""Count what a rule allows, and draw its spot checks."""

from random import SystemRandom

from django.db.models import F

from decisions.models import RuleTally, SpotCheck
from decisions.policy.display import display_of
from decisions.policy.evaluation import in_words
from decisions.policy.rules import Rule
from handoffs.db.transaction import UnitOfWork
from handoffs.models import Handoff

# The operating system's randomness, so that nothing an agent sends or sees bears on the draw.
_RANDOM = SystemRandom()


def count_and_draw(handoff: Handoff, rule: Rule, *, log: UnitOfWork) -> None:
    """Call this when a rule has allowed a handoff.

    It appends no event. Agents can read the log, and one that knew of a check could act differently.
    """
    if rule.spot_check is None:
        return
    project, key = log.project, rule.when.key
    if not project.rule_tallies.filter(key=key).update(allowed=F("allowed") + 1):
        RuleTally.objects.create(project=project, key=key, allowed=1)
    if _RANDOM.random() < rule.spot_check:
        SpotCheck.objects.create(
            project=project,
            handoff=handoff,
            seq=handoff.seq,
            rule_key=key,
            rule=rule.name or in_words(rule),
            display=display_of(rule),
            drawn_at=log.now,
        )
