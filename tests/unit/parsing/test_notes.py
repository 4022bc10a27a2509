"""Markdown notes, as people and agents write them."""

import re

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from handoffs.errors import Unreadable
from handoffs.parsing.documents import document_from
from handoffs.parsing.notes import read_note
from handoffs.parsing.notes.blocks import normalised
from handoffs.text import words
from tests.support.clients import SHARED

NOTE = """\
# Handoff: invoice export

**Goal**: Export invoices as CSV
**Branch:** export

## 1. ✅ What Was Done (this session)
- [x] Wrote the exporter
- [ ] Add a header row

## 2. Next Steps
1. Ask finance for a sample

## Files NOT to touch
- `ledger.py`

## Key files
| File | Role |
|---|---|
| `export.py` | The exporter |

## How to run
```sh
# Next steps
make export
```
"""


def read(text):
    """What the note says, once it has been through the document's own reader."""
    said = document_from(read_note(text)).as_json()
    return {name: value for name, value in said.items() if name not in ("kind", "text")}


def refusal(text):
    with pytest.raises(Unreadable) as refused:
        read_note(text)
    return refused.value.message


def test_a_note_is_read_section_by_section():
    assert read(NOTE) == {
        "goal": "Export invoices as CSV",
        "completed": ["Wrote the exporter"],
        "planned": ["Add a header row", "Ask finance for a sample"],
        "constraints": ["Files NOT to touch: `ledger.py`"],
        "artifacts": [{"path": "export.py", "summary": "The exporter"}],
        "fields": {"Branch": "export", "How to run": "```sh\n# Next steps\nmake export\n```"},
    }


def test_the_whole_text_is_kept_and_the_kind_is_left_to_the_caller():
    note = read_note("\ufeff" + NOTE.replace("\n", "\r\n"))

    assert note["text"] == NOTE
    assert "kind" not in note


@pytest.mark.parametrize(
    "saved",
    [
        NOTE.replace("\n", "\r"),
        f"\x1b[32m{NOTE}\x1b[0m",
        NOTE.replace("\n", "  \n"),
        NOTE.replace("\n\n", "\n"),
        NOTE.replace("\n\n", "\n\n\n"),
        NOTE.replace("## ", "##"),
        NOTE.replace("## ", "##\xa0"),
        NOTE.replace("\n- ", "\n• "),
        NOTE.replace("2. Next Steps", "NEXT   STEPS:"),
        "".join(f"    {line}" for line in NOTE.splitlines(keepends=True)),
        f"````markdown\n{NOTE}````\n",
        f"---\n\n{NOTE}\n---\n",
    ],
    ids=range(12),
)
def test_how_it_was_saved_changes_nothing(saved):
    assert read(saved) == read(NOTE)


HEADINGS = {
    "goal": "Current Task; Project Intent; What this is; What This Project Is; One-line summary; Focus; 我们在做什么;"
    "プロジェクト概要; Was ist Kontor?; Tache en cours",
    "summary": "Current State; Status; State; Where we are; Progress; 当前状态; 現在の状態; 지금 어디?; Etat actuel;"
    "Onde paramos; Letzter bekannter Zustand",
    "completed": "Completed This Session; Completed Work; What Has Been Done; What Changed; What was just accomplished;"
    "Shipped; What works; 一、已完成的功能; 完了したこと; Termine cette session; completedSteps",
    "attempted": "Failed Approaches (Don't Repeat These); What Didn’t Work; Dead Ends; Errors & attempts; 踩过的坑",
    "decisions": "Decisions Already Made; Key Architectural Decisions; Key decisions / findings; 关键架构决策记录;"
    "결정사항; Architektur-Entscheidungen; Decisão; Decisions (do not revisit)",
    "constraints": "Gotchas; The non-negotiables; Working Rules; Key user preferences; Known Edge Cases & Constraints;"
    "⚠️ Warnings; 주의사항; 注意事項; 已知限制; Coding-Konventionen; Files That Must Not Be Edited; DO NOT ASSUME",
    "open_questions": "Known Blockers; Blockers / Risks; Open items; Open Bugs / Known Issues; Uncertainties;"
    "当前卡在哪; Blocages; Bekannte Limitierungen; Decisions needed; Blockers / Gotchas; Blockers / how to resume",
    "planned": "What's Next; What is next 🚀; Immediate next step; Next Immediate Task; Remaining Work; Pending Work;"
    "What's Left; Start here next session; Current Queue; Not Yet Done; Not Completed; 下一步; 次のステップ;"
    "다음 할 일; Prochaines actions; Próximos passos; 下一步 / Next steps; 1️⃣ Next action; IV. To-do",
    "artifacts": "Relevant Files; Reference Files; Files Created/Modified; Active Source Files; Files Summary;"
    "Important Docs; File checklist; Repo layout; Files to Know; 主要ファイル; Fichiers modifies; Kritische Dateien",
    "checks": "What has NOT been tested; Not verified yet; Untested; Verified",
    "awaiting_approval": "awaiting_approval",
    "acceptance": "Acceptance criteria",
    "sources": "Sources",
    "return_when": "Return when",
    "allowed_next_action": "Allowed next action",
    "fields": "What is NOT committed; Partially completed; Almost done;"
    "Completed (not tested); Done (80%); Done: partly; Completed?; ❌ Done; Work in progress; Blockers (resolved);"
    "Next steps (outdated); Decisions (proposed); Next Session Prompt; Git status; Current work; Tasks",
}


