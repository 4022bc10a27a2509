"""The tools. Each is a route of the REST API that an agent key may use, so none can decide anything."""

from handrail.mcp.tools import actions, asking, briefings, handoffs

TOOLS = {tool.name: tool for module in (briefings, handoffs, actions, asking) for tool in module.TOOLS}
