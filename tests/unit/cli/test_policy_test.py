"""`handrail policy test` against an exported file, which needs no database."""

import json

import pytest

from handrail.cli import command_line
from tests.support.verdicts import line

LIMIT = (
    "rules:\n  - when: {total: {of: arguments.kg, per: [arguments.order], within: 1h, under: %d}}\n    then: allow\n"
)
PARTS = [
    line("ship", {"order": "B-1", "kg": 6}, verdict) | {"reason": "Split\x1b[2J"} for verdict in ("approve", "reject")
]
EXPORT = "".join(json.dumps(each) + "\n" for each in PARTS)


@pytest.mark.parametrize(
    ("policy", "verdicts", "more", "code", "words"),
    [
        (LIMIT % 10, EXPORT, [], 0, "allow none of the 1 request that"),
        (LIMIT % 20, EXPORT, [], 1, "Rejected by reviewer on 2026-03-02: Split[U+001B]"),
        (LIMIT % 20, EXPORT, ["--json"], 1, '"objection": "rejected"'),
        (LIMIT % 20, EXPORT, ["--since", "2026-04-01"], 0, "Nothing to test against"),
        (LIMIT % 20, EXPORT, ["--since", "soon"], 2, "--since"),
        (LIMIT % 20, "", [], 2, "The file is empty"),
        (LIMIT % 20, json.dumps(PARTS[1] | {"seq": "7"}), [], 2, "`seq`"),
        (LIMIT % 20 + "    spot_check: 2\n", EXPORT, [], 2, "policy.yaml: This policy cannot be used. Line 4"),
        (LIMIT % 20, EXPORT[:-9], [], 2, "verdicts.jsonl: Line 2"),
        (LIMIT % 20, EXPORT.replace('"reject"', '"no"'), [], 2, "Line 2 is not an exported verdict"),
        (LIMIT % 20, '{"from": "a", "to": "b"}', [], 2, "Line 1 is not an exported verdict"),
        (LIMIT % 20, None, [], 2, "verdicts.jsonl: Cannot read it"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_the_exit_code_says_whether_the_policy_passed(tmp_path, capsys, policy, verdicts, more, code, words):
    (tmp_path / "policy.yaml").write_text(policy)
    if verdicts is not None:
        (tmp_path / "verdicts.jsonl").write_text(verdicts)
    files = [str(tmp_path / "policy.yaml"), "--verdicts", str(tmp_path / "verdicts.jsonl")]
    options = command_line()[0].parse_args(["policy", "test", *files, *more])

    with pytest.raises(SystemExit) as exit:
        options.run(options)

    assert exit.value.code == code
    assert words in "".join(capsys.readouterr())
