"""A language model on loopback that makes the tool calls it is given, in the two agents' wire formats."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Script:
    """Each reply is a list of `(tool, input)`, or a function that gives one. After the last, the model says "Done"."""

    def __init__(self, replies):
        self.replies, self.requests, self.calls_made = list(replies), [], 0
        self._results = {}

    @property
    def results(self):
        """What the model was told about each of its calls, in the order in which it made them."""
        return [self._results.get(f"call_{number}") for number in range(self.calls_made)]

    def next_calls(self, request):
        # A request without tools is the agent's own business, such as finding a title for the session.
        if not (request.get("tools") or any("tools" in item for item in request.get("input", []))):
            return []
        self.requests.append(request)
        self._results |= _results_in(request)
        reply = self.replies.pop(0) if self.replies else []
        calls = reply(self) if callable(reply) else reply
        first, self.calls_made = self.calls_made, self.calls_made + len(calls)
        return [(f"call_{number}", *call) for number, call in enumerate(calls, first)]


def _results_in(request):
    found = {}
    for message in request.get("messages", []):
        for block in message["content"] if isinstance(message["content"], list) else []:
            if block["type"] == "tool_result":
                found[block["tool_use_id"]] = str(block["content"])
    for item in request.get("input", []):
        if item.get("type", "").endswith("call_output"):
            found[item["call_id"]] = str(item["output"])
    return found


def _messages_events(calls):
    """Anthropic's Messages API."""
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{calls[0][0] if calls else 'end'}", "type": "message", "role": "assistant", "content": []}
    yield {"type": "message_start", "message": {**message, "model": "scripted", "usage": usage}}
    blocks = [
        (
            {"type": "tool_use", "id": id, "name": tool, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(given)},
        )
        for id, tool, given in calls
    ] or [({"type": "text", "text": ""}, {"type": "text_delta", "text": "Done"})]
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if calls else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}


def _responses_events(calls):
    """OpenAI's Responses API. A tool whose input is plain text is a custom tool, and `a.b` is in the namespace `a`."""
    yield {"type": "response.created", "response": {"id": "response"}}
    for id, tool, given in calls:
        namespace, _, name = tool.rpartition(".")
        item = {"call_id": id, "name": name, **({"namespace": namespace} if namespace else {})}
        if isinstance(given, str):
            item |= {"type": "custom_tool_call", "input": given}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(given)}
        yield {"type": "response.output_item.done", "item": item}
    if not calls:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done"}]}
        yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": "response"}}


@contextmanager
def scripted_model(replies):
    script, formats = Script(replies), {"/v1/messages": _messages_events, "/v1/responses": _responses_events}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            if not (events_for := formats.get(self.path.partition("?")[0])):
                self.send_error(404)
                return
            events = events_for(script.next_calls(json.loads(body)))
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            self.wfile.write(
                "".join(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events).encode()
            )

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        script.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield script
        finally:
            server.shutdown()
