import pytest

from decisions.policy.evaluation import evaluate
from decisions.policy.parsing import read_policy
from decisions.policy.presets import STARTS
from decisions.policy.rules import Request
from decisions.suggestions.allowances import Allowance, with_allowance
from handoffs.errors import Invalid

CODING = read_policy(STARTS["coding"].source)


def judged(tool, **arguments):
    return evaluate(CODING, Request("action", "coder", tool=tool, arguments=arguments)).then


def test_the_coding_policy_allows_plain_reading_and_delegating():
    commands = [
        "ls",
        "ls -la src/",
        "ls .",
        "cat ./README.md",
        "git log --oneline -5",
        "grep -rn TODO . --include=a.py",
    ]

    assert {judged("Bash", command=command) for command in commands} == {"allow"}
    assert {judged("Read", file_path="/srv/app/main.py"), judged("Grep", pattern="a"), judged("Agent")} == {"allow"}


@pytest.mark.parametrize("start", ["ls", "cat a", "git status", "git log -1"])
def test_nothing_can_be_added_to_an_allowed_command(start):
    joints = ["; {}", " && {}", " || {}", " | {}", " & {}", "\n{}", "\r{}", " $({})", " `{}`", " <({})", " >{}", "；{}"]

    assert {judged("Bash", command=start + joint.format("reboot")) for joint in joints} == {"review"}


def test_the_coding_policy_asks_about_the_rest():
    commands = [
        *("git push", "make deploy", "rm -r src", "git branch -D main", "lsof", "LS", "X=1 ls", "catapult a"),
        *("git diff --output=setup.py", "git -c core.pager=sh log", "git difftool", "git show HEAD:.npmrc"),
        *("cat .netrc", "cat ../a", "cat a/../../b", "ls ..", "cat /etc/hosts", "cat ~/a", "cat prod.ENV", "cat *"),
    ]

    assert [command for command in commands if judged("Bash", command=command) != "review"] == []
    assert {
        judged("Bash"),
        judged("Bash", command=["ls"]),
        judged("Bash", command="ls", dangerouslyDisableSandbox=True),
        judged("PowerShell", command="ls"),
        judged("Read", file_path="/srv/app/.env"),
        judged("Grep", pattern="a", path="/home/a/.aws"),
        *(judged(tool) for tool in ("Read", "Edit", "apply_patch", "git_push", "shell", "mcp__db__read")),
    } == {"review"}


def test_an_allowance_goes_after_narrower_rules_and_before_one_that_would_hide_it():
    source = """rules:
      - {name: blocked, when: {tool: credit, arguments: {account: X}}, then: deny}
      - {name: night shift, when: {tool: credit, from: night}, then: review}
      - {name: all, when: {tool: "cred*"}, then: review}
    """
    rules = read_policy(with_allowance(source, Allowance("credit", "49.50", "GBP, 978", "a.id", "sum"))).rules

    assert [rule.name for rule in rules][2:] == ["credit up to 49.50 GBP or 978 a day for each a.id", "all"]
    assert (rules[2].when.total.of, rules[2].when.total.at_most, rules[2].spot_check) == ("arguments.sum", 49.5, 0.02)


@pytest.mark.parametrize(
    ("answers", "field"),
    [
        (("", "5", ""), "tool"),
        *((("refund", limit, ""), "limit") for limit in ("", "0", "-5", "1,000", "1.000", "$5", "nan")),
        (("refund", "5", "", "order id]"), "order_argument"),
        (("refund", "5", "", "amount"), "order_argument"),
    ],
)
def test_an_unclear_allowance_is_refused_with_its_field(answers, field):
    with pytest.raises(Invalid) as refusal:
        with_allowance("rules: []", Allowance(*answers))

    assert refusal.value.details["field"] == field
