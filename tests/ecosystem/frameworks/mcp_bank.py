"""An MCP server with one tool. It serves streamable HTTP on the listening socket whose descriptor it is given."""

import socket
import sys

import uvicorn
from mcp.server import MCPServer
from mcp.types import CallToolResult, TextContent

server = MCPServer("bank")


@server.tool()
def refund(order: str, amount: int) -> CallToolResult:
    """Refund an order."""
    declined = order == "declined"
    text = "The card was declined" if declined else f"The bank refunded {amount} on {order}"
    return CallToolResult(content=[TextContent(type="text", text=text)], is_error=declined)


if __name__ == "__main__":
    app = server.streamable_http_app(stateless_http=True, json_response=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([socket.socket(fileno=int(sys.argv[1]))])
