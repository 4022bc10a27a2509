"""Run in an installation: bring it up to date, read all of it at the time when it was frozen, then go on using it."""

import argparse
import asyncio
import json
import os
import sys
from datetime import datetime
from urllib.parse import quote

from handrail.cli.setup import open_database
from tests.released import PASSWORD


def answers(api):
    lists = {f"/{name}": api.items(f"/{name}") for name in ("tasks", "handoffs", "reviews", "decisions", "contracts")}
    lists["/memory"] = api.items("/memory")
    lists["/events"] = api.items("/events")
    paths = ["/policy", "/phases", "/briefing"]
    paths += [f"/tasks/{quote(task['ref'])}/{part}" for task in lists["/tasks"] for part in ("timeline", "briefing")]
    paths += [f"/contracts/{each['name']}{part}" for each in lists["/contracts"] for part in ("", "/schema")]
    return lists | {path: api.get(path).json() for path in paths}


def commands(parser, name=""):
    found = {
        name: {"/".join(each.option_strings) or each.dest: {"required": each.required} for each in parser._actions}
    }
    for group in (each for each in parser._actions if isinstance(each, argparse._SubParsersAction)):
        for word, command in group.choices.items():
            found |= commands(command, f"{name} {word}".strip())
    return found


def offered(api):
    from handrail.cli import command_line
    from handrail.mcp import server

    def by_name(items):
        return {item.name: item.model_dump(mode="json", by_alias=True, exclude_none=True) for item in items}

    tools, prompts = server.tools_offered(writes=True), asyncio.run(server._list_prompts(None, None)).prompts
    return {
        "openapi": api.get("/openapi.json").json(),
        "mcp": {"tools": by_name(tools), "prompts": by_name(prompts)},
        "commands": commands(command_line()[0]),
    }


def main(given):
    os.environ["DJANGO_SETTINGS_MODULE"] = "handrail.settings"
    open_database()
    from decisions.audit.verify import verify
    from handoffs import clock
    from handoffs.models import Project
    from tests.support.clients import Api, Browser

    agent, person, browser = Api(given["key"]), Api(given["personal_key"]), Browser()
    with clock.at(datetime.fromisoformat(given["at"])):
        found = {"answers": answers(agent), "offered": offered(agent)}
        browser.cookies.update(browser.post("/accounts/login/", login="admin", password=PASSWORD).cookies)
        for thing in (*found["answers"]["/tasks"][:12], *agent.cards()):
            browser.read(thing["url"])
        transfer = agent.items("/handoffs", task="SUP-14", status="pending")[0]
        assert person.approve(transfer)["status"] == "approved"
        assert agent.task("SUP-14")["owner"] == transfer["to"]
    verify(Project.objects.get().pk)
    print(json.dumps(found))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