@pytest.mark.parametrize(
    ("name", "heading"), [(name, heading.strip()) for name, text in HEADINGS.items() for heading in text.split(";")]
)
def test_a_heading_fills_one_field_in_any_letter_case(name, heading):
    for spelling in (heading, heading.upper(), heading.lower()):
        assert list(read(f"# Ledger\n\n## {spelling}\n- src/ledger.py\n")) == [name]


@pytest.mark.parametrize(
    "layout",
    [
        "Completed\n=========\n- Parser\n\nNext steps\n----------\n- Printer",
        "**Completed**\n- Parser\n**Next steps:**\n- Printer",
        "Completed:\n- Parser\nNext steps:\n- Printer",
        "**Done:** Parser\n**Next:** Printer\n---",
        "Done: Parser\nNext: Printer",
        "# Log\n> **Done:** Parser\n> **Next:** Printer",
        "## Done\nParser\n---\n## Next steps for the next agent\nPrinter",
        "- **Done**: Parser\n- **Next steps:**\n  - Printer",
        "## Done: Parser\n## Next step — Printer",
        "<completed_work>\n- Parser\n</completed_work>\n<next_action>Printer</next_action>",
        "<handoff>\n  <completed_work>\n  Parser\n  </completed_work>\n"
        "  <remaining_work>\n- Printer</remaining_work>\n</handoff>",
        "## Progress\n- [x] Parser\n- [ ] Printer",
        "## Next steps\n- [X] Parser\n- [ ] Printer",
        "## Completed\n- Parser\n### Not completed\n- Printer",
        "## Completed\n- Parser\n\n**Not done:** Printer",
        "# Project status\n## Done\nParser\n## Next\nPrinter",
        "# Retire the old API\n## Done\nParser\n## Next\nPrinter",
        "# Handoff: retire the old API\n## Done\nParser\n## Next\nPrinter",
    ],
)
def test_layouts(layout):
    assert read(layout) == {"completed": ["Parser"], "planned": ["Printer"]}


@pytest.mark.parametrize(
    "unfinished",
    [
        "- Printer (not finished)",
        "- Printer — in progress",
        "- TODO: Printer",
        "- Started the Printer",
        "<details>\n<summary>Older</summary>\n\n- Printer\n</details>",
        "- ❌ Printer",
        "- ~~Printer~~",
        "- [~] Printer",
        "- Did not get to the Printer",
        "- Output\n  - Printer is not yet wired in",
        "### Partly done\n- Printer",
        "### Printer (WIP)\nWrote half.",
        "### Printer\n**Status:** blocked on fonts\n\nWrote half.",
        "\n| Part | Status |\n|---|---|\n| Printer | needs fonts |",
        "```\nmake\n## Next steps\n- Printer",
    ],
)
def test_unfinished_work_is_kept_but_never_as_completed(unfinished):
    note = read(f"## Completed\n- Fixed the failed login (not the logout)\n{unfinished}")

    assert note["completed"] == ["Fixed the failed login (not the logout)"]
    assert "Printer" in str(note["fields"])


def test_a_nested_unticked_box_is_planned():
    note = read("## Done\n- [x] Output\n  - [x] CSV\n  - [ ] PDF")

    assert note == {"completed": ["Output\n- [x] CSV"], "planned": ["Output: PDF"]}


def test_a_subheading_is_an_item_unless_it_decides():
    note = read(
        "## What We Tried\n### Worked\n- Batching\n### Failed\n- Threads\n"
        "## Current State\nHalf way.\n### What has NOT been tested\n- Windows\n"
        "## Next steps\n### 1. Cache\n**Goal:** fewer reads\n### Later\n- Docs\n- Release\n"
        "## Blockers\n- [x] No key\n### Resolved\n- No disk\n"
    )

    assert note == {
        "completed": ["Batching"],
        "attempted": ["Threads"],
        "summary": "Half way.",
        "checks": [{"claim": "Windows", "result": "not_performed"}],
        "planned": ["Cache: **Goal:** fewer reads", "Later: Docs", "Later: Release"],
        "fields": {"Blockers": "- [x] No key", "Resolved": "- No disk"},
    }


