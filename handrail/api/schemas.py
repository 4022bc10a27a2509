"""The shapes of the API's responses, for the type checker and the OpenAPI document."""

from typing import Any, Generic, NotRequired, TypeVar

from typing_extensions import TypedDict

from handoffs.compare.drift import Level
from handrail.api.ninja_internals import defer_validators
from handrail.web.event_json import Actor, Event

defer_validators()  # This runs before the first route is declared, because the route modules import this one.

Item = TypeVar("Item")


class Page(TypedDict, Generic[Item]):
    items: list[Item]
    next: str | None


class File(TypedDict):
    id: str
    ref: str
    url: str
    name: str
    type: str
    size: int
    sha256: str  # of the bytes that were sent
    masked: NotRequired[bool]  # true if what is stored differs from them


class Problem(TypedDict):
    code: str
    field: str
    message: str
    type: NotRequired[str]
    contract: NotRequired[str]


class Flag(TypedDict):
    code: str
    level: NotRequired[Level]
    message: str


class LineComment(TypedDict):
    artifact: str
    line: int
    text: str
    quote: str
    by: str
    file: NotRequired[str]
    file_line: NotRequired[int]


class StandingName(TypedDict):
    id: str
    ref: str


class StandingApproval(StandingName):
    url: str
    state: str
    when: dict[str, Any] | None
    conditions: str | None
    task: str | None
    uses: int | None
    used: int
    actor: Actor
    review: str
    created_at: str
    expires_at: str
    ended_at: str | None
    revoked_by: Actor | None


class Verdict(TypedDict):
    verdict: str
    by: Actor
    at: str | None
    digest: str
    reason: str
    counts: bool
    edit: NotRequired[dict[str, Any]]
    option: NotRequired[str]
    answer: NotRequired[str]
    owner: NotRequired[str]
    standing: NotRequired[StandingName]
    comments: NotRequired[list[LineComment]]


class TotalPart(TypedDict):
    handoff: str
    url: str
    task_ref: str
    status: str
    amount: Any


class Total(TypedDict):
    rule: int
    of: str | None
    per: list[str]
    within: int
    over: NotRequired[float]
    under: NotRequired[float]
    at_least: NotRequired[float]
    at_most: NotRequired[float]
    sum: float
    most: float | None
    requests: int
    parts: list[TotalPart]


class Review(TypedDict):
    id: str
    url: str
    kind: str
    state: str
    digest: str
    needs: int
    role: str
    verdicts: list[Verdict]
    title: str
    why: str
    task_ref: str | None
    handoff: str | None
    decision: str | None
    detail: dict[str, Any]
    verdict: str | None
    answer: str | None
    edit: dict[str, Any] | None
    required: list[str]
    assignee: str | None
    expires_at: str | None
    escalated_at: str | None
    opened_at: str | None
    closed_at: str | None
    standing: NotRequired[StandingName | None]
    totals: NotRequired[list[Total]]


class VerdictResult(TypedDict):
    review: str | None  # the item's own, or null if it named none
    ok: bool
    status: int  # what the verdict would have got if it had been sent alone
    state: NotRequired[str]  # of the review, if the verdict was recorded
    code: NotRequired[str]
    detail: NotRequired[str]
    field: NotRequired[str]


class VerdictResults(TypedDict):
    items: list[VerdictResult]


class Outcome(TypedDict):
    by: str
    actor: Actor
    reason: str
    edited: bool
    allowed_next_action: str | None
    arguments: Any
    comments: NotRequired[list[LineComment]]
    standing: NotRequired[StandingName]
    totals: NotRequired[list[Total]]


class Pause(TypedDict):
    id: str
    url: str
    agent: str | None
    tool: str | None
    task: str | None
    reason: str
    message: str  # who paused what, and why, in one sentence
    actor: Actor
    created_at: str
    warnings: NotRequired[list[Problem]]  # about names that may be misspelt


_Route = TypedDict("_Route", {"from": str, "to": str | None})


