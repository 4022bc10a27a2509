"""Parses and checks citations of decisions: `D-7`, `D-7: its words` or `its words (D-7)`.

Other text is only a claim.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from handoffs.errors import Problem

_REF = r"d ?[-‐‑–] ?0*([0-9]{1,9})"
_LEADING = re.compile(rf"[\[(`*]*{_REF}[\])`*]*(?:\.?|(?:\s*[:,(–—]|\s+-)(.*))", re.IGNORECASE | re.DOTALL)
_TRAILING = re.compile(rf"[(\[]{_REF}[)\]]\.?$", re.IGNORECASE)


@dataclass(frozen=True)
class Citation:
    ref: str | None
    words: str


@dataclass(frozen=True)
class Cited:
    """The state of a cited decision, as seen from the task that cites it."""

    status: str
    other_task: str = ""
    replaced_by: str = ""


Standing = Callable[[str], Cited | None]


def read(text: str) -> Citation:
    text = text.strip()
    if found := _LEADING.fullmatch(text):
        return Citation(f"D-{found[1]}", (found[2] or "").strip())
    if found := _TRAILING.search(text, max(0, len(text) - 40)):
        return Citation(f"D-{found[1]}", text[: found.start()].strip())
    return Citation(None, text)


def problems(refs: Iterable[str], standing: Standing, *, field: str) -> Iterator[Problem]:
    for ref in dict.fromkeys(refs):
        cited = standing(ref)
        if cited is None:
            code, why = "unknown_decision", "is not a decision in this project. Check the ref, or propose it"
        elif cited.other_task:
            code, why = "decision_out_of_scope", f"applies only to {cited.other_task}. Propose one for this task"
        elif cited.status == "proposed":
            code, why = "decision_not_approved", "is still a proposal. Wait until a person has decided it"
        elif cited.status == "superseded":
            code, why = "decision_replaced", f"was replaced by {cited.replaced_by}. Read that, and cite it instead"
        elif cited.status != "approved":
            code, why = "decision_not_approved", f"was {cited.status}. Do not rely on it"
        else:
            continue
        yield Problem(code, field, f"`{field}` cites {ref}, which {why}.")
