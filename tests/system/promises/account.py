"""A small model of what a task's briefing and sign-off should hold. It reads nothing from the database."""

from dataclasses import dataclass, field


@dataclass
class Sent:
    """A handoff, and what has become of it."""

    row: object
    kind: str
    sender: str
    words: str  # its next action, as people last edited it
    constraints: list[str]
    checks: dict[str, str]
    completed: str
    phases: set[int]  # those in which its work counts
    state: str = "pending"  # then "stands" or "ended"
    has_stood: bool = False
    approvals: dict[str, str] = field(default_factory=dict)  # the reasons of those whose approval counts


@dataclass
class Account:
    sent: list[Sent] = field(default_factory=list)
    lifted: set[str] = field(default_factory=set)
    answers: dict[str, str] = field(default_factory=dict)  # by question
    decisions: dict[str, str] = field(default_factory=dict)  # by ref
    rejections: list[str] = field(default_factory=list)
    sent_back: list[str] = field(default_factory=list)  # the reasons, in the current phase
    revocations: list[str] = field(default_factory=list)
    phase: int = 0

    def standing(self, *kinds):
        return [each for each in self.sent if each.state == "stands" and (not kinds or each.kind in kinds)]

    @property
    def owner(self):
        transfers = self.standing("transfer")
        return transfers[-1].row.receiver if transfers else "first-agent"

    def constraints(self, *kinds):
        return sorted({text for each in self.standing(*kinds) for text in each.constraints} - self.lifted)

    def revoke(self, revoked, reason):
        """Revoking a transfer also ends what its receiver has asked for since."""
        if revoked.kind == "transfer":
            for each in self.sent:
                if each.sender == self.owner and each.kind in ("action", "delegation") and each.state != "ended":
                    each.state = "ended"
                    self.revocations.append(f"The transfer that gave {self.owner} the task was revoked.")
        revoked.state = "ended"
        self.revocations.append(reason)

    def briefing(self, *, for_delegate):
        kind = "delegation" if for_delegate else "transfer"
        approvals = [text for each in self.sent if each.state != "ended" for text in each.approvals.values()]
        return {
            "owner": self.owner,
            "allowed_next_action": next((each.words for each in self.standing(kind)[::-1]), None),
            "constraints": self.constraints("transfer", kind),
            "decisions": sorted(self.decisions.values()),
            "answers": sorted([*approvals, *self.answers.values()]),
            "rejections": sorted([*self.rejections, *self.sent_back]),
            "revocations": sorted(self.revocations),
            "awaiting_approval": sorted(each.words for each in self.sent if each.state == "pending"),
            "completed": sorted({each.completed for each in self.standing()}),
            "checks": self._checks(),
        }

    def _checks(self):
        latest = {}
        for each in self.sent:
            for claim, result in each.checks.items():
                if each.state == "stands":
                    latest[claim] = result
                elif each.has_stood and result == "failed":
                    latest.pop(claim, None)
        return latest

    def signoff(self):
        work = [each for each in self.sent if self.phase in each.phases]
        checks = {
            claim: result
            for each in work
            for claim, result in each.checks.items()
            if each.state != "ended" or result == "failed"
        }
        return {"checks": checks, "completed": sorted({each.completed for each in work if each.state != "ended"})}
