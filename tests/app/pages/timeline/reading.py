"""A task's page as plain values."""

import html
import re

TASK = "/p/support/tasks/SUP-1"


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", markup)).split())


def outline(page):
    """Handoffs as their numbers, folds as lists of them, and other entries as their sentences."""
    rows, inside = [], None
    pattern = r'<details id="(fold)-|id="handoff-(\d+)"|class="happening.*?<span>(.*?)</span>|</ol>\s*</details></li>'
    for fold, number, sentence in re.findall(pattern, page, re.DOTALL):
        if fold:
            rows.append(inside := [])
        elif number or sentence:
            (rows if inside is None else inside).append(int(number) if number else text_of(sentence))
        else:
            inside = None
    return rows


def numbers(page):
    return [int(number) for number in re.findall(r'id="handoff-(\d+)"', page)]


def entry(page, anchor):
    return re.search(f'<li id="{anchor}".*?</li>', page, re.DOTALL)[0]


def folds(page):
    return [text_of(summary) for summary in re.findall(r'<details id="fold-.*?</summary>', page, re.DOTALL)]


def marked(page):
    return re.findall(r'<li id="([\w-]+)"[^>]* aria-current', page)


def link(markup, text):
    """Where the link with this text leads, or None."""
    for address, label in re.findall(r'<a [^>]*?href="(.*?)".*?>(.*?)</a>', markup, re.DOTALL):
        if text_of(label) == text:
            return html.unescape(address)
    return None