def test_a_subheading_with_nothing_under_it_is_an_item():
    assert read("# Log\n## Done\n### 1. Wrote the parser\n### Fixes") == {"completed": ["Wrote the parser"]}


def test_a_date_or_a_no_is_not_an_item():
    assert read("**Completed:** 2026-03-01\n**Verified:** no") == {
        "fields": {"Completed": "2026-03-01", "Verified": "no"}
    }


def test_a_ban_is_put_before_its_own_list_only():
    assert read("## Rules\nDo not:\n- push\n\nKeep the logs.\n## Goal\nExport")["constraints"] == [
        "Keep the logs.",
        "Do not: push",
    ]


def test_a_check_has_passed_only_where_the_note_says_so():
    note = read("## Checks\n- lint: passed\n- types: failed\n- [ ] load\n- spelling")

    assert [check["result"] for check in note["checks"]] == ["passed", "failed", "not_performed"]
    assert note["fields"] == {"Checks": "- spelling"}


def test_only_paths_become_artifacts():
    note = read(
        "## Files\n- `a.py`, `b.py` — readers\n- **Plan**: [draft](docs/plan.md)\n- c/d.txt\n- The rest is as it was"
    )

    assert note["artifacts"] == [
        {"path": "a.py", "summary": "readers"},
        {"path": "b.py", "summary": "readers"},
        {"path": "docs/plan.md", "summary": "draft — Plan"},
        {"path": "c/d.txt"},
    ]
    assert note["fields"] == {"Files": "- The rest is as it was"}


@pytest.mark.parametrize(
    "placeholder",
    [
        *("", "TBD", "- None.", "_N/A_", "없음", "> (to be filled in)", "<describe the work>", "- [ ] ...", "1."),
        *("[What was done]", "{{steps}}", "<!-- List\n\n## them -->", "| A | B |\n|---|---|\n| - | TBD |"),
    ],
)
def test_a_title_and_placeholders_say_nothing(placeholder):
    sections = (f"## {heading}\n{placeholder}\n" for heading in ("Goal", "Completed", "Blockers", "Budget"))

    assert list(read_note("# Handoff\n**Status:** TBD\n\n" + "\n".join(sections))) == ["text"]


def test_none_with_a_reason_is_kept_but_is_not_an_item():
    note = read("## Blockers\nNone — the key arrived.\n## Rules\n- None of the tests may go")

    assert note == {"constraints": ["None of the tests may go"], "fields": {"Blockers": "None — the key arrived."}}


def test_plain_prose_is_where_we_left_off_and_a_farewell_is_no_rule():
    assert read("Got half way through the export.") == {"summary": "Got half way through the export."}
    assert read("## Rules\n- No deploys\n\nGood luck!")["constraints"] == ["No deploys"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Session 9", "Session 10"),
        ("2026-02-28", "March 1, 2026"),
        ("2026-03-01 9:00 am", "1 Mar 2026 14:00"),
        ("Previous session", "Session"),
    ],
)
def test_only_the_latest_session_is_read(old, new):
    parts = [f"## {old}\n### Next steps\n- Parser\n", f"## {new}\n### Next steps\n- Printer\n"]

    for order in (parts, parts[::-1]):
        assert read("# Log\n" + "".join(order)) == {
            "planned": ["Printer"],
            "fields": {old: "### Next steps\n\n- Parser"},
        }


@pytest.mark.parametrize(
    "text",
    [
        "## 01/02/2026\n### Next steps\n- Parser\n## 02/01/2026\n### Next steps\n- Printer",
        "# Handoff\n## Next steps\n- Parser\n# Handoff\n## Next steps\n- Printer",
        "## Next steps\n- Parser\n## Next steps\n- Printer",
        "## Next steps\n- Parser\n## Session 2\n### What's left\n- Printer",
    ],
)
def test_sessions_in_no_clear_order_are_kept_and_not_guessed_at(text):
    note = read(text)

    assert list(note) == ["fields"]
    assert len(note["fields"]) == 2


@pytest.mark.parametrize(
    ("kind", "heading", "name"),
    [
        ("note", "Next action", "planned"),
        ("transfer", "Next steps", "planned"),
        ("transfer", "Next action", "allowed_next_action"),
        ("Delegation", "Task", "allowed_next_action"),
    ],
)
def test_a_next_step_is_a_permission_only_in_a_handover(kind, heading, name):
    assert list(read(f"---\nkind: {kind}\n---\n## {heading}\nDraft it")) == [name]


