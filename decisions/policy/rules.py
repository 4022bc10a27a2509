"""The stored form of a policy, and the matching of one rule against one request."""

import glob
import operator
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from decisions.policy import masked
from decisions.policy.totals.sums import Sum, exactly
from handoffs.contracts.spec import named_by
from handoffs.digests import digest
from handoffs.masks import Originals, has_masks, unmasked
from handoffs.parsing.scalars import fold_key
from handoffs.text import fold

Then = Literal["allow", "review", "deny"]
# Whether a condition matches. None means uncertain: the argument is missing, has another type or is spelt almost the
# same.
Fit = bool | None
ARGUMENTS = "arguments."  # how `of` and `per` name an argument


@dataclass(frozen=True)
class Request:
    """The parts of a handoff that a rule can test."""

    kind: str
    sender: str = ""
    receiver: str = ""
    tool: str = ""
    arguments: Any = None
    phase: str = ""
    flags: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # those of the flags that are warnings
    task: str = ""
    totals: Mapping[str, Sum] = field(default_factory=dict)  # by the id of each `Measure`, with this request included
    originals: Originals | None = None  # what the masks in its arguments stand for; None if that is not known


class Limit(BaseModel):
    """A `total` condition or, with no `of`, a `count`."""

    model_config = ConfigDict(frozen=True)

    of: str = ""
    per: list[str] = []
    within: int  # seconds
    over: int | float | None = None
    under: int | float | None = None
    at_least: int | float | None = None
    at_most: int | float | None = None

    @property
    def comparisons(self) -> dict[str, float]:
        return {name: wanted for name in COMPARISONS if (wanted := getattr(self, name)) is not None}

    @property
    def needs_arguments(self) -> bool:
        return any(name.startswith(ARGUMENTS) for name in (self.of, *self.per))

    def fits(self, total: Sum | None) -> Fit:
        """A total is in doubt only if its lowest and highest possible values give different results."""
        if total is None:
            return None
        results = [
            {COMPARISONS[name](end, exactly(wanted)) for end in (total.certain, total.most)}
            for name, wanted in self.comparisons.items()
        ]
        return False if {False} in results else None if {False, True} in results else True


