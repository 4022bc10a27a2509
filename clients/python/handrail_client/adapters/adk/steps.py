"""The three things that a tool call can be. Each has a part before ADK runs the tool, and a part after."""

import json
from dataclasses import dataclass, field
from typing import Any

from google.adk.agents import BaseAgent, LlmAgent
from google.adk.events import EventActions
from google.adk.tools.agent_tool import AgentTool
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.tool_context import ToolContext

from handrail_client.acting import Harmless
from handrail_client.adapters.adk import calls, pausing, prompts
from handrail_client.adapters.adk.arguments import approved_input, parser
from handrail_client.adapters.core import AsyncGate, Call, Ruling
from handrail_client.adapters.rulings import edit_notice
from handrail_client.adapters.tool_forms import ToolForm
from handrail_client.errors import DidNotHappen
from handrail_client.records import Json
from handrail_client.values import as_json_or_text


@dataclass
class Step:
    """`before` and `after` give what the model reads in place of the tool's result, or None to go on."""

    gate: AsyncGate
    call: Call
    tool: BaseTool
    context: ToolContext
    harmless: Harmless
    ruling: Ruling = field(default=Ruling("refused"))
    # The agent to which this call may transfer, and what the model is told beside the tool's result.
    receiver: str = ""
    notes: list[str] = field(default_factory=list)

    async def before(self, arguments: Json) -> Json | None:
        raise NotImplementedError

    async def after(self, result: Any, error: BaseException | None = None) -> Json | None:
        return None

    async def hold_transfer(self) -> None:
        """A tool's own code can set a transfer. The tool has run by then, so this cannot pause."""
        actions, sender = self.context.actions, self.context.agent_name
        if not (receiver := actions.transfer_to_agent) or receiver in (sender, self.receiver):
            return
        fields = made_by_code(sender, actions, [self.tool.name])
        ruling = await self.gate.hand_off(self.call, sender, receiver, fields, wait=True)
        if ruling.go:
            self.receiver = receiver
        else:
            actions.transfer_to_agent = actions.skip_summarization = None
            self.notes.append(f"On the transfer to {receiver}: {ruling.text}")

    @property
    def wait(self) -> bool:
        # ADK can pause a call once, and cannot resume what an `AgentTool` runs.
        return self.gate.wait or self.context.tool_confirmation is not None or calls.nested(self.context.session)

    def heed(self, ruling: Ruling) -> Json | None:
        self.ruling = ruling
        if ruling.pending:
            return pausing.pause(self.context, ruling)
        return None if ruling.go else {"error": ruling.text}


class Transfer(Step):
    async def before(self, arguments: Json) -> Json | None:
        fields, sender = dict(arguments), self.context.agent_name
        receiver = str(fields.pop("agent_name", ""))
        fields.setdefault("reason", fields.pop("transfer_reason", None))
        agent = self.context.get_invocation_context().agent
        if isinstance(agent, BaseAgent) and not agent.root_agent.find_agent(receiver):
            return {"error": f"There is no agent named {receiver!r}. Give one of those offered as `agent_name`."}
        ruling = await self.gate.hand_off(self.call, sender, receiver, fields, wait=self.wait)
        if ruling.go and not self.wait:
            # ADK would transfer at once, and never come back to a call of the same reply that has paused.
            ruling = await self._pending_beside_it() or ruling
        self.receiver = receiver if ruling.go else ""
        return self.heed(ruling)

    async def _pending_beside_it(self) -> Ruling | None:
        session, agent = self.context.session, self.context.get_invocation_context().agent
        reply = calls.reply_with(session, self.context.function_call_id)
        others = [made for made in reply.get_function_calls() if made.name != self.tool.name] if reply else []
        if not (others and isinstance(agent, LlmAgent)):
            return None
        tools = {tool.name: tool for tool in await agent.canonical_tools(self.context)}
        for made in others:
            if not (tool := tools.get(made.name or "")):
                continue
            kind = Delegation if isinstance(tool, AgentTool) else Action
            step = kind(self.gate, calls.call_in(session, self.call.task, made.id), tool, self.context, self.harmless)
            if step.is_gated and (ruling := await step.ask(made.args or {}, wait=False)).pending:
                return ruling
        return None