def test_front_matter_and_sections_both_count():
    note = read(
        "---\nTask-ID: 014\nGoal: Export\nconstraints: No deploys\nnext_step: Draft\nbudget: 3\ntask: 2\n"
        "state: paused\ntext: mine\n---\n"
        "## Goal\nAs CSV\n## Rules\n- No mail\n## Allowed next action\nPublish\n## BUDGET\nTight"
    )

    assert note == {
        "task_ref": "014",
        "goal": "Export\n\nAs CSV",
        "constraints": ["No deploys", "No mail"],
        "allowed_next_action": "Draft",
        "fields": {
            "budget": 3,
            "task": 2,
            "state": "paused",
            "text": "mine",
            "Allowed next action": "Publish",
            "BUDGET (2)": "Tight",
        },
    }


@pytest.mark.parametrize("text", ["---\n## Goal\nExport\n---\n", "---\nGoal: Export", "---\n---\nGoal: Export"])
def test_a_leading_rule_is_not_front_matter(text):
    assert read(text)["goal"] == "Export"


def test_broken_front_matter_is_refused_with_its_line():
    assert "line 3" in refusal("---\nto: drafter\ngoal: a: b\n---\n").lower()
    assert "line 1 never ends" in refusal("---\nto: drafter\n\n## Goal\nExport")


def test_too_much_is_refused_with_the_limit():
    assert "5,000" in refusal("## Done\n" + "- Parser\n" * 5001)
    assert "5,000" in refusal("## Aside\nText\n" * 5001)
    assert "50,000" in refusal("a\n" * 50_001)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("ends_with_newline", [True, False])
def test_the_last_line_counts_towards_the_limit_however_it_ends(newline, ends_with_newline):
    def lines(count):
        return newline.join(["a"] * count) + newline * ends_with_newline

    assert normalised(lines(50_000)).count("a") == 50_000
    assert "50,000" in refusal(lines(50_001))


@pytest.mark.parametrize("opening", ["> ", "- ", "1. ", "[", "*", "<a1>\n", "|"])
def test_nothing_is_lost_in_or_after_deep_nesting(opening):
    note = read(f"## Aside\n{opening * 500}needle\n{'</a1>' if '<' in opening else ''}\n## Goal\nExport")

    assert "needle" in str(note["fields"])
    assert "Export" in str(note)


PIECES = st.sampled_from(
    [
        *("\n", "\n\n", "\r", "# ", "## ", "### ", "---\n", "===", "- ", "  - ", "1. ", "[ ] ", "[x] ", "> ", "```"),
        *("**", ":", ": ", "|", "\n|-|-|\n", "<goal>", "</goal>", "<!--", "-->", "(", ")", "\t", "    ", "`a.py`"),
        *("Goal", "Done", "Next steps", "Files", "Checks", "Status", "Phase", "Session 2", "2026-01-02", "TBD", "not "),
        *("kind: transfer\n", "fields: ", "\x00", "\ud800", "İ", "²", "\x0c", "\u2028"),
    ]
)


@seed(20)
@given(st.lists(PIECES | st.text(max_size=4), max_size=40).map("".join))
def test_any_text_is_read_or_refused(text):
    try:
        note = read_note(text)
    except Unreadable as error:
        outcome = error.message
    else:
        outcome = note
    assert isinstance(outcome, str) or outcome["text"].count("\n") >= text.count("\n")


SHARED_NOTES = {
    "01": "goal decisions constraints",
    "02": "goal constraints completed planned open_questions artifacts observations",
    "03": "",
    "04": "summary planned decisions constraints",
    "05": "planned constraints",
    "06": "completed checks planned open_questions decisions",
    "07": "completed artifacts",
    "08": "completed planned",
    "09": "summary phase constraints completed artifacts decisions open_questions planned",
}


@pytest.mark.skipif(not (SHARED / "notes").exists(), reason="The public notes are not beside this checkout.")
@pytest.mark.parametrize(("number", "names"), SHARED_NOTES.items())
def test_real_notes_fill_their_fields_and_lose_no_words(number, names):
    text = next((SHARED / "notes").glob(f"{number}-*.md")).read_text(encoding="utf-8")
    note = read(text)

    assert set(note) == {"fields", *names.split()}
    # Headings, labels and column names become field names; numbering and placeholders are not content.
    body = re.sub(r"(?m)^(#.*|\*\*\w+\W*\*\*|.*\n\|[-| ]+|\w+ \w+:$| *\d+\.|.*\(filled .*)", "", text)
    assert set(words(body)) <= set(words(str(note).replace("\\n", " ")))
