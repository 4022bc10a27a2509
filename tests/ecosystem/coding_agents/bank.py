"""An MCP server that declines large refunds. It speaks the protocol by hand, because the SDK takes seconds to load."""

import json
import sys

REFUND = {"name": "refund", "inputSchema": {"type": "object", "properties": {"amount": {"type": "integer"}}}}


def result_of(method, params):
    if method == "initialize":
        about = {"name": "bank", "version": "1"}
        return {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": about}
    if method == "tools/list":
        return {"tools": [REFUND]}
    if method == "tools/call":
        declined = params["arguments"]["amount"] > 100
        return {"content": [{"type": "text", "text": "Declined" if declined else "Refunded"}], "isError": declined}
    return None


for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = result_of(request["method"], request.get("params"))
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "Method not found"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
