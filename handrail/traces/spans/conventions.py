"""Reading one span by the GenAI, OpenInference and AI SDK conventions."""

import re

from handoffs.text import fold
from handrail.traces.spans import langgraph, signs
from handrail.traces.spans.facts import AGENT, HANDOFF_CALL, MESSAGE, NAMES_AGENT, TOOL, TRANSFER, Facts
from handrail.traces.spans.names import name, parsed_object, ref
from handrail.traces.wire.requests import SentSpan

# Where the AI SDK and Mastra put the metadata that a developer gives them.
_METADATA = ("", "ai.telemetry.metadata.", "ai.settings.context.", "mastra.metadata.")
_CONVERSATIONS = (
    "gen_ai.conversation.id",
    "session.id",
    *(prefix + key for prefix in _METADATA[1:] for key in ("threadId", "conversationId", "sessionId")),
)
_AI_SDK_CALLS = ("ai.generateText", "ai.streamText", "ai.generateObject", "ai.streamObject")
_GENERIC = ("gen-ai", "openinference")
_HANDOFF_OPERATIONS = ("handoff", "agent_handoff")


def read(span: SentSpan) -> Facts:
    metadata = parsed_object(span.attributes.get("metadata"))
    facts = Facts(framework=_framework(span, metadata))
    if facts.framework == "langgraph":
        langgraph.read(span, metadata, facts)
    elif "ai.operationId" in span.attributes and "gen_ai.operation.name" not in span.attributes:
        _legacy_ai_sdk(span, facts)
    elif span.attributes.get("gen_ai.operation.name"):
        _gen_ai(span, facts)
    elif facts.framework == "agent-framework":
        _agent_framework_workflow(span, facts)
    elif facts.framework:
        _open_inference(span, facts)
    if facts.role and _failed(span):
        _read_failure(span, facts)
    facts.scope = name(span.scope) if facts.role else ""
    facts.remote_parent = span.remote_parent

    def said(*keys: str) -> list[object]:
        return [place[key] for place in (span.attributes, metadata, span.resource) for key in keys if key in place]

    facts.task_ref = ref(*said(*(f"{prefix}handrail.task_ref" for prefix in _METADATA)))
    facts.turn_id = name(*said(*(f"{prefix}handrail.turn_id" for prefix in _METADATA)))
    facts.conversation = ref(*said(*_CONVERSATIONS), metadata.get("thread_id"))
    return facts


def _failed(span: SentSpan) -> bool:
    return span.failed or "error.type" in span.attributes


def _read_failure(span: SentSpan, facts: Facts) -> None:
    """Mark the facts as failed, except where the framework reports a successful transfer as an error."""
    if facts.framework == "langchain" and facts.role == AGENT and span.status_message.startswith("Command("):
        # LangGraph moves from one agent to another by raising the command as an exception.
        facts.receivers, facts.at_end = langgraph.command_targets(span.status_message), True
    elif facts.framework == "openai-agents" and facts.role == TRANSFER:
        # The SDK names the receiver only after it has accepted the handoff, so the next agent's span decides.
        facts.role, facts.sign, facts.intended, facts.receivers = TOOL, NAMES_AGENT, facts.receivers[0], []
    elif not (facts.sign and "Multiple handoffs requested" in span.status_message):
        facts.failed, facts.sign, facts.intended = True, "", ""
        if facts.role == TRANSFER:
            facts.role, facts.receivers = TOOL, []


def _framework(span: SentSpan, metadata: dict[str, object]) -> str:
    attributes, scope = span.attributes, span.scope.lower()
    if "langchain" in scope and "gen_ai.operation.name" in attributes and "openinference.span.kind" not in attributes:
        return "langchain"
    if "langgraph_node" in metadata or "lc_agent_name" in metadata or scope.endswith(".langchain"):
        return "langgraph"
    if scope == "agent_framework":
        return "agent-framework"
    if "mastra.span.type" in attributes or "mastra" in scope:
        return "mastra"
    if scope.startswith("autogen") or "autogen" in (attributes.get(f"gen_ai.{k}") for k in ("system", "provider.name")):
        return "autogen"
    if scope == "gcp.vertex.agent" or "google_adk" in scope or "gcp.vertex.agent.event_id" in attributes:
        return "adk"
    if "openai_agents" in scope:
        return "openai-agents"
    if scope in ("ai", "gen_ai") or "ai.operationId" in attributes:
        return "ai-sdk"
    if "gen_ai.operation.name" in attributes:
        return "gen-ai"
    return "openinference" if "openinference.span.kind" in attributes else ""


def _legacy_ai_sdk(span: SentSpan, facts: Facts) -> None:
    operation = span.attributes["ai.operationId"]
    if operation in (*_AI_SDK_CALLS, "ai.toolCall"):
        facts.role = TOOL if operation == "ai.toolCall" else AGENT
        facts.agent = name(span.attributes.get("ai.telemetry.functionId"))
        facts.call_id = name(span.attributes.get("ai.toolCall.id"))
        signs.read_tool(name(span.attributes.get("ai.toolCall.name")), span.attributes.get("ai.toolCall.args"), facts)