class Delegation(Step):
    tool: AgentTool

    @property
    def is_gated(self) -> bool:
        return self.gate.gates_route(self.context.agent_name, self.tool.agent.name)

    async def ask(self, arguments: Json, wait: bool) -> Ruling:
        form = ToolForm(prompts.parameters_of(self.tool._get_declaration()), "delegation")
        if self.is_gated and (misfit := form.misfit(self.tool.name, arguments)):
            return misfit
        route = (self.context.agent_name, self.tool.agent.name)
        return await self.gate.hand_off(self.call, *route, asked(arguments), "delegation", wait)

    async def before(self, arguments: Json) -> Json | None:
        own = prompts.parameters_of(self.tool._get_declaration())["properties"]
        ruling = await self.ask(arguments, self.wait)
        if ruling.go and ruling.handoff:
            for name in arguments.keys() - own.keys():
                del arguments[name]
            if "request" in own and ruling.handoff.edited:
                arguments["request"] = ruling.handoff.allowed_next_action
            if notice := edit_notice(ruling):
                self.notes.append(notice)
        calls.pass_down(self.context, self.call, self.gate.context)
        return self.heed(ruling)

    async def after(self, result: Any, error: BaseException | None = None) -> Json | None:
        report = f"It stopped with {type(error).__name__}: {error}" if error else text_of(result)
        fields = {"summary": report, "previous": self.ruling.handoff and self.ruling.handoff.id}
        # Pausing now would run the agent again.
        ruling = await self.gate.hand_off(
            self.call, self.tool.agent.name, self.context.agent_name, fields, "return", wait=not error
        )
        if ruling.go:
            return None
        self.context.actions.skip_summarization = False
        return {"error": f"The report from {self.tool.agent.name} was withheld. {ruling.text}"}


class Action(Step):
    @property
    def is_gated(self) -> bool:
        return self.gate.gates_tool(self.tool.name)

    async def ask(self, arguments: Json, wait: bool) -> Ruling:
        sender = self.context.agent_name
        return await self.gate.ask_tool(self.call, sender, self.tool.name, arguments, wait, parser(self.tool))

    async def before(self, arguments: Json) -> Json | None:
        parse = parser(self.tool) if self.is_gated else None
        ruling = await self.gate.start_tool(
            self.call, self.context.agent_name, self.tool.name, dict(arguments), self.wait, parse
        )
        if ruling.status == "done":
            self.notes.append(ruling.text)
            return ruling.result if isinstance(ruling.result, dict) and ruling.result else {"result": ruling.result}
        if ruling.status == "granted":
            if (approved := approved_input(self.tool, ruling)) is None:
                text = f"The tool was not run, because {self.tool.name} would change the approved arguments."
                await self.gate.report_tool(ruling, error=DidNotHappen(text))
                return {"error": text}
            arguments.clear()
            arguments.update(approved)
            if ruling.handoff and ruling.handoff.edited:
                self.notes.append(ruling.text)
        return self.heed(ruling)

    async def after(self, result: Any, error: BaseException | None = None) -> Json | None:
        actions, said = self.context.actions, str(result.get("error")) if isinstance(result, dict) else ""
        # ADK reports arguments that do not fit as a result, without calling the function.
        if said.startswith(f"Invoking `{self.tool.name}()` failed"):
            error = DidNotHappen(said)
        elif actions.requested_tool_confirmations or actions.requested_auth_configs:
            error = error or DidNotHappen("The tool stopped to ask for a confirmation or a credential.")
        await self.gate.report_tool(self.ruling, result, error, self.harmless)
        return None


def asked(arguments: Json) -> Json:
    """The fields of a delegation, from the arguments of an agent that is called as a tool."""
    fields = dict(arguments)
    request = fields.pop("request", None)
    return fields | {"allowed_next_action": request or fields.get("allowed_next_action") or text_of(arguments)}


def made_by_code(sender: str, actions: EventActions, tools: list[str]) -> Json:
    """The fields of a transfer that no model filled in."""
    completed = [f"Called {tool}" for tool in tools]
    return {
        "allowed_next_action": f"Take over from {sender}",
        "reason": actions.transfer_reason,
        "completed": completed,
    }


def text_of(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(as_json_or_text(value), ensure_ascii=False)
    return text if text.strip() else "It reported nothing."
