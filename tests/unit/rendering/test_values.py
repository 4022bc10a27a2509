import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.rendering.code import code
from handrail.rendering.edits import before_and_after
from handrail.rendering.exact import exact_json
from handrail.rendering.folding import folded, split
from handrail.rendering.text import untrusted
from handrail.rendering.values import value
from tests.support.crawling import Html


def inside(element, source):
    return [Html(found).text for found in re.findall(f"<{element}>(.*?)</{element}>", source, re.DOTALL)]


def without_summaries(source):
    return Html(re.sub("<summary>.*?</summary>", "", source)).text


def test_values_that_differ_read_differently_even_without_colour():
    values = [50, "50", "“50”", "“50” text", " 50", None, "null", True, "true", "", " ", [], "[]", "empty list", {}]
    assert len({Html(value(data)).text.strip() for data in values}) == len(values)


def test_an_argument_is_never_read_as_markdown():
    text = "**all** of [this](https://example.com) <b>"
    assert Html(value({"body": text})).text == f"body{text}"


def test_like_objects_are_rows_in_a_region_that_the_keyboard_reaches():
    source = value([{"sku": "A", "qty": 1, "note": None}, {"qty": "2", "sku": "B"}])
    assert inside("td", source) == ["", "A", "1", "null", "B", "“2” text", "not given"]
    assert Html(source).all("div")[0]["tabindex"] == "0"


@pytest.mark.parametrize("items", [[{"a": 1}, {"b": 2}, {"c": 3}], [{"a": {"b": 1}}] * 2, [{"a": 1}, 2]])
def test_unlike_or_nested_objects_are_not_rows(items):
    assert not Html(value(items)).all("table")


def test_a_long_list_is_folded_and_says_what_the_fold_holds():
    source = value([*map(str, range(99)), "a\u202eb"])
    assert inside("summary", source) == ["The rest: 90 items with 1 hidden character"]
    assert len(Html(source).all("li")) == 100


def test_a_command_is_code_and_each_word_of_an_argv_stays_apart():
    assert len(Html(value({"command": "rm -rf build", "title": "rm -rf build"})).all("pre")) == 1
    assert len(Html(value({"command": ["rm", "a b"]})).all("pre")) == 2


def test_a_carriage_return_cannot_pass_for_a_new_line():
    assert Html(code("# safe\rrm x\r\n")).text == "# safeU+000Drm x\r\n"


def test_a_diff_keeps_its_signs_and_tells_a_file_name_from_a_removed_comment():
    diff = "--- a.sql\n+++ b.sql\n@@ -1,2 +1,2 @@\n--- a comment\n+select 2\n same\n"
    source = value({"anything": diff})
    assert (inside("del", source), inside("ins", source)) == (["--- a comment\n"], ["+select 2\n"])
    assert Html(source).text == f"anything{diff}"


def test_a_coding_agents_edit_marks_what_it_replaces():
    source = value({"old_string": "days = 30", "new_string": "days = 45"})
    assert (inside("del", source), inside("ins", source)) == (["30"], ["45"])


@given(st.lists(st.sampled_from(["word ", "\n", "x" * 90, "\n" * 9, "some words " * 20]), max_size=60).map("".join))
def test_a_fold_never_cuts(text):
    assert without_summaries(folded(text)) == without_summaries(code(text)) == text
    first, rest = split(text)
    assert bool(first) == bool(text)
    assert ("<details" in folded(text)) == bool(rest)


def test_a_fold_says_how_much_it_holds():
    assert inside("summary", folded("line\n" * 1010)) == ["The rest: 1,000 lines, 5,000 characters"]


def test_an_edit_shows_only_what_changed():
    before = {"amount": 500, "payee": "Example AB", "to": {"note": "Pay it all today", "iban": "SE1"}, "fee": None}
    after = {"amount": 50, "payee": "Example AB", "to": {"note": "Pay half today", "iban": "SE1"}, "hold": True}
    source = before_and_after(before, after, "Arguments")
    assert inside("p", source) == ["amount", "to › note", "fee", "hold"]
    assert inside("del", source) == ["500", "it all", "null"]
    assert inside("ins", source) == ["50", "half", "true"]
    assert "2 other values are as asked" in source
    assert "Example AB" not in source


@pytest.mark.parametrize(
    ("before", "after"), [(50, "50"), (1, True), ("a", "a "), ([], {}), (None, ""), ([1], [True, 2])]
)
def test_an_edit_of_the_type_alone_is_shown(before, after):
    was, now, *_ = inside("dd", before_and_after({"a": before}, {"a": after}, "Arguments"))
    assert was.strip() != now.strip()


def test_taking_an_item_out_does_not_mark_those_after_it():
    source = before_and_after(["a", "b", "c", "d"], ["a", "c", "d"], "Arguments")
    assert (inside("p", source), inside("dd", source)) == (["item 2"], ["b", "not given"])


def nested(data, levels):
    for _ in range(levels):
        data = {"k": data}
    return data


@pytest.mark.parametrize(
    "data",
    [
        nested([[0] * 5000] * 10, 60),
        nested("end", 63),
        "\n" * 200_000,
        {"command": "a\n" * 100_000},
        "\x7f" * 100_000,
        {"command": ["a\n" * 4000] * 20},
    ],
    ids=["wide and deep", "deep", "lines", "code", "hidden", "much code"],
)
def test_hostile_values_make_few_elements_and_html_in_proportion(data):
    source = value(data)
    assert source.count("<") < 400
    assert len(source) < 2_000 + 10 * len(json.dumps(data, ensure_ascii=False))


def test_every_hidden_character_is_named_however_many_there_are():
    assert Html(untrusted("a\u202e" * 500)).text.count("U+202E") == 500


def test_the_exact_json_reads_back_the_same():
    data = {"n": 9007199254740993, "s": "é\u202e\U000e0041\r", "deep": nested([], 60)}
    assert json.loads(exact_json(data)) == data
    assert "\u202e" not in exact_json(data)