def _gen_ai(span: SentSpan, facts: Facts) -> None:
    get = span.attributes.get
    operation = span.attributes["gen_ai.operation.name"]
    subject = span.name.removeprefix(operation) if span.name.startswith(operation) else ""
    if operation == "invoke_agent":
        # The AI SDK names this span after the model.
        titled = "" if subject.strip() == get("gen_ai.request.model") else subject
        facts.role = AGENT
        facts.agent = name(get("gen_ai.agent.name"), get("ai.telemetry.functionId"), titled, get("gen_ai.agent.id"))
        if facts.framework == "autogen":
            facts.team = ref(get("gen_ai.agent.id", "").partition("/")[2])
        elif facts.framework == "langchain" and facts.agent == "LangGraph":
            facts.agent = ""  # the default name of a whole graph
    elif operation in _HANDOFF_OPERATIONS or "gen_ai.handoff.to_agent" in span.attributes:
        facts.agent = name(get("gen_ai.handoff.from_agent"))
        if receiver := name(get("gen_ai.handoff.to_agent")):
            facts.role, facts.receivers = TRANSFER, [receiver]
        else:
            facts.role, facts.sign = TOOL, HANDOFF_CALL
    elif operation == "create_agent":
        facts.agent = name(get("gen_ai.agent.name"))
    elif operation == "execute_tool":
        facts.role, facts.call_id = TOOL, name(get("gen_ai.tool.call.id"))
        # With OpenAI Agents, the agent name on a tool's span is a placeholder shared by the whole process.
        if facts.framework != "openai-agents":
            facts.agent = name(get("gen_ai.agent.name"), get("traceloop.association.properties.lc_agent_name"))
        _tool(span, name(get("gen_ai.tool.name"), subject), facts)


def _agent_framework_workflow(span: SentSpan, facts: Facts) -> None:
    """Read an Agent Framework workflow span.

    Handoff tools have no spans there, but a message between executors does.
    """
    get = span.attributes.get
    if get("executor.type") == "HandoffAgentExecutor":
        facts.agent, facts.in_handoff_workflow = name(get("executor.id")), True
    elif receiver := name(get("message.destination_executor_id")):
        facts.role, facts.sign, facts.intended = TOOL, MESSAGE, receiver


def _open_inference(span: SentSpan, facts: Facts) -> None:
    get = span.attributes.get
    kind = get("openinference.span.kind", "").upper()
    # A run's root span also has the kind AGENT, but names no agent.
    if kind == "AGENT" and (agent := name(get("agent.name"), get("graph.node.id"), get("gen_ai.agent.name"))):
        facts.role, facts.agent = AGENT, agent
        facts.handed_to = facts.framework == "openai-agents" and bool(get("graph.node.parent_id"))
    elif kind == "TOOL" and span.name.startswith("handoff to ") and "tool.name" not in span.attributes:
        if receiver := name(span.name.removeprefix("handoff to "), get("output.value")):
            facts.role, facts.agent, facts.receivers = TRANSFER, name(get("input.value")), [receiver]
    elif kind == "TOOL":
        facts.role, facts.call_id = TOOL, name(get("tool.id"), get("tool_call.id"))
        _tool(span, name(get("tool.name"), span.name), facts)


def _tool(span: SentSpan, tool: str, facts: Facts) -> None:
    get = span.attributes.get
    description = get("gen_ai.tool.description", "")
    if tool == "transfer_to_agent" and facts.framework in ("adk", *_GENERIC):
        _adk_transfer(span, facts)
    elif facts.framework == "adk" and get("gen_ai.tool.type") == "AgentTool":
        facts.wraps = tool
    # In other frameworks a transfer has its own span, and `transfer_to_savings` is an ordinary tool.
    elif facts.framework in ("autogen", *_GENERIC) and tool.startswith("transfer_to_"):
        if receiver := name(tool.removeprefix("transfer_to_")):
            described = name(*re.findall(r"^Handoff to (.+)\.$", description))
            is_same = fold(described) == fold(receiver)
            facts.role, facts.receivers = TRANSFER, [described if is_same else receiver]
            facts.lower_cased = not is_same
    elif facts.framework == "autogen" and (described := name(*re.findall(r"^Handoff to (\w+)\.$", description))):
        facts.role, facts.receivers = TRANSFER, [described]
    # OpenInference records a handoff that OpenAI Agents did not carry out as a tool span with no tool name. Skip those.
    elif facts.framework != "openai-agents" or get("tool.name") or get("gen_ai.tool.name"):
        signs.read_tool(tool, get("gen_ai.tool.call.arguments") or get("input.value"), facts)


def _adk_transfer(span: SentSpan, facts: Facts) -> None:
    get = span.attributes.get
    arguments = get("gen_ai.tool.call.arguments") or get("gcp.vertex.agent.tool_call_args") or get("input.value")
    result = parsed_object(get("gen_ai.tool.call.result") or get("gcp.vertex.agent.tool_response"))
    facts.role = TRANSFER
    # The tool itself returns nothing. Any result came from a callback, and then only the next agent's span shows the
    # receiver.
    if all(value in (None, "<not specified>") for value in result.values()):
        facts.receivers = list(filter(None, [name(parsed_object(arguments).get("agent_name"))]))
