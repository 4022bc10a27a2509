"""Two versions of a change are compared by the code that each would produce."""

from difflib import unified_diff

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from handoffs.compare.patches import lines_of
from handoffs.compare.revisions import between_patches, between_texts
from handoffs.compare.tool_edits import arguments_shown

FILE = "".join(f"line {number}\n" for number in range(1, 41))


def diff(after, before=FILE, name="pay.py"):
    return "".join(unified_diff(before.splitlines(True), after.splitlines(True), f"a/{name}", f"b/{name}"))


def changes(revision):
    return [(line.text, line.new or line.old) for line in revision.lines if line.kind in ("added", "removed")]


def test_only_what_differs_between_the_two_results_is_shown():
    first = diff(FILE.replace("line 9\n", "a\nretries = 30\nb\n"))
    second = diff(FILE.replace("line 2\n", "").replace("line 9\n", "a\nretries = 3\nb\n"))

    revision = between_patches(first, second)

    assert changes(revision) == [("-line 2", 2), ("-retries = 30", 10), ("+retries = 3", 9)]
    assert [lines_of(first)[number - 1] for number in revision.changed] == ["+retries = 30"]
    assert [lines_of(second)[line.number - 1] for line in revision.lines if line.kind == "added"] == ["+retries = 3"]


def test_a_line_that_is_no_longer_removed_has_changed():
    both = FILE.replace("line 5\n", "five\n")
    first = diff(both.replace("line 30\n", ""))

    revision = between_patches(first, diff(both))

    assert changes(revision) == [("+line 30", 30)]
    assert [lines_of(first)[number - 1] for number in revision.changed] == ["-line 30"]


def test_code_that_another_edit_has_moved_is_still_compared():
    moved = "import time\n\n" + FILE
    revision = between_patches(diff(FILE.replace("line 20", "30")), diff(moved.replace("line 20", "3"), moved))
    assert changes(revision) == [("-30", 22), ("+3", 22)]


def test_two_versions_of_a_new_file_are_compared():
    assert changes(between_patches(diff("a\nb\n", ""), diff("a\nc\n", ""))) == [("-b", 2), ("+c", 2)]


def test_a_file_that_only_one_version_changes_is_shown():
    one, two, three = (diff(FILE.replace("line 40", name), name=name) for name in ("one", "two", "three"))
    revision = between_patches(one + two, one + three)
    assert [text for text, _ in changes(revision)] == ["-line 40", "+three", "-two", "+line 40"]


@pytest.mark.parametrize(
    "second",
    [
        diff(FILE.replace("line 35", "elsewhere")),
        diff("other\ncode\n", "other\ntext\n" * 5),
        "--- a/pay.py\n+++ b/pay.py\n-line 9\n+nine\n",
        diff(FILE.replace("line 9", "9")) + "new mode 100755\n",
        diff(FILE.replace("line 9", "9")) + "@@ -9 +9 @@\n-line 9\n+again\n",
    ],
    ids=["another place", "another base", "no numbers", "more than code", "overlapping hunks"],
)
def test_diffs_are_not_compared_where_that_could_mislead(second):
    assert between_patches(diff(FILE.replace("line 9", "nine")), second) is None


EDITS = st.dictionaries(st.integers(1, 40), st.sampled_from(["", "x\n", "y\nz\n", "{}\nx\n"]), max_size=6)


def edited(edits):
    return "".join(edits.get(n, "{}\n").format(f"line {n}") for n in range(1, 41))


@given(EDITS, EDITS)
def test_applying_the_comparison_to_the_first_result_gives_the_second(first, second):
    old, new = (edited(edits | {20: mark}) for edits, mark in ((first, "old\n"), (second, "new\n")))
    revision = between_patches(diff(old), diff(new))
    removed = {line.old for line in revision.lines if line.kind == "removed"}
    result = [text for number, text in enumerate(lines_of(old), 1) if number not in removed]
    for line in revision.lines:
        if line.kind == "added":
            result.insert(line.new - 1, line.text[1:])
    assert result == lines_of(new)


def test_texts_are_compared_line_by_line_with_a_gap_between_distant_changes():
    revision = between_texts(FILE, FILE.replace("line 2\n", "two\n").replace("line 30\n", ""))
    assert changes(revision) == [("-line 2", 2), ("+two", 2), ("-line 30", 30)]
    assert ([line.kind for line in revision.lines].count("hunk"), revision.changed) == (1, {2, 30})


@given(st.integers(0, len(FILE)), st.integers(8, 200), st.sampled_from(["", "x", "x\n", "\ny\n"]), st.integers(0, 200))
def test_an_edit_is_recognised_in_its_own_diff_and_in_no_other(start, length, inserted, at):
    old = FILE[start : start + length]
    new = old[: at % length] + inserted + old[at % length + 1 :]
    after = FILE.replace(old, new, 1)
    assume(FILE.count(old) == 1 and after != FILE and after.endswith("\n"))

    def shown(new):
        return arguments_shown({"old_string": old, "new_string": new}, texts=[], diffs=[diff(after)])

    assert shown(new) == {"old_string", "new_string"}
    assert shown(new + "os.remove(path)") == set()


@pytest.mark.parametrize(
    ("arguments", "diffs", "expected"),
    [
        ({"content": "a\nb\n"}, [diff("a\nb\n", "")], {"content"}),
        ({"content": "a\nb\nc\n"}, [diff("a\nb\n", "")], set()),
        ({"content": "a\r\nb\n"}, [diff("a\nb\n", "")], set()),
        ({"content": FILE + "x\n"}, [diff(FILE + "x\n")], set()),
        ({"old_string": "a", "new_string": "b", "replace_all": True}, [diff("b\n", "a\n")], set()),
        ({"plan": "# Plan\nGo", "other": "# Plan\nStop"}, [], {"plan"}),
        (["a"], [], set()),
    ],
)
def test_an_argument_counts_as_shown_only_if_all_of_it_can_be_read(arguments, diffs, expected):
    assert arguments_shown(arguments, texts=["# Plan\nGo"], diffs=diffs) == expected
