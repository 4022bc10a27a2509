"""Gates the tool calls of a subagent that was not given the middleware, such as the one that Deep Agents adds.

LangGraph has no hook that a subgraph inherits, so this wraps the two methods with which every `ToolNode` runs a tool.
The wrappers do nothing unless they are reached from inside a tool call that went through the middleware.
"""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from langgraph.prebuilt.tool_node import ToolCallRequest, ToolNode

# The middleware that is running a tool call, and the runtime that identifies that call.
_running: ContextVar[tuple[Any, object] | None] = ContextVar("handrail_running", default=None)


@contextmanager
def covered_by(middleware: Any, request: ToolCallRequest) -> Iterator[None]:
    token = _running.set((middleware, request.runtime))
    try:
        yield
    finally:
        _running.reset(token)


@functools.cache
def install() -> None:
    for method, hook in (("_execute_tool_sync", "wrap_tool_call"), ("_execute_tool_async", "awrap_tool_call")):
        setattr(ToolNode, method, _through(hook, getattr(ToolNode, method)))


def _through(hook: str, execute: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(execute)
    def gated(node: ToolNode, request: ToolCallRequest, *rest: Any, **options: Any) -> Any:
        middleware, runtime = _running.get() or (None, None)
        if (
            middleware is None
            or request.runtime is runtime
            or not middleware.gate.gates_tool(request.tool_call["name"])
        ):
            return execute(node, request, *rest, **options)
        return getattr(middleware, hook)(request, lambda approved: execute(node, approved, *rest, **options))

    return gated
