"""Apps that a person has authorized through OAuth, and their tokens. The Django app label is `mcp`."""

# The ASGI scope key that marks a request made in-process by an MCP tool. An outside request cannot set it.
THROUGH_MCP = "handrail.through_mcp"
