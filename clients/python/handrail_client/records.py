"""The server's answers. Each keeps the whole answer in `raw`."""

from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Review:
    """Something that waits, or waited, for a person."""

    id: str
    url: str
    kind: str
    state: str
    verdict: str | None
    answer: str | None
    reason: str
    raw: Json = field(repr=False)

    @classmethod
    def read(cls, raw: Json) -> "Review":
        reason = raw["verdicts"][-1]["reason"] if raw["state"] == "settled" and raw["verdicts"] else ""
        return cls(raw["id"], raw["url"], raw["kind"], raw["state"], raw["verdict"], raw["answer"], reason, raw)


@dataclass(frozen=True)
class Pause:
    """A person has stopped what matches `agent`, `tool` and `task`, or with none of them the whole project."""

    id: str
    agent: str | None
    tool: str | None
    task: str | None
    reason: str
    message: str  # who paused what, and why
    raw: Json = field(repr=False)

    @classmethod
    def read(cls, raw: Json) -> "Pause":
        return cls(raw["id"], raw["agent"], raw["tool"], raw["task"], raw["reason"], raw["message"], raw)


@dataclass(frozen=True)
class Handoff:
    """`allowed_next_action` and `arguments` are what was approved, with any edit. Until then they are empty."""

    id: str
    url: str
    task_ref: str
    kind: str
    sender: str
    to: str | None
    status: str
    allowed_next_action: str
    arguments: Any
    edited: bool
    reason: str
    problems: list[Json]
    flags: list[Json]
    review: Review | None = field(repr=False)
    document: Json = field(repr=False)
    raw: Json = field(repr=False)
    erased: bool = False  # its content was erased or pruned, so its text is gone
    # A reviewer's comments on lines: `artifact`, `line`, `text`, `quote`, `by`, and in a diff `file` and `file_line`.
    comments: list[Json] = field(default_factory=list)
    # The sections of a Markdown note that were not read into a field.
    kept_as_text: list[str] = field(default_factory=list)
    pause: Pause | None = None  # the pause that keeps it from being approved or started
    standing: str | None = None  # the ref of the standing approval that approved it, such as `S-3`
    totals: list[Json] = field(default_factory=list)  # the sums and counts for which it waits, or was denied

    @property
    def waits(self) -> bool:
        """Whether it waits for a verdict, or for a pause to be lifted."""
        return self.status == "pending" or self.pause is not None

    @classmethod
    def read(cls, raw: Json) -> "Handoff":
        outcome = raw["outcome"] or {}
        approved = outcome if raw["status"] == "approved" else {}
        return cls(
            **{name: raw[name] for name in ("id", "url", "task_ref", "kind", "to", "status", "problems", "flags")},
            sender=raw["from"],
            allowed_next_action=approved.get("allowed_next_action") or "",
            arguments=approved.get("arguments"),
            edited=bool(approved.get("edited")),
            reason=outcome.get("reason") or "",
            review=Review.read(raw["review"]) if raw["review"] else None,
            document=raw["document"],
            raw=raw,
            erased=bool(raw.get("erased")),
            comments=outcome.get("comments") or [],
            kept_as_text=raw.get("kept_as_text") or [],
            pause=Pause.read(raw["pause"]) if raw.get("pause") else None,
            standing=outcome["standing"]["ref"] if "standing" in outcome else None,
            totals=outcome.get("totals") or (raw["review"] or {}).get("totals") or [],
        )


@dataclass(frozen=True)
class Operation:
    """If `granted`, do it with `arguments` and report under `attempt`. If not, it was done before, with `result`."""

    handoff_id: str
    granted: bool
    attempt: int
    arguments: Any
    result: Any

    @classmethod
    def read(cls, raw: Json) -> "Operation":
        return cls(raw["handoff"], raw["granted"], raw["attempt"], raw["arguments"], raw["result"])


@dataclass(frozen=True)
class Decision:
    """A proposal, until its `status` is `approved`. Cite it by `ref`."""

    ref: str
    url: str
    text: str
    status: str
    option: str | None
    review: Review = field(repr=False)
    raw: Json = field(repr=False)

    @classmethod
    def read(cls, raw: Json) -> "Decision":
        return cls(raw["ref"], raw["url"], raw["text"], raw["status"], raw["option"], Review.read(raw["review"]), raw)


@dataclass(frozen=True)
class Readback:
    matches: bool
    results: Any
    review_id: str | None
    raw: Json = field(repr=False)

    @classmethod
    def read(cls, raw: Json) -> "Readback":
        return cls(raw["matches"], raw["results"], raw["review"], raw)


@dataclass(frozen=True)
class Memory:
    namespace: str
    key: str
    value: Any
    version: int
    author: str
    at: str

    @classmethod
    def read(cls, raw: Json) -> "Memory":
        return cls(raw["namespace"], raw["key"], raw["value"], raw["version"], raw["author"], raw["at"])
