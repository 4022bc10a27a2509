"""The MCP server at /mcp, and its browser sign-in. Only `server` imports the SDK, and `asgi` imports that lazily."""
