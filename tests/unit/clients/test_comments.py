from handrail_client.comments import with_comments


def test_a_comment_on_a_diff_names_the_place_in_the_file():
    comment = {"artifact": "change.diff", "line": 7, "quote": "+    retries = 30", "text": "Three is enough."}

    told = with_comments("Approved.", [comment | {"file": "src/pay.py", "file_line": 14}, comment])

    assert told.split("\n\n") == [
        "Approved.",
        "A reviewer commented on src/pay.py, line 14:\n> +    retries = 30\nThree is enough.",
        "A reviewer commented on change.diff, line 7:\n> +    retries = 30\nThree is enough.",
    ]
