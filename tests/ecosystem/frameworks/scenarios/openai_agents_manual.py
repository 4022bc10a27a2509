"""What the snippets in docs/openai-agents.md assume."""

import asyncio

from agents import Agent, Runner, function_tool
from handrail_client.adapters.openai_agents import connect
from openai_agents_story import model
from snippets import refund_tool, run_async


def play(stage):
    part, saved = stage.case["part"], stage.folder / "saved"
    billing = Agent("billing", model=model(stage, "billing"), tools=[function_tool(refund_tool(stage))])
    triage = Agent("triage", model=model(stage, "triage"), handoffs=[billing])
    names = {"Runner": Runner, "triage": triage, "message": "I was charged twice"}
    if part != "connect":
        names["handrail"] = connect(triage, routes=["triage->billing"], tools=["refund"], wait=False)
    if part == "resume":
        names["saved"] = saved.read_text()
    asyncio.run(run_async(stage, names))
    result = names["result"]
    if part == "pause":
        saved.write_text(names["saved"])
    if result.interruptions:
        return [names["turn"].waiting[call.call_id].id for call in result.interruptions]
    return result.final_output