class When(BaseModel):
    """A rule's conditions. Every condition that is given must match, and a list matches if any of its items does."""

    model_config = ConfigDict(frozen=True, serialize_by_alias=True, validate_by_name=True)

    kind: list[str] = []
    senders: list[str] = Field(default=[], alias="from")
    receivers: list[str] = Field(default=[], alias="to")
    tool: list[str] = []
    phase: list[str] = []
    flag: list[str] = []
    warning: list[str] = []  # flags' codes, `any` or `none`
    arguments: dict[str, dict[str, Any]] = {}
    only_arguments: list[str] | None = None  # a request with any other argument does not match
    total: Limit | None = None
    count: Limit | None = None

    @property
    def key(self) -> str:
        """A digest of the conditions. Their order, the letter case of names, and `5` or `5.0` make no difference."""
        conditions = self.model_dump(exclude_defaults=True)
        names = {name: [fold(each) for each in conditions.get(name, [])] for name in ("from", "to", "tool", "phase")}
        return digest(_in_order(conditions | names))[:32]

    @property
    def limits(self) -> list[tuple["Measure", Limit]]:
        return [(self._measure(limit), limit) for limit in (self.total, self.count) if limit]

    def _measure(self, limit: Limit) -> "Measure":
        # A condition on the amount says which requests the rule is for. It must not hide small parts from the sum.
        summed, arguments = fold_key(limit.of.removeprefix(ARGUMENTS)), {}
        for path, tests in self.arguments.items():
            if kept := {name: tests[name] for name in tests if fold_key(path) != summed or name == "present"}:
                arguments[path] = kept
        # Nor must a request drop out of it for being unusual.
        changes: dict[str, Any] = dict.fromkeys(("only_arguments", "total", "count"))
        changes["warning"] = [] if "none" in self.warning else self.warning
        changes["kind"] = ["action"] if self.needs_action else self.kind
        scope = self.model_copy(update={"arguments": arguments, **changes})
        return Measure(scope=scope, of=limit.of, per=sorted(set(limit.per)), within=limit.within)

    @property
    def needs_action(self) -> bool:
        limits = filter(None, (self.total, self.count))
        tests_one = bool(self.tool or self.arguments) or self.only_arguments is not None
        return tests_one or any(each.needs_arguments or "tool" in each.per for each in limits)

    def may_concern(self, request: Request) -> bool:
        """Test only what is known before a handoff is checked, and what no edit can change."""
        is_of_kind = not self.kind or request.kind in self.kind
        return is_of_kind and named_by(self.tool, request.tool) and named_by(self.senders, request.sender)

    def lacks_every_argument(self, request: Request) -> bool:
        """Whether the conditions test arguments, and the request has none of those."""
        summed = [limit.of.removeprefix(ARGUMENTS) for limit in (self.total,) if limit]
        paths = [*self.arguments, *summed]
        return bool(paths) and all(_argument(request.arguments, path) is _MISSING for path in paths)

    def fits(self, request: Request) -> Fit:
        fit = self.fits_apart_from_totals(request)
        if fit is False or not (self.total or self.count):
            return fit
        fits = [fit, *(limit.fits(request.totals.get(measure.id)) for measure, limit in self.limits)]
        return False if False in fits else None if None in fits else True

    def fits_apart_from_totals(self, request: Request) -> Fit:
        if (
            (self.kind and request.kind not in self.kind)
            or (request.kind != "action" and self.needs_action)
            or (self.flag and not set(self.flag) & set(request.flags))
            or (self.warning and not self._fits_warnings(request.warnings))
            or (self.only_arguments is not None and _has_others(request.arguments, self.only_arguments))
            or not named_by(self.phase, request.phase)
            or not named_by(self.senders, request.sender)
            or not named_by(self.tool, request.tool)
        ):
            return False
        # Any agent can claim a handoff that names no receiver, so a condition on `to` may match it.
        unknown = self.receivers and not request.receiver and request.kind in ("transfer", "delegation")
        if not (unknown or named_by(self.receivers, request.receiver)):
            return False
        found = [fit for _, fit in self.argument_fits(request)]
        if False in found:
            return False
        return None if None in found or (unknown and not named_by(self.receivers, "")) else True

    def _fits_warnings(self, warnings: list[str]) -> bool:
        return any(self.names_warning(code) for code in warnings) if warnings else "none" in self.warning

    def names_warning(self, code: str) -> bool:
        return code in self.warning or "any" in self.warning

    def is_hindered_by_masks(self, request: Request) -> bool:
        """Whether these conditions test a masked argument without its value. Totals never have the value."""
        if request.originals is not None and not (request.originals and self.limits):
            return False
        paths = [*self.arguments, *(limit.of for _, limit in self.limits if limit.of)]
        return any(has_masks(_argument(request.arguments, path.removeprefix(ARGUMENTS))) for path in paths)

    def argument_fits(self, request: Request) -> list[tuple[str, Fit]]:
        return [
            (path, _test(name, _argument(request.arguments, path), wanted, request.originals))
            for path, tests in self.arguments.items()
            for name, wanted in tests.items()
        ]


class Measure(BaseModel):
    """What a `total` or a `count` adds up. Rules that differ only in their limit share one."""

    model_config = ConfigDict(frozen=True)

    scope: When  # the requests that count, whichever rule or person allowed them
    of: str = ""
    per: list[str] = []
    within: int

    @cached_property
    def id(self) -> str:
        return digest([self.scope.key, self.of, self.per, self.within])[:16]

    def may_concern(self, request: Request) -> bool:
        return self.scope.may_concern(request)


def exact_glob(name: str) -> str:
    """The name is normalized before it is escaped, because matching would turn a full-width asterisk into `*`."""
    return glob.escape(unicodedata.normalize("NFKC", name))


def _in_order(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _in_order(item) for name, item in value.items()}
    if isinstance(value, list):
        return sorted({digest(_in_order(item)) for item in value})
    return int(value) if isinstance(value, float) and value.is_integer() else value