class Handoff(_Route):
    id: str
    url: str
    task_ref: str
    number: int
    kind: str
    status: str
    observed: bool
    inferred: NotRequired[bool]  # no span named the receiver, so Handrail took the next agent to run
    erased: bool
    phase: str | None
    document: dict[str, Any]
    kept_as_text: NotRequired[list[str]]  # the sections of a Markdown note that were not read into a field
    problems: list[Problem]
    flags: list[Flag]
    contracts: list[dict[str, Any]]
    found_in: NotRequired[dict[str, str]]
    checksum: str | None
    review: Review | None
    held_by: str | None
    pause: NotRequired[Pause | None]  # the pause that keeps it from being approved or started
    loop_answer: str | None
    superseded_by: str | None
    closes: str | None
    operation: dict[str, Any] | None
    outcome: Outcome | None
    actor: Actor
    created_at: str | None
    occurred_at: str | None


class BatchResult(TypedDict):
    ok: bool
    status: int  # what the document would have got if it had been sent alone
    handoff: Handoff | None  # null if nothing was recorded
    code: NotRequired[str]
    detail: NotRequired[str]
    field: NotRequired[str]
    problems: NotRequired[list[Problem]]
    retry_after: NotRequired[int]
    conflicts_with: NotRequired[str]  # the id of the handoff that has its `operation_key`


class BatchResults(TypedDict):
    items: list[BatchResult]


class Checked(TypedDict):
    document: dict[str, Any]
    kept_as_text: NotRequired[list[str]]  # the sections of a Markdown note that were not read into a field
    problems: list[Problem]


class Hold(TypedDict):
    by: str
    at: str
    reason: str


class Task(TypedDict):
    ref: str
    url: str
    goal: str
    plan: list[str]
    acceptance: list[str]
    owner: str | None
    state: str
    stalled: bool
    phase: str | None
    phases: list[dict[str, Any]]
    constraints: list[dict[str, Any]]
    loop: dict[str, Any] | None
    warnings: NotRequired[list[str]]  # about the phases that this request set
    agents: list[str]
    handoffs: int
    erased_at: str | None
    pruned_at: NotRequired[str | None]
    hold: NotRequired[Hold | None]
    created_at: str | None
    updated_at: str | None


class Decision(TypedDict):
    ref: str
    url: str
    text: str
    status: str
    task_ref: str | None
    rule: bool
    options: list[str]
    option: str | None
    resolver: str | None
    replaces: str | None
    replaced_by: str | None
    proposed_by: Actor
    proposed_at: str | None
    decided_by: Actor | None
    decided_at: str | None
    reason: str
    link: str
    cited_by: list[str]
    review: Review


class Entry(Event):
    occurred_at: str | None
    handoff: Handoff | None


class Readback(TypedDict):
    handoff: str
    agent: str
    matches: bool
    results: list[dict[str, Any]]
    review: str | None
    at: str


class Contract(TypedDict):
    name: str
    version: int
    in_force: bool
    contract: dict[str, Any]
    source: str
    actor: Actor
    created_at: str


class ReplayTotal(TypedDict):
    checked: int
    stopped: int
    observed_left_out: int
    erased_left_out: int
    read_all: bool


class Replay(TypedDict):
    items: list[Handoff]
    next: str | None
    checked: int
    observed_left_out: int
    total: NotRequired[ReplayTotal]


class Memory(TypedDict):
    namespace: str
    key: str
    version: int
    value: Any
    author: str
    actor: Actor
    at: str
    secrets_removed: int


class DeletedMemory(TypedDict):
    namespace: str
    key: str
    versions: int


class Operation(TypedDict):
    handoff: str
    granted: bool
    state: str
    attempt: int
    arguments: Any
    result: Any


class Policy(TypedDict):
    version: int
    source: str
    rules: list[dict[str, Any]]
    in_force: NotRequired[bool]
    warnings: NotRequired[list[Problem]]


class Trial(TypedDict):
    handoff: str
    differs: bool
    now: dict[str, Any]
    draft: dict[str, Any]


class Objection(TypedDict):
    handoff: str
    task_ref: str
    title: str
    objection: str
    reason: str
    by: dict[str, str]
    at: str
    rule: int | None
    why: str


# Programs generated from the OpenAPI document of release 0.1.0 know a preview by this name.
class Page_Trial_(TypedDict):
    items: list[Trial]
    next: str | None
    warnings: NotRequired[list[Problem]]
    would_allow: NotRequired[list[Objection]]


class Phases(TypedDict):
    phases: list[dict[str, Any]]
    warnings: NotRequired[list[str]]
