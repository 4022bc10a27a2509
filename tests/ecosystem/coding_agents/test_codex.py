"""The hooks in the real Codex. Only the model is scripted."""

import json

from tests.ecosystem.clients.command_support import asked, outcomes
from tests.ecosystem.clients.python_support import allow_actions


def run(command, **more):
    return [("exec_command", {"cmd": command, **more})]


def patch_adding(name):
    return f"*** Begin Patch\n*** Add File: {name}\n+new\n*** End Patch"


def test_a_gated_command_waits_and_runs_as_it_was_approved_or_not_at_all(workstation, agent, approver):
    approver.approve(agent.propose("Never apply on a Friday", rule=True))
    workstation.install("codex", "Bash(terraform *)")
    # Its current models call tools from a script.
    commands = ["echo terraform", "timeout 600 terraform apply", "terraform plan", "terraform destroy"]
    calls = [[("exec", f"text(await tools.exec_command({json.dumps({'cmd': each})}))")] for each in commands]
    session = workstation.codex(calls, model="gpt-6.2-sol")

    action = asked(approver, session.process)
    assert workstation.runs == []
    approver.approve(action)
    approver.approve(asked(approver, session.process), edit={"arguments": {"command": "terraform plan -out=a"}})
    approver.reject(asked(approver, session.process), "Not production")

    assert "Not production" in session.finish()[-1]
    assert workstation.runs == ["apply", "plan -out=a"]
    assert outcomes(approver) == ["succeeded", "succeeded", None]
    assert "Never apply on a Friday" in json.dumps(session.model.requests[0])


def test_patches_servers_and_shells_are_held_and_only_successes_are_reported(workstation, admin):
    allow_actions(admin)
    workstation.install("codex", "Bash(terraform *)", "Edit(/deploy/**)", "mcp__my-bank")
    (workstation.project / "deploy").mkdir()
    replies = [
        run("terraform fail", workdir=str(workstation.home)),
        [("apply_patch", patch_adding("src/a"))],
        [("apply_patch", patch_adding("deploy/a"))],
        run(f"cd deploy && apply_patch <<'END'\n{patch_adding('b')}\nEND"),
        [("mcp__my_bank.refund", {"amount": 5})],
        [("mcp__my_bank.refund", {"amount": 500})],
        # Codex calls no hook for what the model then types into it.
        run("sh", tty=True, yield_time_ms=250),
    ]

    workstation.codex(replies, bank=True).finish()

    handoffs = admin.items("/handoffs")
    assert list(zip([item["document"]["tool"] for item in handoffs], outcomes(admin), strict=True)) == [
        ("Bash", "started"),
        ("apply_patch", "succeeded"),
        ("apply_patch", "succeeded"),
        ("mcp__my_bank__refund", "succeeded"),
        ("mcp__my_bank__refund", "started"),
        ("Bash", "started"),
    ]
    assert {item["task_ref"] for item in handoffs} == {"SUP-1"}


def test_a_hook_that_cannot_start_denies_the_call_but_only_once_it_is_trusted(workstation):
    workstation.install("codex", "Bash(terraform *)")
    workstation.edit_settings(".codex/hooks.json", "handrail-agent", "handrail-agent-moved")

    [told] = workstation.codex([run("terraform apply")]).finish()
    assert ("The Handrail hook failed" in told, workstation.runs) == (True, [])

    workstation.codex([run("terraform apply")], trusted=False).finish()
    assert workstation.runs == ["apply"]
