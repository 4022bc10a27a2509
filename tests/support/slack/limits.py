"""Slack's documented limits on messages and modals. Each function raises `Refusal` where Slack would refuse."""


class Refusal(Exception):
    """Its argument is Slack's code for the error."""


def _need(condition, what):
    if not condition:
        raise Refusal("invalid_blocks", what)


def _length(text):
    return len(text.encode("utf-16-le")) // 2


def _text(text, longest, types=("plain_text",)):
    _need(text["type"] in types and 1 <= _length(text["text"]) <= longest, f"a text of 1 to {longest} characters")


def _element(element):
    _need(len(element["action_id"]) <= 255, "an action_id of up to 255 characters")
    if element["type"] == "button":
        _text(element["text"], 75)
        _need(1 <= len(element.get("value", "-")) <= 2000, "a value of up to 2,000 characters")
        _need(len(element.get("url", "")) <= 3000, "a url of up to 3,000 characters")
        _need(element.get("style") in (None, "primary", "danger"), "a known style")
    elif element["type"] == "static_select":
        _need(1 <= len(element["options"]) <= 100, "1 to 100 options")
        for option in element["options"]:
            _text(option["text"], 75)
            _need(len(option["value"]) <= 150, "an option's value of up to 150 characters")
    else:
        _need(element["type"] == "plain_text_input" and element.get("max_length", 1) <= 3000, "a known element")


def check_blocks(blocks, most):
    _need(1 <= len(blocks) <= most, f"1 to {most} blocks")
    ids = [block["block_id"] for block in blocks if "block_id" in block]
    _need(len(ids) == len(set(ids)) and all(len(each) <= 255 for each in ids), "distinct block_ids")
    for block in blocks:
        elements = block.get("elements", [])
        if block["type"] == "section":
            _text(block["text"], 3000, ("plain_text", "mrkdwn"))
        elif block["type"] == "context":
            _need(1 <= len(elements) <= 10, "1 to 10 elements of context")
            for element in elements:
                _text(element, 3000, ("plain_text", "mrkdwn"))
        elif block["type"] == "actions":
            _need(1 <= len(elements) == len({each["action_id"] for each in elements}) <= 25, "1 to 25 distinct actions")
            for element in elements:
                _element(element)
        elif block["type"] == "input":
            _text(block["label"], 2000)
            _text(block.get("hint", block["label"]), 2000)
            _element(block["element"])
        else:
            _need(block["type"] == "rich_text" and elements, "a known block")
            for part in elements:
                _need(
                    part["type"] in ("rich_text_section", "rich_text_quote", "rich_text_preformatted"), "a known part"
                )
                _need(part["elements"] and all(each["text"] for each in part["elements"]), "no empty text")


def check_message(message):
    if not message.get("text"):
        raise Refusal("no_text")
    if len(message["text"]) > 4000:
        raise Refusal("msg_too_long")
    check_blocks(message["blocks"], 50)


def check_view(view):
    _need(view["type"] == "modal", "a modal")
    for name in ("title", "submit", "close"):
        _text(view[name], 24)
    _need(len(view["private_metadata"]) <= 3000 and len(view["callback_id"]) <= 255, "short metadata")
    check_blocks(view["blocks"], 100)
