"""Judge a request by the contracts and the policy. A first request, an edit and a retry after doubt all come here."""

from dataclasses import dataclass
from typing import Any

from decisions.lifecycle import checking
from decisions.policy.applying import apply_policy
from decisions.policy.evaluation import PolicyResult
from decisions.policy.totals.running import Others
from handoffs.errors import Invalid, Problem
from handoffs.models import Handoff, Project
from handoffs.obligations import Obligations


@dataclass(frozen=True)
class Assessment:
    """What the contracts and the policy in force say about a request."""

    problems: list[Problem]
    obligations: Obligations
    ruling: PolicyResult

    @property
    def breach(self) -> Invalid | None:
        """The error to raise if the request does not meet its contracts."""
        if not self.problems:
            return None
        first = self.problems[0]
        lead = f"It does not meet the contract {first.contract}." if first.contract else "It is incomplete."
        message = " ".join([lead, *(problem.message for problem in self.problems[:5])])
        return Invalid("incomplete", message, problems=[problem.as_json() for problem in self.problems])

    @property
    def refusal(self) -> Invalid | None:
        """The error to raise if nobody may approve the request, because of its contracts or the policy."""
        if self.problems or self.ruling.then != "deny":
            return self.breach
        message = f"The policy refuses it, because {self.ruling.why}. {self.ruling.rule.reason}"
        return Invalid("denied_by_policy", message.strip(), field="arguments")


def assess(
    project: Project, handoff: Handoff, allowing: dict[str, Any] | None = None, others: Others | None = None
) -> Assessment:
    """Judge a complete handoff by the contracts and the policy.

    `allowing` holds the next action or arguments that would run in place of the document's own, and they are checked
    afresh. Without it, the handoff is judged as it was sent, and keeps the result of the check that admitted it.
    `others` holds the running totals, if the caller has loaded them.
    """
    problems, terms = (
        ([], handoff.obligations) if allowing is None else checking.check_again(project, handoff, allowing)
    )
    return Assessment(problems, terms, apply_policy(project, handoff, allowing, others))
