"""The conversation before a call, read from the coding agent's own transcript. Neither agent documents its format."""

import json
import re
import shlex
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from handrail_client.context import entry, of_subagent, text_in
from handrail_client.records import Json

LAST_BYTES = 16_000_000
WRITTEN_WITHIN = 1
# Claude Code files its own notices, such as the end of a background task, as messages from the user.
_NOTICE = re.compile(r"\s*<(task-notification|system-reminder|local-command-\w+|bash-std\w+)>")


def of_claude_code(event: Json) -> list[Json]:
    if not event.get("transcript_path"):
        return []
    session = Path(event["transcript_path"])
    own = session.with_suffix("") / "subagents" / f"agent-{event['agent_id']}.jsonl" if "agent_id" in event else session
    # The transcript is written a moment late, and the latest turns matter most.
    call_id, deadline = json.dumps(event.get("tool_use_id", "")).encode(), time.monotonic() + WRITTEN_WITHIN
    while call_id not in (tail := _tail(own)) and time.monotonic() < deadline:
        time.sleep(0.05)
    if own == session:
        return list(_claude_turns(tail))
    return [dict(turn) for turn in of_subagent(_claude_turns(_tail(session)), _claude_turns(tail))]


def of_codex(event: Json) -> Iterator[Json]:
    for row in _rows(_tail(Path(event["transcript_path"])) if event.get("transcript_path") else b""):
        item = row["payload"]["item"] if row.get("payload", {}).get("type") == "item_completed" else {}
        if role := {"UserMessage": "user", "AgentMessage": "assistant"}.get(item.get("type", "")):
            yield entry(role, "\n".join(part["text"] for part in item["content"] if "text" in part))
        elif item.get("type") == "CommandExecution":
            words = item["command"]
            yield entry("tool", item.get("aggregated_output"), words[2] if len(words) == 3 else shlex.join(words))
        elif item.get("type") == "McpToolCall":
            yield entry("tool", text_in((item.get("result") or {}).get("content")), item.get("tool"))


def _claude_turns(transcript: bytes) -> Iterator[Json]:
    calls: dict[str, str] = {}
    for row in _rows(transcript):
        if row.get("type") not in ("user", "assistant") or row.get("isMeta"):
            continue
        role, content = "assistant" if row.get("isCompactSummary") else row["type"], row["message"]["content"]
        blocks: list[Json] = [{"type": "text", "text": content}] if isinstance(content, str) else content
        for block in blocks:
            if block["type"] == "text" and not _NOTICE.match(block["text"]):
                yield entry(role, block["text"])
            elif block["type"] == "tool_use":
                calls[block["id"]] = _name_of(block["name"], block["input"])
            elif block["type"] == "tool_result":
                yield entry("tool", text_in(block.get("content")), calls.get(block["tool_use_id"]))


def _name_of(tool: str, given: Json) -> str:
    """A result means little under the name `Bash` or `Read` alone."""
    if tool == "Bash":
        return str(given.get("command", tool))
    return f"{tool} {Path(str(given.get('file_path', ''))).name}".strip()


def _tail(file: Path) -> bytes:
    with suppress(FileNotFoundError), file.open("rb") as stream:
        stream.seek(max(file.stat().st_size - LAST_BYTES, 0))
        return stream.read()
    return b""


def _rows(transcript: bytes) -> Iterator[Json]:
    for line in transcript.splitlines():
        # The first line may be cut off, and the last half written.
        with suppress(ValueError):
            if isinstance(row := json.loads(line), dict):
                yield row
