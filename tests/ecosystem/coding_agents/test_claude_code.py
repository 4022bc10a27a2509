"""The hooks in the real Claude Code. Only the model is scripted."""

import json

from handrail_client.command.claude_settings import TOOLS
from playwright.sync_api import expect

from tests.ecosystem.clients.command_support import asked, outcomes
from tests.ecosystem.clients.python_support import allow_actions
from tests.support.browsers import press, ready

SETTINGS = ".claude/settings.local.json"


def bash(command, **more):
    return [("Bash", {"command": command, **more})]


def test_a_gated_command_waits_on_a_card_and_approving_it_in_a_browser_runs_it_once(
    workstation, agent, approver, visit
):
    approver.approve(agent.propose("Never apply on a Friday", rule=True))
    workstation.install("claude", "Bash(terraform *)")
    session = workstation.claude([bash("echo terraform apply"), bash("AWS_PROFILE=prod terraform apply")])

    action = asked(approver, session.process)
    page = visit(approver, action["review"]["url"])
    expect(page.locator(".ask")).to_contain_text("AWS_PROFILE=prod terraform apply")
    ready(page)
    assert workstation.runs == []
    press(page, "Approve")

    assert session.finish() == ["terraform apply", "stand-in ran apply"]
    assert workstation.runs == ["apply"]
    assert outcomes(approver) == ["succeeded"]
    assert approver.reread(action)["operation"]["result"]["stdout"] == "stand-in ran apply"
    first = session.model.requests[0]
    assert "Never apply on a Friday" in json.dumps(first)
    assert {tool["name"] for tool in first["tools"]} <= set(TOOLS)


def test_a_reworded_retry_uses_the_approval_and_an_edit_is_what_runs(workstation, reviewer):
    workstation.install("claude", "Bash(terraform *)")
    workstation.edit_settings(SETTINGS, "pre-tool-use", "pre-tool-use --timeout 0.5")

    def retry(_):
        [card] = reviewer.cards()
        reviewer.approve(card, edit={"arguments": {"command": "terraform apply -target=a"}})
        return bash("terraform apply", description="Try the apply again", timeout=600_000)

    late, ran = workstation.claude([bash("terraform apply", description="Apply the plan"), retry]).finish()

    assert "The card stays open" in late
    assert "stand-in ran apply -target=a" in ran
    assert (workstation.runs, outcomes(reviewer)) == (["apply -target=a"], ["succeeded"])


def test_a_background_command_is_a_success_only_once_it_has_ended_well(workstation, admin):
    allow_actions(admin)
    workstation.install("claude", "Bash(terraform *)")
    while_running = []

    def let_them_end(_):
        while_running.extend(outcomes(admin))
        (workstation.home / "go").touch()
        return bash("true")

    def until_told(script):
        if json.dumps(script.requests[-1]).count("<task-id>") >= 3:
            return []
        script.replies.append(until_told)
        return bash("sleep 0.2")

    replies = [
        bash("terraform wait fail", run_in_background=True),
        bash("terraform wait fail slowly", timeout=500),
        bash("terraform wait", run_in_background=True),
        bash("terraform fail >/dev/null 2>&1 &"),
        let_them_end,
        until_told,
    ]
    workstation.claude(replies).finish()

    assert while_running == ["started"] * 4
    assert outcomes(admin) == ["started", "started", "succeeded", "started"]


def test_rules_for_servers_and_paths_hold_their_calls(workstation, admin):
    allow_actions(admin)
    outside = workstation.home / "outside"
    paths = ("Write(/deploy/**)", f"Write(/{outside}/**)", "Write(infra/**/*.tf)", "Edit(k8s/**)")
    workstation.install("claude", "mcp__my-bank", *paths)
    files = [workstation.project / name for name in ("deploy/a", outside / "a", "infra/main.tf", "k8s/a", "src/a")]
    replies = [
        [("Write", {"file_path": str(file), "content": "new"}) for file in files],
        bash("echo new > k8s/b"),
        [("mcp__my-bank__refund", {"amount": amount}) for amount in (5, 500)],
    ]

    workstation.claude(replies, bank=True).finish()

    held = [next(iter(item["document"]["arguments"].values())) for item in admin.items("/handoffs")]
    assert held == [*map(str, files[:4]), "echo new > k8s/b", 5, 500]
    assert outcomes(admin) == [*["succeeded"] * 6, "started"]
    assert all(file.read_text() == "new" for file in files)


def test_a_hook_that_cannot_start_denies_the_call(workstation):
    workstation.install("claude", "Bash(terraform *)")
    workstation.edit_settings(SETTINGS, "handrail-agent", "handrail-agent-moved")

    [told] = workstation.claude([bash("terraform apply")]).finish()

    assert "The Handrail hook failed" in told
    assert workstation.runs == []
