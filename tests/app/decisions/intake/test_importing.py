import errno
import json
import os
from collections import Counter

import pytest

from handoffs.errors import Unreadable
from handoffs.models import Handoff
from handoffs.parsing.files import read_documents
from handrail.cli import importing, main
from tests.support.clients import SHARED, texts

ASK = {"task_ref": "R-1", "kind": "delegation", "from": "lead", "to": "worker", "task": "Find the café"}
REPORT = {"task_ref": "R-1", "kind": "return", "from": "worker", "summary": "No\u2028luck"}
RUN = [ASK, REPORT] * 3


def lines(documents, end="\n"):
    return "".join(json.dumps(document, ensure_ascii=False) + end for document in documents)


@pytest.fixture
def load(project, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(importing, "open_database", lambda: None)
    monkeypatch.setattr(os, "environ", dict(os.environ))

    def load(text):
        path = tmp_path / "run.jsonl"
        path.write_text(text, encoding="utf-8")
        main(["import", str(path), "--project", "support"])
        return capsys.readouterr().out

    return load


def test_identical_lines_all_count_and_a_second_run_adds_only_what_is_new(load, agent):
    assert "Recorded 6 of 6" in load(lines(RUN))
    assert (agent.task("R-1")["loop"]["counts"]["repeats"], agent.cards()) == (3, [])

    assert "Recorded 0 of 6" in load(lines(RUN))
    assert "Recorded 1 of 7" in load(json.dumps([*RUN, ASK]))
    assert Counter(Handoff.objects.values_list("status", flat=True)) == {"recorded": 7}


def test_a_transfer_is_compared_with_the_one_that_happened_before_it_in_any_order_of_lines(load):
    def at(minute, kind="transfer"):
        when = f"2026-03-01T10:{minute}:00Z"
        return {"task_ref": "R-1", "kind": kind, "from": "a", "to": "b", "constraints": "Be brief", "occurred_at": when}

    load(lines([at(20), at(40, "note"), at(30), at(50), at(10), at(55), at(52)]))

    minutes = {row.pk: row.occurred_at.minute for row in Handoff.objects.all()}
    transfers = Handoff.objects.filter(kind="transfer")
    assert {minutes[row.pk]: minutes.get(row.follows) for row in transfers} == {
        20: None,
        30: 20,
        50: 30,
        10: None,
        55: 50,
        52: 50,
    }


def test_one_bad_line_stops_the_import_before_anything_is_stored(load):
    with pytest.raises(SystemExit, match=r"Line 241: `kind`.*Nothing was imported"):
        load(lines([*RUN * 40, {"kind": "teleport"}]))
    assert not Handoff.objects.exists()


@pytest.mark.parametrize(
    "content",
    [
        lines(RUN, "\r\n\r\n").encode("utf-8-sig"),
        lines(RUN, "\r").encode("utf-16"),
        lines(RUN[:2]).encode("utf-8-sig") + lines(RUN[2:]).strip().encode("utf-8-sig"),
        json.dumps(RUN, indent=2).encode(),
    ],
    ids=["windows", "utf-16", "joined", "array"],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, content):
    (tmp_path / "clean").write_bytes(lines(RUN).encode())
    (tmp_path / "saved").write_bytes(content)
    assert list(read_documents(tmp_path / "saved")) == list(read_documents(tmp_path / "clean"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"\n", "empty"), (b'{}\n{"a": "\x81"}', "Line 2"), (b'{}\n\n{"a": ', "line 3"), (b"[{}, 5]", "Item 2")],
)
def test_a_bad_file_names_the_place(tmp_path, content, cause):
    (tmp_path / "bad").write_bytes(content)
    with pytest.raises(Unreadable, match=cause):
        list(read_documents(tmp_path / "bad"))


@pytest.mark.slow
@pytest.mark.skipif(not (SHARED / "loops").exists(), reason="The Who&When runs are not beside this checkout.")
@pytest.mark.once
def test_loop_flags_agree_with_the_labels_of_real_runs(load, agent):
    assert "Recorded 910 of 910" in load((SHARED / "loops/runs.jsonl").read_text(encoding="utf-8"))

    flagged = {task["ref"] for task in agent.items("/tasks") if task["loop"]}
    looped = {ref for ref, label in json.loads((SHARED / "loops/labels.json").read_text()).items() if label}
    f1 = 2 * len(flagged & looped) / (len(flagged) + len(looped))
    print(f"F1 {f1:.3f}: {len(flagged & looped)} found, {len(flagged - looped)} false, {len(looped - flagged)} missed")
    assert f1 >= 0.89


def test_a_full_temporary_folder_stops_the_import_with_its_cause(load, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(importing.pickle, "dump", full)
    with pytest.raises(SystemExit, match=r"No space left on device\. Make room, or set TMPDIR"):
        load(lines(RUN))
    assert Handoff.objects.count() == 0


@pytest.fixture
def notes(load, tmp_path, capsys):
    def notes(files, *arguments, target=""):
        for name, text in files.items():
            (tmp_path / "notes" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "notes" / name).write_text(text, encoding="utf-8")
        main(["import", str(tmp_path / "notes" / target), "--project", "support", *arguments])
        return capsys.readouterr().out

    return notes


@pytest.mark.parametrize("name", ["HANDOFF.md", "HANDOFF"])
def test_a_markdown_note_is_imported_and_reaches_the_briefing(notes, agent, name):
    said = notes({name: "# Kiln\n## Next steps\n- Fire batch 4\n## Weather\nDamp"}, "--task", "K-1", target=name)

    assert "kept only as text: Weather" in said
    assert texts(agent.briefing("K-1")["planned"]) == ["Fire batch 4"]


def test_a_folder_gives_its_own_notes_once(notes, agent, tmp_path):
    files = {
        "b.md": "---\ntask_ref: B\n---\n## Done\n- Glazed",
        ".claude/a.MD": "## Done\n- Fired",
        "empty.md": "\n",
        "node_modules/x/README.md": "# Theirs",
        "data.json": "{",
    }
    said = notes(files, "--task", "A")
    (tmp_path / "notes/link.md").symlink_to(tmp_path / "notes/data.json")

    assert "empty.md: skipped" in said
    assert "Recorded 2 of 2" in said
    assert [texts(agent.briefing(ref)["completed"]) for ref in "AB"] == [["Fired"], ["Glazed"]]
    assert "Recorded 0 of 2" in notes({}, "--task", "A")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.md": "## Done\n- Fired", "old/b.md": "---\nto: x\n\n## Goal\nGlaze"}, r"old/b\.md: The front matter"),
        ({"a.txt": "Fired"}, "no Markdown files"),
    ],
)
def test_a_folder_that_cannot_be_read_whole_imports_nothing(notes, files, cause):
    with pytest.raises(SystemExit, match=f"{cause}.*Nothing was imported"):
        notes(files)
    assert not Handoff.objects.exists()
