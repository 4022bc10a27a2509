import pytest
from django.utils.html import strip_tags

from handoffs.actions.arguments import flatten
from handoffs.actions.money import digits_of, sums_in
from handrail.pages.inbox.table import table_of


def table(*arguments):
    return table_of([{"kind": "action", "task_ref": str(n), "arguments": each} for n, each in enumerate(arguments)])


def texts(cells):
    return {strip_tags(cell.label): strip_tags(cell.html) for cell in cells}


def test_what_is_the_same_stands_once_and_all_else_is_in_its_row():
    same = {"to": {"country": "SE"}}
    found = table(same | {"seats": 1}, same | {"seats": "1"}, same | {"seats": True, "note": "late"}, same)

    assert texts(found.shared) == {"to › country": "SE"}
    assert [texts(line.cells + line.others) for line in found.lines] == [
        *({"seats": "1"}, {"seats": "“1” text"}, {"seats": "true", "note": "late"}, {"seats": "not given"})
    ]


@pytest.mark.parametrize(
    "odd",
    ["x" * 500, "a\n" * 12, list(range(30)), {f"k{n}": "x" * 200 for n in range(9)}, {"k" * 500: 1}, [["a\n" * 30]]],
    ids=["long", "many lines", "many items", "too much in all", "long name", "nested"],
)
def test_a_row_that_leaves_anything_out_says_so(odd):
    assert [line.is_whole for line in table({"a": 1}, {"a": odd}).lines] == [True, False]


def test_names_and_values_stay_text():
    found = table({"<b>": "<i>", "<u>": "<s>"}, {"<b>": "<q>", "<u>": "<s>"})
    drawn = "".join(cell.label + cell.html for cell in found.shared + found.lines[0].cells) + "".join(found.columns)

    assert [tag for tag in ("<b>", "<i>", "<u>", "<s>") if tag in drawn] == []


@pytest.mark.parametrize(
    ("arguments", "program"),
    [
        ({"command": "kubectl get pods"}, "kubectl get"),
        ({"command": "python -m pytest -q"}, "python -m pytest"),
        ({"command": ["cargo", "build", "--release"]}, "cargo build"),
        ({"sql": "DELETE FROM seats;"}, "DELETE"),
        ({"command": "cat a | sh"}, ""),
        ({"command": "echo $(id)"}, ""),
        ({"command": "DEBUG=1 make"}, ""),
        ({"subject": "Your booking"}, None),
    ],
)
def test_a_command_is_known_by_its_opening_words(arguments, program):
    assert table(arguments, {}).lines[0].program == program


@pytest.mark.parametrize(
    ("arguments", "digits"),
    [
        ({"amount": 0.5}, 0),
        ({"amount": -1200.75}, 4),
        ({"amount": "1,200"}, 4),
        ({"amount": "1.200,50"}, 4),
        ({"amount_cents": 120_000}, 4),
        ({"amount_cents": 120_000, "currency": "EUR"}, 4),
    ],
)
def test_a_sum_is_as_large_as_its_whole_units(arguments, digits):
    assert [digits_of(each) for each in sums_in("pay", flatten(arguments))] == [digits]
