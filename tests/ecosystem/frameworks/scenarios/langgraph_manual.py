"""What the snippets in docs/langgraph.md assume. The agents there share one model, whose script is `model`."""

from handrail_client.adapters.langgraph import HandrailMiddleware
from langchain.agents import create_agent
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph_story import Scripted
from langgraph_swarm import create_handoff_tool, create_swarm
from snippets import refund_tool, run


def play(stage):
    part, message, config = stage.case["part"], "I was charged twice", {"configurable": {"thread_id": "chat-1"}}
    model, refund = Scripted(messages=iter(()), stage=stage, name="model"), refund_tool(stage)
    if part == "connect":
        to_billing = create_handoff_tool(agent_name="billing")
        names = {"create_agent": create_agent, "model": model, "to_billing": to_billing, "refund": refund}
        run(stage, names)
        graph = create_swarm([names["triage"], names["billing"]], default_active_agent="triage").compile()
        return graph.invoke({"messages": message}, config)["messages"][-1].text
    with SqliteSaver.from_conn_string(str(stage.folder / "checkpoints")) as saver:
        handrail = HandrailMiddleware(tools=["refund"], wait=False)
        graph = create_agent(model, [refund], name="billing", middleware=[handrail], checkpointer=saver)
        names = {"graph": graph, "message": message, "config": config}
        run(stage, names)
    result = names["result"]
    return result["__interrupt__"][0].value if "__interrupt__" in result else result["messages"][-1].text
