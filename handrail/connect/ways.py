"""The ways to connect, each with a snippet in templates/connect/snippets."""

from dataclasses import dataclass

from django.template.loader import render_to_string


@dataclass(frozen=True)
class Way:
    name: str
    title: str
    gives: str
    setup: str  # shell commands; empty if nothing needs installing
    snippet: str


def _pip(extra: str = "") -> str:
    return f'pip install "./clients/python{f"[{extra}]" if extra else ""}"'


_NPM = "(cd clients/typescript && npm ci && npm pack)  # then `npm install` that file in your project"
_GUARDS = "Guard any function: it runs once, when a person has approved it."
_HOLDS = "Holds handoffs and tools for review, and briefs the receiver."
_WAYS = {
    "curl": ("REST", "One request puts a card in the inbox.", ""),
    "traces": ("OpenTelemetry traces", "Timelines and loop flags with no code. Nothing is held.", ""),
    "mcp": ("MCP", "For Claude, ChatGPT, Cursor and Codex. Leave out the header to sign in through the browser.", ""),
    "python": ("Python", _GUARDS, _pip()),
    "typescript": ("TypeScript", _GUARDS, _NPM),
    "coding-agents": ("Shell, git and coding agents", "Save notes, print the briefing, and hold commands.", _pip()),
    "openai-agents": ("OpenAI Agents", _HOLDS, _pip("openai-agents")),
    "langgraph": ("LangGraph", _HOLDS, _pip("langgraph")),
    "adk": ("Google ADK", _HOLDS, _pip("adk")),
    "autogen": ("AutoGen", _HOLDS, _pip("autogen")),
    "ai-sdk": ("Vercel AI SDK", _HOLDS, _NPM),
    "mastra": ("Mastra", _HOLDS, _NPM),
}


def ways(*, url: str, key: str) -> list[Way]:
    exports = f"export HANDRAIL_URL={url}\nexport HANDRAIL_KEY={key}"
    return [
        Way(
            name,
            title,
            gives,
            setup=f"# In a checkout of Handrail:\n{install}\n{exports}" if install else "",
            snippet=render_to_string(f"connect/snippets/{name}.txt", {"url": url, "key": key}).strip(),
        )
        for name, (title, gives, install) in _WAYS.items()
    ]
