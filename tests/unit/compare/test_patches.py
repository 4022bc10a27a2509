import subprocess

import pytest

from handoffs.compare.patches import lines_of, read_patch


def places(*lines):
    return [(line.kind, line.file, line.old, line.new) for line in read_patch("\n".join(lines))]


def test_each_line_has_its_file_and_its_numbers():
    assert places(
        *("diff --git a/q.sql b/q.sql", "index 1..2", "--- a/q.sql", "+++ b/q.sql", "@@ -7,2 +9,2 @@ select"),
        *("", "--- a comment", "+++ b counter", "--- a/gone.txt", "+++ /dev/null", "@@ -1 +0,0 @@", "-last"),
    ) == [
        *[("file", "q.sql", None, None), ("other", "q.sql", None, None), *[("file", "q.sql", None, None)] * 2],
        *[("hunk", "q.sql", None, None), ("same", "q.sql", 7, 9), ("removed", "q.sql", 8, None)],
        *[("added", "q.sql", None, 10), *[("file", "gone.txt", None, None)] * 2, ("hunk", "gone.txt", None, None)],
        ("removed", "gone.txt", 1, None),
    ]


@pytest.mark.parametrize("quotes", ["true", "false"])
@pytest.mark.parametrize("name", ["plan b/q.sql", "café.txt", 'say "hi" \\ now', "tab\tbed", "a b/é b/x"])
def test_a_file_has_its_own_name_however_git_spells_it(tmp_path, name, quotes):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("new\n")
    command = ["git", "-c", f"core.quotePath={quotes}", "diff", "--no-index", "--src-prefix=a/", "--dst-prefix=b/"]
    diff = subprocess.run([*command, "/dev/null", name], cwd=tmp_path, capture_output=True, text=True).stdout

    assert {line.file for line in read_patch(diff)} == {name}


def test_a_renamed_file_has_its_new_name_and_one_with_a_line_break_stays_quoted():
    headers = ["diff --git a/old b/newer", 'diff --git a/old "b/caf\\303\\251"', 'diff --git "a/\\n" "b/\\n"']
    assert [file for _, file, *_ in places(*headers)] == ["newer", "café", '"b/\\n"']


def test_lines_beyond_a_hunks_count_keep_their_sign_but_get_no_number():
    assert places("@@ -1 +1 @@", "-a", "+b", "+c", "prose")[3:] == [
        ("added", "", None, None),
        ("other", "", None, None),
    ]


def test_only_a_line_feed_ends_a_line():
    assert lines_of("a\u2028b\x0cc\r\n\nd\n") == ["a\u2028b\x0cc", "", "d"]
