"""What the snippets in docs/autogen.md assume."""

import asyncio
import json

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.conditions import TextMessageTermination
from autogen_agentchat.teams import Swarm
from autogen_story import Scripted
from handrail_client.adapters.autogen import connect
from snippets import refund_tool, run_async


async def converse(stage):
    def agents():
        triage = AssistantAgent("triage", Scripted("triage", stage), handoffs=["billing"])
        return triage, AssistantAgent("billing", Scripted("billing", stage), tools=[refund_tool(stage)])

    def make_team():
        return Swarm(list(agents()), termination_condition=TextMessageTermination("billing"))

    part, saved = stage.case["part"], stage.folder / "saved"
    if part == "connect":
        triage, billing = agents()
        names = {"Swarm": Swarm, "triage": triage, "billing": billing}
        await run_async(stage, names)
        return (await names["team"].run(task="I was charged twice")).messages[-1].to_text()
    names = {"json": json, "connect": connect, "make_team": make_team}
    if part == "pause":
        names["team"] = connect(make_team(), task="SUP-7", tools=["refund"], wait=False)
        await run_async(stage, names)
        saved.write_text(names["saved"])
        return names["waiting"](names["result"])
    names["saved"] = saved.read_text()
    await run_async(stage, names)
    return names["result"].messages[-1].to_text()


def play(stage):
    return asyncio.run(converse(stage))
