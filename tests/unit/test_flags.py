import re
from pathlib import Path
from uuid import uuid4

import pytest

from handoffs.compare.drift import Expected, Facts, LooseEnd, Previous
from handoffs.credentials import Found
from handoffs.flags import FLAGS, find_flags
from handoffs.models import Handoff
from handoffs.parsing.documents import document_from

ROOT = Path(__file__).parents[2]


def everything_wrong(**changes):
    document = document_from(
        {
            "goal": "Close the account",
            "acceptance": ["The account is closed"],
            "decisions": ["Skip the survey"],
            "checks": [{"claim": "The balance is zero", "result": "failed"}],
        }
    )
    return Facts(
        document,
        removed_secrets=[Found(place="summary", kind="a token")],
        task_goal="Refund the order",
        task_acceptance=["The money is back"],
        previous=Previous(uuid4(), 1, ["Send no mail"]),
        loose_ends=[LooseEnd("question", "Which card was used?", 1)],
        expected=Expected(1, ["receipt.pdf"]),
        **changes,
    )


def codes(facts):
    return [flag.code for flag in find_flags(facts)]


def test_each_function_raises_only_the_flag_of_its_own_row():
    facts = everything_wrong()
    raised = {code: {flag.code for flag in row.find(facts)} for code, row in FLAGS.items() if row.find}
    assert {code: found for code, found in raised.items() if found - {code}} == {}
    assert raised["dropped_constraint"] == {"dropped_constraint"}


def test_flags_are_listed_with_secrets_first():
    released = [
        *("secret_removed", "dropped_constraint", "dropped_question", "missing_output"),
        *("changed_goal", "changed_acceptance", "unrecorded_decision", "failed_check"),
    ]
    assert [code for code in codes(everything_wrong()) if code in released] == released


def test_an_incomplete_handoff_is_flagged_only_for_its_secrets():
    assert codes(everything_wrong(is_complete=False)) == ["secret_removed"]


def test_a_code_without_a_row_cannot_be_raised():
    with pytest.raises(ValueError, match=r"'late' is not a flag.*handoffs/flags\.py"):
        Handoff().flag("late", "It came late.")


def test_each_template_exists_and_belongs_to_a_row():
    files = {f"flags/{path.name}" for path in (ROOT / "templates/flags").iterdir()}
    assert {row.template for row in FLAGS.values() if row.template} == files


def test_the_manual_lists_the_same_flags():
    table = (ROOT / "docs/flags.md").read_text().partition("\n## The flags\n")[2].partition("\n## ")[0]
    first_cells = " ".join(re.findall(r"^\| (`.*?) \|", table, re.MULTILINE))
    assert set(re.findall(r"`(.*?)`", first_cells)) == set(FLAGS)