class Rule(BaseModel):
    model_config = ConfigDict(frozen=True)

    when: When = When()
    then: Then
    name: str = ""
    reason: str = ""
    or_stricter: bool = False  # whether the rules below still apply where they are stricter
    approvals: int = 1
    role: str = "reviewer"
    allow_self_approval: bool = True
    decide_on: Literal["anywhere", "site"] = "anywhere"  # `site` takes no verdict from Slack
    slack_channel: str = ""  # in place of the project's
    escalate_after: int | None = None  # seconds
    escalate_to: list[str] = ["admin"]  # roles, or people by name
    expires_after: int | None = None
    spot_check: float | None = None  # the share of what it allows that people check, from 0 to 1
    max_error: float | None = None  # the bound on its error rate above which it goes back to asking
    title: str = ""  # with placeholders
    show: list[str] = []  # the arguments that its cards show first
    links: dict[str, str] = {}  # for an argument, an address with placeholders


class Policy(BaseModel):
    rules: list[Rule] = []

    @property
    def measures(self) -> list[Measure]:
        return [measure for rule in self.rules for measure, _ in rule.when.limits]


_MISSING, _UNCLEAR = object(), object()
COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "over": operator.gt,
    "under": operator.lt,
    "at_least": operator.ge,
    "at_most": operator.le,
}


def _argument(value: Any, path: str) -> Any:
    """Look up a dotted path such as `refund.amount` in the arguments.

    The result is `_UNCLEAR` if the tool might read another key, as when both `Amount` and `amount` are present.
    """
    if isinstance(value, dict) and "." in path and path in value:
        return _UNCLEAR if path.partition(".")[0] in value else value[path]
    for step in path.split("."):
        if not isinstance(value, dict):
            return _MISSING if value is None else _UNCLEAR
        if (spellings := [key for key in value if fold_key(fold(key)) == fold_key(fold(step))]) != [step]:
            return _UNCLEAR if spellings else _MISSING
        value = value[step]
    return _MISSING if value is None else value


def _has_others(value: Any, paths: list[str], path: str = "") -> bool:
    """Whether the arguments hold a value that is neither at nor under one of these paths."""
    if value is None or path in paths:
        return False
    if not isinstance(value, dict) or (path and not any(each.startswith(f"{path}.") for each in paths)):
        return True
    return any(not name or _has_others(item, paths, f"{path}.{name}" if path else name) for name, item in value.items())


def clear_argument(request: Request, path: str) -> Any:
    """Return the value at a path such as `arguments.amount`, or None if it is missing or its name is in doubt."""
    value = _argument(request.arguments, path.removeprefix(ARGUMENTS))
    return None if value is _MISSING or value is _UNCLEAR else value


def _test(name: str, value: Any, wanted: Any, originals: Originals | None) -> Fit:
    if name == "present":
        return None if value is _UNCLEAR else (value is not _MISSING) == wanted
    is_masked = isinstance(value, str) and " #" in value and has_masks(value)
    if name in COMPARISONS:
        number = unmasked(value, originals or {}) if is_masked else value
        return COMPARISONS[name](number, wanted) if _type_of(number) == "number" else None
    is_pattern = name in ("like", "not_like")
    compare, compare_masked = (_like, masked.like) if is_pattern else (_equal, masked.equal)
    fits = [compare_masked(value, item, originals, compare) if is_masked else compare(value, item) for item in wanted]
    found = True if True in fits else None if None in fits else False
    return found if name not in ("not", "not_like") or found is None else not found


def _type_of(value: Any) -> str:
    return {bool: "boolean", int: "number", float: "number", str: "text"}.get(type(value), "other")


def _equal(value: Any, wanted: Any) -> Fit:
    if _type_of(value) != _type_of(wanted):
        return None
    if value == wanted:
        return True
    # A mask in a condition may stand for this value, if the project has since stopped masking it.
    return None if isinstance(value, str) and (fold(value) == fold(wanted) or has_masks(wanted)) else False


def _like(value: Any, pattern: str) -> Fit:
    if not isinstance(value, str):
        return None
    return fnmatchcase(value, pattern) or (None if fnmatchcase(fold(value), fold(pattern)) else False)
