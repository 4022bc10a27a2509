"""Counts large responses against `limits.RESPONSES` for as long as their clients take to read them."""

from starlette.types import Message, Receive, Scope, Send

from handrail.server import lanes, limits
from handrail.server.refusing import refuse_as_busy

PIECE = 64 * 1024
_unsent = limits.Budget(limits.RESPONSES, each=limits.RESPONSES // 2)


async def send_large(start: Message, content: bytes, scope: Scope, receive: Receive, send: Send) -> None:
    with _unsent.share(lanes.owner_of(scope)) as share:
        # A write has happened by now, so its answer is sent even if there is no room.
        if share.reserve(len(content), must=scope["method"] != "GET"):
            await send(start)
            await send_pieces(content, send)
            await send({"type": "http.response.body", "body": b""})
            return
    await refuse_as_busy(scope, receive, send, limits.NO_ROOM)


def counting(scope: Scope, send: Send) -> Send:
    """Wrap the `send` of an application that sends each body whole, so that a large one is counted."""

    async def counted(message: Message) -> None:
        if len(content := message.get("body", b"")) > limits.SMALL_RESPONSE:
            with _unsent.share(lanes.owner_of(scope)) as share:
                share.reserve(len(content), must=True)
                await send_pieces(content, send)
            message = {**message, "body": b""}
        await send(message)

    return counted


async def send_pieces(content: bytes, send: Send) -> None:
    """`send` waits until the previous piece has left, so the connection never buffers more than one."""
    for at in range(0, len(content), PIECE):
        await send({"type": "http.response.body", "body": content[at : at + PIECE], "more_body": True})
