import json

import pytest

from handrail.cli import main
from tests.support.clients import SAMPLES

CONTRACT = SAMPLES / "contracts/research-to-draft.yaml"
HANDOFF = SAMPLES / "handoffs/research-to-draft.yaml"


@pytest.fixture
def check(capsys, monkeypatch):
    """No database fixture is asked for, so touching one would fail the test."""
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "")

    def check(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main(["check", *map(str, arguments)])
        output = capsys.readouterr()
        return stopped.value.code, output.out + output.err * ("--json" not in arguments)

    return check


def test_a_complete_handoff_says_what_was_not_checked(check):
    code, output = check(HANDOFF, "--contract", CONTRACT)
    assert code == 0
    assert "Needs the server: whether D-1 is approved" in output


def test_an_incomplete_one_names_its_field(check, tmp_path):
    (tmp_path / "h.yaml").write_text(HANDOFF.read_text().replace("jurisdiction: Sweden", ""), encoding="utf-16")
    code, output = check(tmp_path / "h.yaml", "--contract", CONTRACT, "--json")

    assert (code, [problem["field"] for problem in json.loads(output)["problems"]]) == (1, ["jurisdiction"])
    assert json.loads(output)["document"]["task_ref"] == "SUP-14"
    assert check(SAMPLES / "handoffs/too-thin.json")[0] == 1


def test_a_contract_for_another_route_is_said_not_to_apply(check):
    assert "it is for transfers from researcher" in check(SAMPLES / "handoffs/action.json", "--contract", CONTRACT)[1]


def test_what_cannot_be_read_names_the_file(check, tmp_path):
    (tmp_path / "bad.json").write_text('{"to": ')
    (tmp_path / "bad.yaml").write_text("feilds: {}")
    for arguments in ([tmp_path / "bad.json"], [tmp_path / "none"], [HANDOFF, "--contract", tmp_path / "bad.yaml"]):
        code, output = check(*arguments)
        assert (code, str(arguments[-1]) in output) == (2, True)
