"""The MCP tools. Each calls REST routes that an agent key may use, so no tool can give a verdict."""

from handrail.mcp.tools import actions, artifacts, asking, briefings, handoffs

TOOLS = {tool.name: tool for module in (briefings, handoffs, actions, asking, artifacts) for tool in module.TOOLS}
