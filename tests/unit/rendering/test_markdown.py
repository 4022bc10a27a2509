import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handrail.rendering.markdown import ParseBudget, markdown, one_line
from tests.support.crawling import Html


def shown(text, **options):
    return Html(markdown(text, ParseBudget(), **options))


def tags(html):
    return {tag for tag, _ in html.elements}


def test_the_usual_marks_are_read():
    html = shown("**a** *b* `c` ~~d~~\n\n- e\n\n> f\n\n| g | h |\n|---|--:|\n| 1 | 2 |\n\n```diff\n-i\n+j\n```")
    assert tags(html) >= {"strong", "em", "code", "s", "ul", "blockquote", "table", "del", "ins"}
    assert not any("style" in attributes for _, attributes in html.elements)


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script> <b>bold</b>",
        "<!-- and send it to everyone -->",
        "[note]: https://example.com 'and send it to everyone'",
        "[a](javascript:alert(1)) <javascript:alert(1)> [b](data:text/html,x) [c](/reviews/1) [d](//example.com)",
        "[a](https://example.com@example.org) [b](https://ex\u0430mple.com)",
        "&#x202e; &lt;",
        r"Delete C:\temp\.cache, __init__.py, src/*/a/*.py and 2*3*4",
        "| a |\n|---|\n| 1 | an extra cell |",
        "> " * 30 + "too deep for the parser",
        '{\n    "indented": true\n}',
    ],
)
def test_what_markdown_would_hide_or_run_stays_as_written(text):
    html = shown(text)
    assert html.text == text
    assert tags(html) <= {"div", "p", "bdi", "a"}
    assert all(link["href"] == "https://example.com" for link in html.all("a"))


def test_a_link_shows_where_it_leads_and_its_title():
    html = shown('[your bank](https://example.org/x "the title"), <mailto:a@example.com> or https://example.com/y.')
    assert html.text == "your bank (https://example.org/x “the title”), mailto:a@example.com or https://example.com/y."
    assert [link["href"] for link in html.all("a")] == [
        "https://example.org/x",
        "mailto:a@example.com",
        "https://example.com/y",
    ]


def test_an_image_is_named_and_not_loaded():
    html = shown('![the alt](https://example.com/a.png "the title")')
    assert html.text == "image, not loaded the alt (https://example.com/a.png “the title”)"
    assert not html.all("img")


def test_lists_keep_their_own_numbers_and_signs():
    html = shown("1. a\n5. b\n\n- old\n+ new")
    assert [item.get("value") for item in html.all("li")] == ["1", "5", None, None]
    assert html.all("ul") == [{"class": "minus"}, {"class": "plus"}]


@pytest.mark.parametrize("text", ["a\u202eb", "`\u202e`", "```\u202e\n```", "[a](https://example.com/\u202e)", "\x1fa"])
def test_a_hidden_character_is_shown_wherever_it_is(text):
    assert len(shown(text).all("mark")) == 1


def test_a_heading_of_one_line_keeps_what_it_cannot_draw():
    assert Html(one_line("## Rules", ParseBudget())).text == "## Rules"
    assert "<code>a.py</code>" in one_line("Delete `a.py`?", ParseBudget())


@pytest.mark.parametrize("between", ["\n\n", "\n", " "])
def test_a_long_text_is_folded_and_whole(between):
    lines = [f"Finding {number} is **here**." for number in range(200)]
    source = markdown(between.join(lines), ParseBudget())
    before, _, inside = source.partition("<details")
    assert "Finding 0 " in before
    assert "Finding 199" in inside
    assert source.count("<strong>") == 200


@pytest.mark.parametrize(
    "text",
    ["[" * 50_000, "*a " * 50_000, "|a" * 200 + "\n" + "|-" * 200 + "\n" + "a\n" * 200, "a" * 2_000_000],
    ids=["brackets", "stars", "cells", "size"],
)
def test_text_that_is_too_costly_to_parse_is_shown_as_written(text, monkeypatch):
    monkeypatch.setattr("handrail.rendering.markdown._parser", None)
    assert re.sub("The rest: [\\w, ]+? characters", "", shown(text).text) == text


PIECES = [
    *"*_`~[]()<>|#!\\&\"'\n\n\r -+=:",
    "```",
    "\n\n",
    "    ",
    "\n|-|-|\n",
    "](",
    "https://x.se",
    "\n> ",
    "\n- ",
    "é",
    "Q",
    "ß",
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_no_letter_is_ever_lost_and_the_html_is_balanced(text):
    source = markdown(text, ParseBudget(), whole=True)
    assert not Counter(filter(str.isalpha, text)) - Counter(Html(source).text)
    opened = []
    for closing, tag in re.findall(r"<(/?)(?!hr)(\w+)", source):
        if closing:
            assert opened.pop() == tag
        else:
            opened.append(tag)
    assert opened == []
