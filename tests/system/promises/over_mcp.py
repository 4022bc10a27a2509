"""Calling the real MCP tools on this thread, so that they see the state machine's open transaction."""

from asgiref.sync import async_to_sync
from asgiref.wsgi import WsgiToAsgi

from handrail.mcp.rest import Rest
from handrail.mcp.tools import TOOLS
from handrail.web.garbage import Handler

_api = WsgiToAsgi(Handler())


def call_tool(key, name, **arguments):
    """The tool's answer. A refusal is raised."""
    headers = [(b"host", b"localhost"), (b"authorization", f"Bearer {key}".encode())]
    rest = Rest(_api, {"type": "http", "http_version": "1.1", "headers": headers}, agent="", writes=True)
    return async_to_sync(TOOLS[name].call)(rest, arguments)
