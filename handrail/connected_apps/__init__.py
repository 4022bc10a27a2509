"""Apps that a person has signed in through the browser, and their tokens. The app's label is `mcp`."""

# Marks the scope of a request that an MCP tool makes in this process. Nothing from outside can set it.
THROUGH_MCP = "handrail.through_mcp"
