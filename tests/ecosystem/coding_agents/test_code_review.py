"""Reviewing the edits and plans of the real Claude Code and Codex."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.ecosystem.clients.command_support import asked
from tests.ecosystem.clients.python_support import allow_actions
from tests.support.browsers import press, ready
from tests.support.code_review import BEFORE, FIRST, RETRIES, SECOND, diff_of

TOLD = "A reviewer commented on pay.py, line 12:\n> +retries = 30\nThree is enough."


def turns(handoff):
    return [(turn["role"], turn.get("name", ""), turn["text"]) for turn in handoff["document"]["run"]["context"]]


def comment(text, line=RETRIES, artifact="pay.py"):
    return [{"artifact": artifact, "line": line, "text": text}]


def test_an_edit_is_sent_back_with_a_comment_by_keyboard_at_390_px_and_returns_with_one_line_changed(
    workstation, reviewer, visit
):
    file = workstation.project / "pay.py"
    file.write_text(BEFORE)
    workstation.install("claude", "Edit")
    edits = [
        [("Edit", {"file_path": str(file), "old_string": "step_12()\n", "new_string": new})] for new in (FIRST, SECOND)
    ]
    session = workstation.claude([[("Read", {"file_path": str(file)})], *edits])

    first = asked(reviewer, session.process)
    page = visit(reviewer, first["review"]["url"], viewport={"width": 390, "height": 844})
    expect(page.locator(".place")).to_contain_text(str(workstation.project))
    expect(page.locator('.row[tabindex="0"]')).to_have_count(1)
    for key in ("l", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    page.keyboard.type("Three is enough.")
    for key in ("Control+Enter", "r"):
        page.keyboard.press(key)
    ready(page)
    page.keyboard.press("Control+Enter")
    assert reviewer.reread(first, wait=15)["status"] == "rejected"

    page.goto(asked(reviewer, session.process)["review"]["url"])
    expect(page.locator(".row:visible :is(del, ins)")).to_have_text(["retries = 30", "retries = 3"])
    expect(page.locator(".earlier-comments")).to_contain_text("Line changed")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert file.read_text() == BEFORE
    ready(page)
    page.keyboard.press("a")

    assert TOLD in session.finish()[1]
    assert file.read_text() == BEFORE.replace("step_12()\n", SECOND)
    assert [(role, name) for role, name, _ in turns(first)] == [("user", ""), ("tool", "Read pay.py")]


def test_a_subagents_card_has_the_users_words_and_comments_on_an_approval_reach_the_model(workstation, reviewer):
    workstation.install("claude", "Write")
    helper = {"description": "Notes", "prompt": "Write the notes", "subagent_type": "general-purpose"}
    write = {"file_path": str(workstation.project / "notes.txt"), "content": "One\n"}
    replies = [
        [("Agent", helper | {"run_in_background": False})],
        [("Bash", {"command": "echo 41"})],
        [("Write", write)],
    ]
    session = workstation.claude(replies)

    action = asked(reviewer, session.process)
    reviewer.approve(action, comments=comment("Say more next time.", 4, "notes.txt"))
    session.finish()

    assert turns(action) == [("user", "", "Go"), ("assistant", "", "Write the notes"), ("tool", "echo 41", "41")]
    assert "notes.txt, line 1:\\n> +One\\nSay more next time." in json.dumps(session.model.requests)


def write_plan(step):
    def reply(script):
        [file, *_] = re.findall(r"/\S+/plans/[\w-]+\.md", json.dumps(script.requests[0]))
        return [("Write", {"file_path": file, "content": f"# Move the files\n\n1. Copy\n2. {step}\n"})]

    return reply


def test_a_plan_is_read_as_markdown_sent_back_and_approved(workstation, reviewer, visit):
    workstation.install("claude", "ExitPlanMode")
    plans = [write_plan("Delete"), [("ExitPlanMode", {})], write_plan("Wait"), [("ExitPlanMode", {})]]
    # Claude Code offers the tool only if it has somewhere to send its own prompts. This one would refuse them all.
    prompts = ("--permission-prompt-tool", "mcp__my-bank__refund")
    session = workstation.claude(plans, "--permission-mode", "plan", *prompts, bank=True)

    first = asked(reviewer, session.process)
    reviewer.reject(first, "", comments=comment("Wait a week first.", 4, "plan.md"))
    page = visit(reviewer, asked(reviewer, session.process)["review"]["url"])
    expect(page.locator(".revision :is(del, ins)")).to_have_text(["2. Delete", "2. Wait"])
    ready(page)
    press(page, "Approve")

    _, sent_back, _, approved = session.finish()
    assert "plan.md, line 4:\n> 2. Delete\nWait a week first." in sent_back
    assert "approved" in approved


def test_a_patch_from_codex_has_the_files_line_numbers_and_its_comments_reach_the_model(workstation, reviewer):
    file = workstation.project / "pay.py"
    file.write_text(BEFORE)
    workstation.install("codex", "Edit")

    def patch(new):
        added = "".join(f"+{line}" for line in new.splitlines(True))
        return [("apply_patch", f"*** Begin Patch\n*** Update File: pay.py\n@@\n-step_12()\n{added}*** End Patch")]

    looks = [[("exec_command", {"cmd": "echo 41"})], [("mcp__my_bank.refund", {"amount": 5})]]
    session = workstation.codex([*looks, patch(FIRST), patch(SECOND)], bank=True)
    first = asked(reviewer, session.process)
    reviewer.reject(first, "", comments=comment("Three is enough."))
    reviewer.approve(asked(reviewer, session.process), comments=comment("Name it next time."))

    assert TOLD in session.finish()[2]
    assert "Name it next time." in json.dumps(session.model.requests[-1])
    assert first["document"]["artifacts"][0]["content"] == diff_of(FIRST)["content"]
    assert [turn[:2] for turn in turns(first)] == [("user", ""), ("tool", "echo 41"), ("tool", "refund")]
    assert file.read_text() == BEFORE.replace("step_12()\n", SECOND)


@pytest.mark.parametrize("agent_name", ["claude", "codex"])
def test_the_conversation_can_be_kept_off_the_card(workstation, admin, agent_name):
    allow_actions(admin)
    workstation.install(agent_name, "--no-context", "Bash")
    call = ("Bash", {"command": "true"}) if agent_name == "claude" else ("exec_command", {"cmd": "true"})

    getattr(workstation, agent_name)([[call]]).finish()

    [action] = admin.items("/handoffs")
    assert not action["document"]["run"].get("context")


def test_the_diff_on_the_card_is_what_claude_code_writes(workstation, admin):
    allow_actions(admin)
    workstation.install("claude", "Edit")
    cases = [
        ("a\r\nb\r\nc\r\n", {"old_string": "a\nb", "new_string": "x\ny"}),
        ("a\nb\nc", {"old_string": "c", "new_string": "c\nd\n"}),
        ("a\nb\nc\n", {"old_string": "b", "new_string": ""}),
        ("a b\nc\n", {"old_string": " b", "new_string": ""}),
        ("a\nb\na\n", {"old_string": "a", "new_string": "$& \\1", "replace_all": True}),
    ]
    files = [workstation.project / f"{number}.txt" for number in range(len(cases))]
    for file, (text, _) in zip(files, cases, strict=True):
        file.write_bytes(text.encode())
    reads = [("Read", {"file_path": str(file)}) for file in files]
    edits = [("Edit", {"file_path": str(file), **edit}) for file, (_, edit) in zip(files, cases, strict=True)]

    workstation.claude([reads, edits]).finish()

    for file, action in zip(files, admin.items("/handoffs"), strict=True):
        lines = action["document"]["artifacts"][0]["content"].splitlines()[3:]
        assert [line[1:] for line in lines if line[0] in " +"] == file.read_text().splitlines()
