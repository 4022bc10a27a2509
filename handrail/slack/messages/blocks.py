"""Builders for Slack's Block Kit. None makes `mrkdwn`, so no text can become a mention, a link or formatting."""

from typing import Any

from handoffs.text import revealed, shorten

Block = dict[str, Any]
LONGEST_TEXT = 3000
LONGEST_OPTION = 75


def plain(text: str, length: int = LONGEST_TEXT) -> Block:
    return {"type": "plain_text", "text": cut(revealed(text), length) or " ", "emoji": False}


def cut(text: str, length: int) -> str:
    """Shorten the text but keep its lines. Slack may count a character outside Unicode's first plane as two."""
    units = text.encode("utf-16-le", errors="replace")
    return text if len(units) <= 2 * length else units[: 2 * length - 2].decode("utf-16-le", errors="ignore") + "…"


def note(text: str) -> Block:
    """Small grey text, on one line."""
    return {"type": "context", "elements": [plain(shorten(text, 1000))]}


def rich(*parts: Block) -> Block:
    return {"type": "rich_text", "elements": list(parts)}


def paragraph(text: str = "", *, label: str = "") -> Block:
    """Only the label is bold, so the text cannot pass for one."""
    bold = [_run(label + (" " if text else ""), bold=True)] if label else []
    return {"type": "rich_text_section", "elements": bold + ([_run(text)] if text or not label else [])}


def labelled(label: str, text: str) -> list[Block]:
    """A text of several lines is set off as a quotation, so that it is clear where it ends."""
    if "\n" not in text and "\r" not in text:
        return [paragraph(text, label=label)]
    return [paragraph(label=label), {"type": "rich_text_quote", "elements": [_run(text)]}]


def code(text: str) -> Block:
    return {"type": "rich_text_preformatted", "elements": [_run(text)]}


def _run(text: str, *, bold: bool = False) -> Block:
    return {"type": "text", "text": revealed(text) or " ", **({"style": {"bold": True}} if bold else {})}


def button(label: str, action_id: str, **more: str) -> Block:
    return {"type": "button", "text": plain(label, LONGEST_OPTION), "action_id": action_id, **more}


def buttons(*elements: Block) -> Block:
    return {"type": "actions", "elements": list(elements)}


def text_input(name: str, label: str, *, hint: str = "", optional: bool = False, multiline: bool = True) -> Block:
    element = {"type": "plain_text_input", "action_id": name, "multiline": multiline, "max_length": LONGEST_TEXT}
    block = {"type": "input", "block_id": name, "label": plain(label), "optional": optional, "element": element}
    return block | ({"hint": plain(hint)} if hint else {})


def choice_input(name: str, label: str, options: list[str]) -> Block:
    """The value of an option is its index, since its text can be longer than Slack allows."""
    numbered = [
        {"text": plain(shorten(f"{index + 1}. {option}", 200), LONGEST_OPTION), "value": str(index)}
        for index, option in enumerate(options)
    ]
    element = {"type": "static_select", "action_id": name, "options": numbered}
    return {"type": "input", "block_id": name, "label": plain(label), "optional": True, "element": element}


def modal(callback_id: str, title: str, submit: str, metadata: str, *blocks: Block) -> Block:
    return {
        "type": "modal",
        "callback_id": callback_id,
        "title": plain(title, 24),
        "submit": plain(submit, 24),
        "close": plain("Cancel"),
        "private_metadata": metadata,
        "blocks": list(blocks),
    }
