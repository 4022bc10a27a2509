"""An SDK handoff as a transfer."""

import copy
import json
from collections.abc import Callable
from typing import Any

from agents import Agent, Handoff, RunContextWrapper, UserError

from handrail_client.adapters.core import AsyncGate
from handrail_client.adapters.openai_agents.calls import NOT_AN_OBJECT, parsed, refreshing, settled
from handrail_client.adapters.openai_agents.turns import current_turn
from handrail_client.adapters.tool_forms import ToolForm


class _Stopped(Exception):
    """Holds the text for the sending model. Raising is the SDK's one way to keep the sender active."""


def transfer(
    own: Handoff[Any, Any], sender: str, gate: AsyncGate, reached: Callable[[Agent[Any]], None]
) -> Handoff[Any, Any]:
    """`reached` is given the receiver, which a hand-made `Handoff` reveals only when it is invoked."""
    ours, receiver = copy.copy(own), own.agent_name
    form = ToolForm(own.input_json_schema, "transfer")
    gated = gate.gates_route(sender, receiver)

    async def invoke(context: RunContextWrapper[Any], text: str) -> Agent[Any]:
        call, arguments = current_turn().handoff_call(sender, own.tool_name), parsed(text)
        if gated:
            if arguments is None:
                raise _Stopped(NOT_AN_OBJECT)
            misfit = form.misfit(own.tool_name, arguments)
            ruling = misfit or await gate.hand_off(call, sender, receiver, arguments, wait=True)
            if not ruling.go:
                raise _Stopped(ruling.text)
            text = json.dumps(form.arguments(arguments, ruling))
        agent: Agent[Any] = await own.on_invoke_handoff(context, text)
        if agent.name != receiver and (gated or gate.gates_route(sender, agent.name)):
            raise UserError(
                f"{own.tool_name} names {receiver} but leads to {agent.name}, which Handrail did not approve."
            )
        if not gated:
            gate.observe(call, sender, agent.name, arguments)
        reached(agent)
        return agent

    async def explain(context: RunContextWrapper[Any], error: Exception) -> str:
        if isinstance(error, _Stopped):
            return str(error)
        if own.failure_error_function is None:
            raise error
        return str(await settled(own.failure_error_function(context, error)))

    async def refresh() -> None:
        ours.input_json_schema = form.widened(await gate.schema(sender, receiver))

    ours.on_invoke_handoff = invoke
    if gated:
        # Strict mode has no optional fields, and a contract can use keywords that it refuses.
        ours.strict_json_schema = False
        ours.failure_error_function, ours.is_enabled = explain, refreshing(own.is_enabled, refresh)
    return ours
