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


def test_lines_beyond_a_hunks_count_keep_their_sign_but_get_no_number():
    assert places("@@ -1 +1 @@", "-a", "+b", "+c", "prose")[3:] == [
        ("added", "", None, None),
        ("other", "", None, None),
    ]


def test_only_a_line_feed_ends_a_line():
    assert lines_of("a\u2028b\x0cc\r\n\nd\n") == ["a\u2028b\x0cc", "", "d"]
