"""Finds the rule and the version of the policy that judged a request.

A card or an outcome stores its rule as a sentence, which `decisions.policy.evaluation` wrote. That sentence is under
the log's seals, so the report reads it, and does not evaluate the policy again.
"""

import re
from bisect import bisect_right
from datetime import datetime
from typing import NamedTuple

from decisions.audit.erase.blanks import ERASED
from handoffs.models import Project

_NAMED = re.compile(
    r"(?:^|^Allowed because |, and )rule (\d+) \((.*?)\) (?:allows it|denies it|needs \w+ \w+)(?:$|\.|, and )",
    re.DOTALL,
)
DEFAULT = "No rule matched"
NOT_OWNER = "The agent does not own the task"


class AppliedRule(NamedTuple):
    number: int | None  # its position in that version of the policy
    name: str  # or its conditions in words; empty if none was recorded


def rule_in(why: str) -> AppliedRule:
    if found := _NAMED.search(why):
        return AppliedRule(int(found[1]), found[2])
    if why in ("", ERASED):
        return AppliedRule(None, why)
    return AppliedRule(None, NOT_OWNER if why.endswith("does not own this task") else DEFAULT)


class PolicyVersions:
    """Each version is one `policy.saved` event, so the version in force is the count of those that came before."""

    def __init__(self, project: Project) -> None:
        saved = list(project.events.filter(type="policy.saved").order_by("seq").values_list("seq", "at"))
        self._seqs, self._times = [seq for seq, _ in saved], sorted(at for _, at in saved)

    def at_event(self, seq: int) -> int:
        return bisect_right(self._seqs, seq)

    def at_time(self, moment: datetime) -> int:
        return bisect_right(self._times, moment)
