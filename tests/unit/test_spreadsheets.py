import json

import pytest

from handrail.web.spreadsheets import LONGEST_CELL, json_cell, text_cell


@pytest.mark.parametrize(
    "text",
    [
        *("=1+1", "+49 30 1234", "-5", "@SUM(A1)", "\uff1d1+1", "007", "4111111111111111123", "1E5", "12.50", "1,5"),
        *("1-2", "3/4", "MAR-12", "1 March 2026", "2026-03-01T10:00:00Z", "9:30 pm", "50%", "(12)", "$5", "TRUE"),
    ],
)
def test_what_a_spreadsheet_would_convert_gets_one_apostrophe(text):
    assert text_cell(text) == f"'{text}"


@pytest.mark.parametrize("text", ["", "T-1", "Refund 640 USD · order 007", "3 refunds", "返金 Größe", "a; b", "may"])
def test_other_text_is_left_alone(text):
    assert text_cell(text) == text


def test_no_part_of_a_cell_can_become_a_cell_with_a_formula():
    assert text_cell("one\r\n=two;\t=three") == "one =two;' =three"
    assert text_cell("\u202e=1") == "[U+202E]=1"


def test_json_reads_back_exactly():
    value = {"id": "007", "sql": "a;-- b\n  c", "n": 12345678901234567890, "odd": "\u00a0\u202e\U000e0041\\;=é"}

    assert json.loads(json_cell(value)) == value
    assert ";" not in json_cell(value)


def test_a_cell_that_is_cut_says_so():
    assert text_cell("a" * 40_000) == "a" * (LONGEST_CELL - 1) + "…"
