"""One verdict with its request, as a line of the export holds it, and the test of a policy against such lines."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from pydantic import AwareDatetime, BaseModel, Field, StrictInt, ValidationError, model_validator

from decisions.policy.evaluation import evaluate
from decisions.policy.rules import Measure, Policy, Request
from decisions.policy.totals import parts
from decisions.policy.totals.sums import Sum
from handoffs.errors import Unreadable
from handoffs.flags import FLAGS
from handoffs.parsing.files import read_values
from handoffs.parsing.values import plain

# The verdicts that judge a request, by the kind of their line, and what each is called if it goes against the request.
_JUDGING = {
    "handoff": {"approve": "", "reject": "rejected", "send_back": "sent back", "revoke": "revoked"},
    "spot_check": {"right": "", "wrong": "marked wrong"},
}


class Asked(BaseModel):
    """A request as its agent sent it."""

    kind: Literal["transfer", "delegation", "return", "action"]
    sender: str = Field(alias="from")
    receiver: str | None = Field(default=None, alias="to")
    tool: str | None = None
    arguments: Any = None
    phase: str | None = None
    flags: list[str] = []
    warnings: list[str] = []
    at: AwareDatetime


class Decider(BaseModel):
    name: str


class Record(BaseModel):
    """The fields of a line that a policy's test reads."""

    seq: StrictInt = 0  # If this is text, a program has turned the numbers into text, the amounts among them.
    kind: str
    verdict: str
    at: AwareDatetime
    by: Decider
    reason: str = ""
    edit: dict[str, Any] | None = None
    settles: bool = True
    title: str = ""
    task_ref: str | None = None
    handoff: str | None = None
    asked: Asked | None = Field(alias="request")

    @model_validator(mode="after")
    def _is_whole(self) -> "Record":
        if self.kind in _JUDGING and self.verdict not in _JUDGING[self.kind]:
            raise ValueError(f"`verdict` must be one of: {', '.join(_JUDGING[self.kind])}")
        if self.kind in _JUDGING and not (self.asked and self.handoff):
            raise ValueError("a verdict on a handoff needs `handoff` and `request`")
        return self

    @property
    def judges_request(self) -> bool:
        return self.kind in _JUDGING

    @property
    def objection(self) -> str:
        """Such as `rejected` or `edited`, or empty if the verdict does not go against the request as it was sent."""
        return (_JUDGING[self.kind][self.verdict] or ("edited" if self.edit else "")) if self.judges_request else ""

    @cached_property
    def request(self) -> Request:
        asked = self.asked
        assert asked is not None
        # A later release may have exported flags that this one lacks, and that no rule here can name.
        flags = [code for code in asked.flags if code in FLAGS]
        names = (asked.sender, asked.receiver or "", asked.tool or "")
        return Request(
            asked.kind, *names, asked.arguments, asked.phase or "", flags, asked.warnings, self.task_ref or ""
        )

    @property
    def arrived_at(self) -> datetime:
        assert self.asked is not None
        return self.asked.at


@dataclass(frozen=True)
class Failure:
    """A request that people objected to, and that the policy would allow."""

    record: Record
    rule: int | None
    why: str

    def as_json(self) -> dict[str, Any]:
        told = self.record.model_dump(mode="json", include={"handoff", "task_ref", "title", "reason", "at", "by"})
        return {**told, "objection": self.record.objection, "rule": self.rule, "why": self.why}


@dataclass(frozen=True)
class Outcome:
    tested: int  # how many requests people objected to
    failures: list[Failure]  # newest first

    def as_json(self) -> dict[str, Any]:
        return {"tested": self.tested, "items": [failure.as_json() for failure in self.failures]}


def outcome_of(policy: Policy, objections: Iterable[tuple[Record, Request]]) -> Outcome:
    tested, failures = 0, []
    for record, request in objections:
        tested += 1
        if (ruling := evaluate(policy, request)).then == "allow":
            failures.append(Failure(record, ruling.number, ruling.why))
    return Outcome(tested, sorted(failures, key=lambda failure: failure.record.at, reverse=True))


def one_for_each_request(records: Iterable[Record]) -> list[Record]:
    """Keep a request's first objection or, if it has none, the verdict that settled it."""
    kept: dict[str | None, Record] = {}
    for record in records:
        is_telling = record.objection or (record.judges_request and record.settles)
        if is_telling and not (record.handoff in kept and kept[record.handoff].objection):
            kept[record.handoff] = record
    return list(kept.values())


def replay_file(policy: Policy, path: Path, *, since: datetime | None = None) -> Outcome:
    records = list(read_records(path))
    # Every line adds to the totals, but an objection before `since` must not hide a later one to the same request.
    everything = one_for_each_request(records)
    requests = dict(zip((each.handoff for each in everything), with_totals(everything, policy.measures), strict=True))
    tested = one_for_each_request(each for each in records if each.objection and (not since or each.at >= since))
    return outcome_of(policy, ((record, requests[record.handoff]) for record in tested))


def read_records(path: Path) -> Iterator[Record]:
    for place, value in read_values(path):
        try:
            yield Record.model_validate(plain(value))
        except ValidationError as error:
            first = error.errors()[0]
            field = f"`{'.'.join(map(str, first['loc']))}`: " if first["loc"] else ""
            message = f"{place} is not an exported verdict. {field}{first['msg'].removeprefix('Value error, ')}."
            raise Unreadable("not_a_verdict", message) from None


def with_totals(records: Sequence[Record], measures: Iterable[Measure]) -> list[Request]:
    """Return each record's request, with totals that count only these records.

    They leave out what no person judged, so they can be lower than they really were.
    """
    totals: list[dict[str, Sum]] = [{} for _ in records]
    for measure in measures:
        sums: defaultdict[str, Sum] = defaultdict(Sum)
        leaving: list[tuple[datetime, int, parts.Part]] = []
        concerned = (index for index, record in enumerate(records) if measure.may_concern(record.request))
        for index in sorted(concerned, key=lambda index: records[index].arrived_at):
            record = records[index]
            while leaving and leaving[0][0] <= record.arrived_at:
                gone = heapq.heappop(leaving)[2]
                sums[gone.key] -= gone.amount
            others = sums[parts.key_of(measure, record.request) or ""]
            totals[index][measure.id] = others + parts.own_amount(measure, record.request)
            allowed = replace(record.request, arguments=(record.edit or {}).get("arguments", record.request.arguments))
            if part := parts.part_of(measure, allowed):
                sums[part.key] += part.amount
                heapq.heappush(leaving, (_counts_until(record, measure), index, part))
    return [
        replace(each.request, totals=own) if own else each.request for each, own in zip(records, totals, strict=True)
    ]


def _counts_until(record: Record, measure: Measure) -> datetime:
    window = timedelta(seconds=measure.within)
    if record.kind == "spot_check" or record.verdict == "approve":
        return record.arrived_at + window
    return min(record.at, record.arrived_at + window)
