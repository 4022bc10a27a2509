"""The three preset policies that a new project can start with."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Start:
    title: str
    source: str
    needs_evidence: bool
    loops_hold: bool

    @property
    def settings(self) -> dict[str, bool]:
        """The project settings that this preset sets along with its rules."""
        return {"needs_evidence": self.needs_evidence, "loops_hold": self.loops_hold}


_HEAD = """\
# The first rule that matches decides. With no match, transfers and actions
# need one reviewer, and delegations and returns are allowed.
"""
STARTS = {
    "review": Start("Review every transfer and action", f"{_HEAD}rules: []\n", needs_evidence=True, loops_hold=True),
    "route": Start(
        "Let agents route, review actions",
        f"{_HEAD}rules:\n  - name: agents route freely\n    when: {{kind: transfer}}\n    then: allow\n",
        needs_evidence=False,
        loops_hold=True,
    ),
    "watch": Start(
        "Watch only",
        f"{_HEAD}rules:\n  - name: watch only\n    when: {{flag: not_owner}}\n    then: allow\n"
        "  - name: watch only\n    then: allow\n",
        needs_evidence=False,
        loops_hold=False,
    ),
}
