import copy
import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from handoffs.errors import Unreadable
from handoffs.parsing.documents import read_document
from handoffs.parsing.lines import line_of
from handoffs.parsing.values import plain
from handoffs.parsing.yaml.reader import read_yaml


def read(text):
    return read_document(text.encode(), content_type="application/yaml").as_json()


def refusal(text, **options):
    with pytest.raises(Unreadable) as error:
        read_yaml(text, **options)
    return error.value


TEXTS = ["no", "Yes", "on", "OFF", "014", "1:30", "2027-01-15", "1_000", ".nan", "-.inf", "12e4567"]
NUMERALS = {"1.10": 1.1, "+46": 46, "1e3": 1000.0, "0x1F": 31, ".5": 0.5}


@pytest.mark.parametrize("typed", [*TEXTS, *NUMERALS, "True", "12"])
def test_text_stays_as_typed_where_text_is_meant(typed):
    document = read(f"task_ref: {typed}\nconstraints:\n- {typed}\n{typed}: x")
    assert (document["task_ref"], document["constraints"], document["fields"]) == (typed, [typed], {typed: "x"})


@pytest.mark.parametrize(
    ("typed", "in_fields", "in_arguments"),
    [
        *((typed, typed, typed) for typed in TEXTS),
        *((typed, typed, number) for typed, number in NUMERALS.items()),
        *((json.dumps(value), value, value) for value in (12, -0.95, 9007199254740993, True, None, "12")),
    ],
)
def test_a_number_is_text_only_where_its_spelling_may_matter(typed, in_fields, in_arguments):
    places = ("fields", "state", "other", "quality", "arguments")
    document = read("\n".join(f"{place}: {{a: [{typed}]}}" for place in places))
    kept = [document["fields"]["a"], document["state"]["a"], document["fields"]["other"]["a"]]
    assert repr(kept) == repr([[in_fields]] * 3)
    assert repr([document["quality"]["a"], document["arguments"]["a"]]) == repr([[in_arguments]] * 2)


def test_json_numbers_stay_numbers():
    assert read('{"version": 1.10, "state": {"n": 1e3}}') == {
        "kind": "transfer",
        "state": {"n": 1000.0},
        "fields": {"version": 1.1},
    }


def test_null_says_nothing():
    assert read("to: null\ngoal: ~\nconstraints:\nreason: 'null'") == {"kind": "transfer", "reason": "null"}


def test_values_can_be_copied():
    assert plain(copy.deepcopy(read_yaml("a: 1.10"))) == {"a": 1.1}


def test_anchors_and_merges():
    value = read_yaml("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {x: 3, <<: [*a, *b]}\nd: *b\n'<<': 4")
    assert (plain(value["c"]), value["d"], plain(value["<<"])) == ({"x": 3, "y": 1, "z": 2}, value["b"], 4)


def test_stray_document_marks_are_no_second_document():
    assert read_yaml("---\nto: a\n---\n") == {"to": "a"}


@pytest.mark.parametrize(
    ("second_line", "cause"),
    [
        ("to: b", "twice"),
        ("goal: !!python/object/apply:os.getcwd []", "tag"),
        ("goal: !urgent fix it", "tag"),
        ("---\nto: b", "second document"),
        ("\tgoal: x", "tab"),
        ("\u00a0\u00a0goal: x", "no-break"),
        ("goal:\u00a0x\nreason: y", "no-break"),
        ("planned: [-\u00a0x]", "no-break"),
        ("goal: Note: this", "colon"),
        ("stray words\ngoal: x", "key: value"),
        ("goal: 'open\nmore", "quote"),
        ("goal: [a, b\nreason: c", "bracket"),
        ('goal: "C:\\data"', "backslash"),
        ("goal: `code`", "quotes"),
        ("goal: *bold", "anchor"),
        ("goal: &loop [*loop]", "inside itself"),
        ("goal: \x1b[0m", "control character"),
        ("arguments: {amount: 1,000}", "comma"),
        ("goal: {{ name }}", "used as a key"),
        ("<<: text", "<<"),
    ],
)
def test_a_refusal_names_its_cause_and_line(second_line, cause):
    message = refusal(f"to: a\n{second_line}", first_line=11).message
    assert cause in message
    assert "line 12" in message


@pytest.mark.parametrize("seed", ["[]", "{x: y}", "x" * 10_000], ids=["lists", "objects", "text"])
def test_an_alias_bomb_is_refused(seed):
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 30)]
    assert "aliases" in refusal("\n".join([f"a0: &a0 {seed}", *levels])).message


@pytest.mark.parametrize("opening", ["[", "{a: ", "- ", "[a: "])
def test_endless_nesting_is_refused(opening):
    assert refusal(opening * 500_000).code == "too_deep"


def test_the_limits_are_those_of_json():
    deepest = "[" * 64 + "]" * 64
    assert read_yaml(deepest) == json.loads(deepest)
    assert refusal(f"- {deepest}").code == "too_deep"
    assert refusal("\n".join(["- &a0 []", *(f"- &a{n + 1} [*a{n}]" for n in range(70))])).code == "too_deep"
    assert len(read_yaml("- x\n" * 5000)) == 5000
    assert refusal("- x\n" * 5001).code == "too_many_items"


def test_nul_is_replaced():
    assert read_yaml('"a\\0": [b\x00, "c\\0"]') == {"a\ufffd": ["b\ufffd", "c\ufffd"]}


@pytest.mark.parametrize(
    "text",
    [
        "# A comment\nto: a\nopenQuestions:\n  - x\n  - question: y\n    resolver: z\n",
        '{\r\n\t"to": "\\ud83d\\ude00 }",\r\n\t"openQuestions": [\r\n"x",\r\n{"question": "y",\r\n"resolver": "z"}]}',
    ],
)
def test_the_line_of_a_value_or_its_nearest_parent(text):
    assert line_of(text, ["to"]) == line_of(text, ["to", "more"]) == 2
    assert line_of(text, ["openQuestions", 1, "resolver"]) == line_of(text, ["open_questions", 1, "resolver"]) == 6
    assert line_of(text, ["openQuestions", 1, "missing"]) == 5
    assert line_of(text, ["openQuestions", 7]) == 3
    assert line_of(text, ["missing"]) is None


PIECES = [*"[]{}:,-?#|>'\"\\\n\t %!", ": ", "- ", "\n  ", "&a ", "*a", "<<", "---", "a", "1.10", "é", "\ufeff", "\x85"]


@given(st.text(st.characters()) | st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_text_is_refused_or_gives_what_json_can_store(text):
    assert line_of(text, ["a", 0]) != 0
    try:
        value = plain(read_yaml(text))
    except Unreadable:
        return
    assert json.loads(json.dumps(value, allow_nan=False, ensure_ascii=False).encode()) == value


words = st.text("abc :#-'\"\n,é", max_size=8)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
)


@given(values, st.booleans())
def test_what_a_yaml_library_writes_is_read_back(value, flow):
    assert plain(read_yaml(yaml.safe_dump(value, default_flow_style=flow))) == value
