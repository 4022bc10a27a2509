"""A decorator that makes each call of a function an action."""

import functools
import inspect
from collections.abc import Callable, Collection
from typing import Any, TypeVar, cast

from handrail_client import acting, handing
from handrail_client.connection import Connection
from handrail_client.edits import restored
from handrail_client.flows import Flow, drive, drive_async
from handrail_client.values import as_json

F = TypeVar("F", bound=Callable[..., Any])
# Fixed text, or a function of the call's arguments.
Wording = str | Callable[[dict[str, Any]], str]


def guard(
    self: Connection,
    task: Wording = "",
    *,
    tool: str = "",
    operation_key: Wording = "",
    summary: Wording = "",
    hide: Collection[str] = (),
    harmless: acting.Harmless = (),
    sender: str = "",
    timeout: float | None = None,
    **fields: Any,
) -> Callable[[F], F]:
    """Run the function, sync or async, only once its call is approved, and with any edit. See `run_once`.

    `operation_key` and `summary` can name arguments, as in `"refund:{order}"`. They, `task` and `run` can also be
    functions of the arguments. Parameters in `hide`, and `self` and `cls`, are passed on without being shown or edited.
    """

    def decorate(function: F) -> F:
        if not callable(function):
            raise TypeError('Write `@handrail.guard("TASK")`, with brackets, directly above the function.')
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError("A generator cannot be guarded: it would do its work after its result was reported.")
        signature, name = inspect.signature(function), tool or getattr(function, "__name__", type(function).__name__)
        hidden = {hide} if isinstance(hide, str) else set(hide)
        if unknown := hidden - set(signature.parameters):
            raise TypeError(f"`hide` names {', '.join(sorted(unknown))}, which {name} does not take.")
        hidden |= {"self", "cls"} & set(list(signature.parameters)[:1])

        def flow(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Flow[Any]:
            bound = signature.bind(*args, **kwargs)
            bound.apply_defaults()
            given = dict(bound.arguments)
            shown = {key: value for key, value in given.items() if key not in hidden}
            asked = {"kind": "action", "tool": name, "arguments": as_json(shown)}
            texts = {"operation_key": worded(operation_key, given), "summary": worded(summary, given)}
            ref = task(given) if callable(task) else task
            run = {"run": fields["run"](given)} if callable(fields.get("run")) else {}

            def prepare(approved: Any) -> Callable[[], Any]:
                edited = restored(shown, approved)
                if unknown := set(edited) - set(shown):
                    raise TypeError(f"it takes no {', '.join(sorted(unknown))}")
                call = inspect.BoundArguments(signature, cast(Any, {key: given[key] for key in hidden} | edited))
                call.apply_defaults()
                if missing := set(given) - set(call.arguments):
                    raise TypeError(f"it needs {', '.join(sorted(missing))}")
                return functools.partial(function, *call.args, **call.kwargs)

            document = handing.document_of(self, ref, sender, {**fields, **run, **asked, **texts})
            return acting.act(self, document, prepare, harmless=harmless, timeout=timeout)

        @functools.wraps(function)
        def guarded(*args: Any, **kwargs: Any) -> Any:
            return drive(flow(args, kwargs))

        @functools.wraps(function)
        async def guarded_async(*args: Any, **kwargs: Any) -> Any:
            return await drive_async(flow(args, kwargs))

        is_async = inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)
        return cast(F, guarded_async if is_async else guarded)

    return decorate


def worded(wording: Wording, arguments: dict[str, Any]) -> str:
    return wording(arguments) if callable(wording) else wording.format_map(arguments)
