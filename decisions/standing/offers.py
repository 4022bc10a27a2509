"""Suggests standing approvals for a card. Each pins every argument except the few that are safe to vary."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from decisions.policy.rules import Request, When, exact_glob
from decisions.policy.totals.sums import exactly
from decisions.standing.terms import read_terms
from handoffs.actions import identifiers
from handoffs.actions.arguments import Argument, flatten
from handoffs.actions.identifiers import Role, is_code, is_file, role_of
from handoffs.actions.money import Sum, sums_in
from handoffs.errors import Invalid
from handoffs.text import listed, shorten

_TASK = ("for this task", {"task": True, "for": "24h"})
_HOUR = ("for an hour", {"for": "1h"})
_DAY = ("for a day", {"for": "24h"})
# These explain a request, and do not change what it does.
_REMARKS = frozenset({"reason", "justification", "explanation", "rationale"})
_PAYMENT_REMARKS = frozenset({"description", "purpose", "note", "memo", "comment"})
# Money may go back to any of these. A payee, an account or a wallet says where it goes, and stays pinned.
_CUSTOMERS = frozenset({"customer", "client", "user", "member", "patient"})
_CONTENT = frozenset({"content", "string", "text"})
_ROUND = tuple(map(Decimal, ("1", "1.5", "2", "2.5", "5", "7.5", "10")))


@dataclass(frozen=True)
class Offer:
    what: str  # such as `refund up to 50 USD`
    limits: str  # what is pinned and what may vary, in words
    how_long: str
    standing: dict[str, Any]  # as a verdict takes it
    when: When


@dataclass(frozen=True)
class _Like:
    what: str
    limits: str
    when: dict[str, Any]
    spans: tuple[tuple[str, dict[str, Any]], ...]


def offers_for(request: Request) -> Iterator[Offer]:
    """Yield only offers that match the request itself, which leaves out one with an argument that cannot be pinned."""
    if (like := _like_action(request) if request.kind == "action" else _like_route(request)) is None:
        return
    for how_long, span in like.spans:
        standing = {"when": like.when, **span}
        try:
            when = read_terms(standing).when
        except Invalid:
            return
        if when.fits(request):
            yield Offer(like.what, like.limits, how_long, standing, when)


def _like_route(request: Request) -> _Like | None:
    if not request.receiver:
        return None
    when = {"kind": request.kind, "from": exact_glob(request.sender), "to": exact_glob(request.receiver)}
    what = f"{request.kind}s from {request.sender} to {request.receiver}"
    return _Like(what, "They may say anything.", when, (_TASK, _HOUR, _DAY))


def _like_action(request: Request) -> _Like | None:
    named = request.arguments.items() if isinstance(request.arguments, dict) else ()
    arguments = flatten(request.arguments) + [Argument((name,), "") for name, value in named if value == ""]
    if any(each.is_listed or each.is_private for each in arguments):
        return None
    free = [each for each in arguments if each.noun in _REMARKS or (each.is_incidental and len(each.path) == 1)]
    if sums := sums_in(request.tool, arguments):
        return _like_payment(request, arguments, free, sums[0]) if len(sums) == 1 else None
    if any(each.role == Role.DEAL for each in identifiers.identifiers_of(request.arguments)):
        return None  # A tool runs once for an order or a booking, so the same request again would be a mistake.
    what, also = f"this exact call of {request.tool}", []
    if code := next(filter(is_code, arguments), None):
        what, also = f"this {'command' if code.noun == 'cmd' else code.noun}", ["description", "timeout"]
        free += [each for each in arguments if each.path == ("description",)]
    elif file := next(filter(is_file, arguments), None):
        content = [each for each in arguments if each.noun in _CONTENT and len(each.path) == 1 and each is not file]
        what, free = f"{request.tool} on {shorten(file.text)}", free + content
    when = _pinning(request, [each for each in arguments if each not in free], [*map(_path, arguments), *also])
    return _Like(what, _limits(request, free), when, (_TASK, _HOUR))


def _like_payment(request: Request, arguments: list[Argument], free: list[Argument], money: Sum) -> _Like | None:
    amount = money.parts[0]
    if isinstance(amount.value, str) or amount.value <= 0:
        return None
    most = round_up(amount.value)
    free = [each for each in arguments if each not in money.parts and (each in free or _varies_in_payments(each))]
    pinned = [each for each in arguments if each not in free and each is not amount]
    when = _pinning(request, pinned, [*map(_path, arguments)])
    when["arguments"] = {_path(amount): {"over": 0, "at_most": most}, **when.get("arguments", {})}
    at_most = sums_in(request.tool, [replace(each, value=most) if each is amount else each for each in arguments])
    same = [each for each in pinned if each not in money.parts]
    what = f"{request.tool} up to {at_most[0].text if at_most else most}"
    return _Like(what, _limits(request, free, same), when, (_HOUR, _DAY))


def _varies_in_payments(argument: Argument) -> bool:
    is_record = role_of(argument) in (Role.DEAL, Role.RECORD) and identifiers.has_known_noun(argument)
    return is_record or argument.noun in _CUSTOMERS | _PAYMENT_REMARKS


def round_up(amount: float) -> float:
    """Round up to a number that a person would pick as a limit: 42 to 50, and 120 to 150."""
    exact = exactly(amount)
    most = next(step.scaleb(exact.adjusted()) for step in _ROUND if step.scaleb(exact.adjusted()) >= exact)
    return int(most) if most == int(most) else float(most)


def _pinning(request: Request, pinned: list[Argument], names: list[str]) -> dict[str, Any]:
    when: dict[str, Any] = {"from": exact_glob(request.sender), "tool": exact_glob(request.tool)}
    if pinned:
        when["arguments"] = {_path(each): each.value for each in pinned}
    return when | {"only_arguments": list(dict.fromkeys(names))}


def _limits(request: Request, free: list[Argument], same: list[Argument] | None = None) -> str:
    pinned = f", with the same {_names(same)}" if same else ""
    return f"Only from {request.sender}{pinned}." + (f" The {_names(free)} may differ." if free else "")


def _names(arguments: list[Argument]) -> str:
    return shorten(listed(list(dict.fromkeys(each.label for each in arguments))), 120)


def _path(argument: Argument) -> str:
    return ".".join(map(str, argument.path))
