"""What the snippets in docs/adk.md assume."""

import asyncio

from adk_story import Scripted
from google.adk import Agent, Runner
from google.adk.apps import App
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.genai.types import UserContent
from handrail_client.adapters.adk import HandrailPlugin
from snippets import refund_tool, run_async


async def converse(stage):
    def agent(name, **options):
        return Agent(
            name=name,
            model=Scripted(model=name, step=stage.step, call_id=stage.call_id),
            instruction=f"Be {name}.",
            **options,
        )

    part, user, chat = stage.case["part"], "customer", "chat-1"
    triage = agent("triage", sub_agents=[agent("billing", tools=[refund_tool(stage)])])
    sessions = SqliteSessionService(str(stage.folder / "sessions.db"))
    names = {"App": App, "triage": triage, "sessions": sessions, "user": user, "chat": chat}
    if part == "connect":
        await run_async(stage, names)
    else:
        names["plugin"] = HandrailPlugin(tools=["refund"], wait=False)
        names["app"] = App(name="support", root_agent=triage, plugins=[names["plugin"]])
    runner = names["runner"] = Runner(app=names["app"], session_service=sessions)
    if part != "resume":
        await sessions.create_session(app_name="support", user_id=user, session_id=chat)
        async for _ in runner.run_async(user_id=user, session_id=chat, new_message=UserContent("I was charged twice")):
            pass
    if part != "connect":
        await run_async(stage, names)
    session = await sessions.get_session(app_name="support", user_id=user, session_id=chat)
    await runner.close()
    return session.events[-1].content.parts[0].text


def play(stage):
    return asyncio.run(converse(stage))
