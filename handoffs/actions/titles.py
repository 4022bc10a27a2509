"""Words what an action asks for in one line, from its tool and arguments: "Refund 640 USD · order ZX-7740"."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

from handoffs.actions.arguments import Argument, Path, flatten, words_of
from handoffs.actions.identifiers import Role, is_code, is_file, role_of
from handoffs.actions.money import sums_in
from handoffs.document import Document
from handoffs.masks import MASK, without_spelling
from handoffs.text import opening, shorten

LONGEST = 240
_MOST_DETAILS = 4
_ROOM = 90  # No more details are added to a title of this length.
_ACRONYMS = frozenset({"sql", "sms", "dns", "pr", "url", "api", "http", "vm", "db", "ach", "pdf", "ip", "iban", "sku"})
_SHELLS = frozenset({"bash", "shell", "powershell", "sh", "exec", "run", "command", "terminal", "local", "execute"})
# Coding agents' hooks describe these tools better than the arguments alone can.
_DESCRIBED_BY_HOOKS = frozenset({"Edit", "MultiEdit", "Write", "NotebookEdit", "git_push"})
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add File|Update File|Delete File|Move to): (.+)$", re.MULTILINE)
_HEADINGS = frozenset({"subject", "title", "summary", "name"})
_CONTENTS = frozenset({"body", "text", "message", "content", "comment", "plan", "prompt", "html", "string"})
_EXCUSES = frozenset({"reason", "note", "memo", "description", "justification", "explanation"})
_SWITCHES = frozenset({"enabled", "enable", "disabled", "active", "on", "value", "approved", "locked", "paused"})
_RISKS = re.compile(r"\b(force|cascade|permanent|permanently|recursive|hard|dry|skip|overwrite|public|admin|all)\b")
# The order in which details are worth showing. Those from `_CONTENT` on only fill a title that has little else.
_CHANGED, _RISK, _DEAL, _RECORD, _PARTY, _HEADING, _PLACE, _OTHER, _CONTENT, _EXCUSE = range(10)


def default_title(document: Document, *, changed: Collection[Path] = ()) -> str:
    """Return an action's title. `changed` holds the paths of arguments that a reviewer edited, which are always shown.

    The agent's own sentence is the title only if the arguments have nothing to say, or if it is a hook's.
    """
    arguments = [each for each in flatten(document.arguments) if not each.is_incidental]
    sentence = "" if changed else document.allowed_next_action or document.summary
    if title := _of_coding_tool(document, arguments, sentence):
        return opening(title, LONGEST)
    action, server = _name_in_words(document.tool)
    sums = sums_in(document.tool, arguments)
    main = next((each for each in sums if not each.label), None)
    details = [(_OTHER, f"{each.label or 'amount'} {each.text}", each.parts[0]) for each in sums if each is not main]
    details += _details([each for each in arguments if not any(each in found.parts for found in sums)])
    if not main and not details:
        return action if changed else document.headline()
    parts = [f"{action} {main.text}" if main else action]
    ranked = [(_CHANGED if source.path in changed else rank, text) for rank, text, source in details]
    for rank, text in sorted(ranked, key=lambda detail: detail[0]):
        shown = len(parts) - 1
        most = {_CONTENT: 2, _EXCUSE: 1}.get(rank, _MOST_DETAILS)
        if text not in parts and (rank == _CHANGED or (shown < most and len(" · ".join(parts)) < _ROOM)):
            parts.append(text)
    return shorten(" · ".join([*parts, *([f"via {server}"] if server else [])]), LONGEST)


def _of_coding_tool(document: Document, arguments: list[Argument], sentence: str) -> str:
    """Return the title of a shell command, a patch, a plan, a file edit or a push. Any other tool gets none."""
    tool, given = document.tool, document.arguments if isinstance(document.arguments, dict) else {}
    if tool == "apply_patch":
        paths = [path.strip() for each in arguments for path in _PATCHED_FILE.findall(each.text)]
        described = paths and all(path.rpartition("/")[2] in sentence for path in paths)
        return sentence if described else f"Change {', '.join(paths)}" if paths else ""
    if tool == "ExitPlanMode" and isinstance(plan := given.get("plan"), str) and plan.strip():
        return f"Plan: {plan.strip().splitlines()[0].lstrip('# ')}"
    if tool in _DESCRIBED_BY_HOOKS:
        subject = next((given[name] for name in ("file_path", "notebook_path", "remote") if given.get(name)), None)
        if not isinstance(subject, str):
            return ""
        is_described = subject.rpartition("/")[2] in sentence
        return sentence if is_described else "" if tool == "git_push" else f"{tool} {subject}"
    command = given.get("command") or given.get("cmd")
    if isinstance(command, list) and all(isinstance(word, str) for word in command):
        command = shlex.join(command)
    if not isinstance(command, str) or not command.strip():
        return ""
    if (start := sentence.removesuffix(" …")) and " ".join(command[:2000].split()).startswith(start):
        is_cut_silently = start == sentence and len(start.split()) < len(command[:2000].split())
        if not is_cut_silently:
            return sentence
    first, *more = command.strip().splitlines()
    return first + " …" * bool(more) if _SHELLS.issuperset(words_of(tool)) and "host" not in given else ""


def _name_in_words(tool: str) -> tuple[str, str]:
    """Return `Merge pull request` and `github` for `mcp__github__merge_pull_request`."""
    server = ""
    if found := re.fullmatch(r"mcp__(.+?)__(.+)", tool):
        server, tool = shorten(found[1], 30), found[2]
    name = " ".join(word.upper() if word in _ACRONYMS else word for word in words_of(tool)) or "Run a tool"
    return name[0].upper() + name[1:], server


def _details(arguments: list[Argument]) -> Iterator[tuple[int, str, Argument]]:
    """Yield the rank and the words of each argument. A list is represented by its first value and a count."""
    columns = [tuple(step for step in each.path if isinstance(step, str)) for each in arguments]
    counts, seen = Counter(columns), set()
    top = {each.path[0]: each for each in arguments if len(each.path) == 1}
    owner = top.get("owner") if "repo" in top else None
    for column, argument in zip(columns, arguments, strict=True):
        if column in seen or argument is owner:
            continue
        seen.add(column)
        if owner and argument is top["repo"]:
            yield _PARTY, shown_value(f"{owner.text}/{argument.text}"), argument
        elif isinstance(argument.value, bool):
            is_risk = argument.value and _RISKS.search(argument.label)
            rank = _RISK if is_risk else _OTHER if argument.noun in _SWITCHES else _EXCUSE
            label = shorten(argument.label, 30)
            yield rank, label if argument.value else f"{label}: no", argument
        else:
            rank, more = _rank(argument), counts[column] - 1
            text = shown_value(argument.text, 110 if is_code(argument) else 60)
            speaks_for_itself = is_code(argument) or (text.startswith("“") and rank in (_HEADING, _CONTENT))
            label = "" if speaks_for_itself else shorten(argument.label, 30)
            yield rank, f"{label} {text}{f' and {more} more' if more else ''}".strip(), argument


def _rank(argument: Argument) -> int:
    role = role_of(argument)
    if role is not None and role >= Role.PARTY:
        return _RECORD if is_file(argument) else {Role.DEAL: _DEAL, Role.RECORD: _RECORD, Role.PARTY: _PARTY}[role]
    if role is not None or argument.noun == "version":
        return _PLACE
    if argument.noun in _HEADINGS:
        return _HEADING
    is_table_cell = argument.is_listed and isinstance(argument.path[-1], str)
    if argument.noun in _EXCUSES or is_table_cell:
        return _EXCUSE
    return _CONTENT if argument.noun in _CONTENTS or len(argument.text) > 60 else _OTHER


def shown_value(text: str, length: int = 60) -> str:
    """Put a value on one line. Several words get quotation marks, so that they cannot pose as more of the title."""
    text = text.strip()
    if len(text) <= length + 20 and MASK.fullmatch(text):
        return without_spelling(text)
    if re.search(r"[\s·“”]", text):
        return f"“{shorten(text, length).translate({0x201C: 0x22, 0x201D: 0x22})}”"
    # Paths and ids that are alike tend to differ at the end.
    return text if len(text) <= length else f"{text[: length // 3]}…{text[-(2 * length // 3) :]}"


def changed_paths(before: Any, after: Any) -> list[Path]:
    """Return the paths of the values that an edit added, changed or removed."""
    old, new = ({each.path: each.text for each in flatten(side)} for side in (before, after))
    return [path for path in new | old if old.get(path) != new.get(path)]
