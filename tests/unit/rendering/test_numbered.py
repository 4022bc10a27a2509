"""Diffs, files and plans with line numbers: nothing in them is lost, and the work on them is bounded."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handoffs.compare.patches import lines_of, read_patch
from handrail.rendering import numbered
from handrail.rendering.highlighting import _LEXERS, Highlighter, language_of
from handrail.rendering.markdown import ParseBudget
from handrail.rendering.plans import plan
from tests.support.crawling import Html

DIFF = "--- a/pay.py\n+++ b/pay.py\n@@ -13,2 +20,2 @@\n def pay():\n-    retries = 30\n+    retries = 3\n"


def diff(source, path="pay.py", **limits):
    return numbered.diff(list(read_patch(source)), path, {}, numbered.Budget(**limits))


def rows(html):
    """Each row's text, by its line of the artifact."""
    found = re.findall(r'data-at="(\d+)"><span class="gutter"[^>]*></span>(.*?)</div>', html, re.DOTALL)
    return {int(number): Html(code).text.removesuffix("\n") for number, code in found}


def test_a_diff_has_the_files_own_line_numbers_colours_and_marked_words():
    html = diff(DIFF)
    gutters = [
        (each.get("data-old"), each.get("data-new")) for each in Html(html).all("span") if each["class"] == "gutter"
    ]
    assert gutters == [(None, None), ("13", "20"), ("14", None), (None, "21")]
    assert '<span class="keyword">def</span>' in html
    assert [Html(word).text for word in re.findall("<mark>(.*?)</mark>", html)] == ["30", "3"]


def test_a_changed_line_is_paired_with_its_new_form_past_an_inserted_line():
    html = diff("@@ -1,3 +1,4 @@\n-send(a)\n+try:\n+send(b)\n same\n-wait(1)\n+wait(2)\n")
    assert [Html(word).text for word in re.findall("<mark>(.*?)</mark>", html)] == ["a", "b", "1", "2"]


def test_each_file_of_a_diff_is_named_and_counted():
    html = diff(DIFF + "--- /dev/null\n+++ b/new.js\n@@ -0,0 +1,2 @@\n+a\n+b\n", "push.diff")
    headings = [Html(each).text for each in re.findall('<p class="file">(.*?)</p>', html)]
    assert headings == ["pay.py +1 −1", "new.js New file +2 −0"]


def test_a_diff_cannot_pass_for_a_change_to_the_file_that_its_artifact_names():
    assert "pay.py" in Html(diff(DIFF, "README.md")).text
    assert "--- a/secrets.py" in Html(diff(DIFF.replace("a/pay", "a/secrets"))).text


PIECES = ["--- a/x.py", "+++ b/y.py", "@@ -1,2 +1,2 @@", "@@", "+", "-", " ", "\n", "\n", '"""', "<b>", "&amp;", "if a"]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=40).map("".join))
def test_every_line_of_any_diff_is_shown_as_it_is(source):
    html = diff(source, "a.py")
    shown = rows(html)
    for line in read_patch(source):
        if line.number in shown:
            assert shown[line.number] == (line.text[1:] if line.kind in ("added", "removed", "same") else line.text)
        else:
            assert line.text in (f"--- a/{line.file}", f"+++ b/{line.file}")
            assert line.file in Html(html).text


def test_hidden_characters_stay_visible_in_code_in_names_and_past_every_limit():
    source = "--- a/\u202ea.py\n+++ b/\u202ea.py\n@@ -0,0 +1,9 @@\n" + '+a = "\u202e" # \r x\n' * 9
    text = Html(diff(source, rows=9, rows_with_hidden_marks=2)).text
    assert (text.count("U+202E"), text.count("U+000D"), "\u202e" in text) == (10, 9, False)


def test_lines_past_the_pages_limit_are_shown_without_numbers():
    html = numbered.text([f"row {n}" for n in range(9)], "", {}, numbered.Budget(rows=4))
    assert len(rows(html)) == 4
    assert re.findall(r"row \d", html) == [f"row {n}" for n in range(9)]


def test_highlighting_stops_at_its_budget_and_skips_a_very_long_line():
    lines = ["if " * 1_000, *["if a: pass"] * 5_000]
    html = numbered.text(lines, "python", {}, numbered.Budget(Highlighter(10_000)))
    assert 500 < html.count(">if</span>") < 2_000
    assert "data-uncoloured" in html
    assert list(rows(html).values()) == lines


@pytest.mark.parametrize("language", _LEXERS)
def test_each_language_colours_code_without_changing_it(language):
    lines = ["# d", 'FROM a = "b"; // 1 /* c */', '<e f="1">{"g": 2}</e>', "\tif (h) { return 'i' }"]
    html = numbered.text(lines, language, {}, numbered.Budget())
    assert list(rows(html).values()) == lines
    assert {each["class"] for each in Html(html).all("span")} > {"gutter"}


def test_a_language_comes_from_a_path_or_a_type():
    names = ["src/a.test.TS", "ops/Dockerfile", "application/json; charset=utf-8", "text/x-python", "notes.unknown"]
    assert [language_of(name) for name in names] == ["typescript", "docker", "json", "python", ""]


def test_each_block_of_a_plan_names_its_source_line_and_a_comment_follows_its_block():
    source = "# Plan\n\nOne\ntwo\n\n1. First\n   - Inner\n\n```py\nif a: b\n```\n\n| a |\n|---|\n| b |\n"
    html = plan(source, {4: "<i>Why?</i>"}, ParseBudget(), numbered.Budget())
    starts = [lines_of(source)[int(number) - 1] for number in re.findall(r'data-at="(\d+)"', html)]
    assert starts == ["# Plan", "One", "1. First", "   - Inner", "if a: b", "| a |"]
    assert html.index("two") < html.index("Why?") < html.index("First")


def test_a_plan_whose_lines_the_parser_would_count_differently_is_not_rendered():
    assert plan("a\rb\n\nc", {}, ParseBudget(), numbered.Budget()) is None
