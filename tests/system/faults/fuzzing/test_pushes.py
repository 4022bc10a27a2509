"""What the pre-push hook reads from git: refs, commits, diffs and the remote's list of refs."""

import os

import pytest
from handrail_client.command import exits, push_process
from hypothesis import assume, given
from hypothesis import strategies as st

from handoffs.compare.patches import lines_of, read_patch
from tests.support.crawling import Html
from tests.support.hooks import FILE, LINK, NO_COMMIT, PROGRAM, command, commit, git, repository  # noqa: F401
from tests.system.faults.fuzzing.inputs import a_byte, a_word, as_bytes, fuzz, made_of, spoilt

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("repository")]

CODE = "def pay():\n    send('<blink>')\n-- a/old.py\n++ b/new.py\ndiff --git a/x b/x\n@@ -1 +1 @@\n"
BEFORE = {b"pay.py": (FILE, CODE.encode()), b"old.py": (FILE, b"stop()\n")}
IN_NAMES = ["pay.py", "a", " b/", " ", "/", '"', "'", "\\", "\t", "\n", "é", "\u202e", "\udcfe", "\udcff", "<blink>"]
IN_REFS = ["main", "a/b", "é", "\xa0", "\x85", "\u2028", "\u3000", "\udcff", "<blink>", "'", "-", "%s"]
# What a user's settings or the repository's own files can say about diffs.
SETTINGS = [
    *("", "noprefix = true", "context = 0", "suppressBlankEmpty = true", "external = false", "renames = copies"),
    *("orderFile = missing", "mnemonicPrefix = true"),
]
ATTRIBUTES = ["", "* -diff", "*.py binary"]

names = made_of(IN_NAMES, 1).filter(lambda name: all(name.split("/"))).map(os.fsencode)
contents = st.one_of(st.just(CODE.encode()), spoilt(a_word, CODE).map(as_bytes), spoilt(a_byte, CODE.encode()))
changes = st.dictionaries(
    st.just(b"pay.py") | names,
    st.tuples(st.sampled_from([FILE, FILE, PROGRAM, LINK]), contents),
    min_size=1,
    max_size=3,
)


def lines_in(content):
    return set(lines_of(content.decode(errors="replace")))


def test_a_push_waits_on_a_card_that_shows_each_changed_file_once(command, repository, admin):  # noqa: F811
    old = commit(BEFORE)
    known = set().union(*(lines_in(content) for _, content in BEFORE.values()))

    @fuzz(8, 300)
    @given(changes, spoilt(a_word, "Pay <blink>\n\nTwice"), st.sampled_from(SETTINGS), st.sampled_from(ATTRIBUTES))
    def check(files, message, setting, attributes):
        assume(not any(other.startswith(name + b"/") for name in files for other in files))
        new = commit(files, old, as_bytes(message))
        (repository / ".git/config").write_text(f"[diff]\n{setting}\n")
        (repository / ".gitattributes").write_text(attributes)

        code, said, request = command.push(b"refs/heads/main", old, new)

        assert (code, request and request["status"]) == (exits.STILL_PENDING, "pending"), said
        assert len(request["document"]["arguments"]["updates"][0]["commits"]) == 1
        artifacts = request["document"]["artifacts"]
        diffs = {artifact["path"]: list(read_patch(artifact["content"])) for artifact in artifacts}
        assert len(diffs) == len(artifacts)
        for name, (mode, content) in files.items():
            if BEFORE.get(name) != (mode, content):
                text = os.fsdecode(name)
                [lines] = [diffs[path] for path in (text, repr(text)) if path in diffs]
                added = {line.text[1:] for line in lines if line.kind == "added"}
                assert b"\0" in content or lines_in(content) - known <= added <= lines_in(content)
        assert not Html(admin.browser.read(f"/p/support/handoffs/{request['id']}")).all("blink")
        admin.reject(request)

    check()


def test_any_ref_that_git_accepts_can_be_asked_for_and_found_on_the_remote(command, admin):  # noqa: F811
    new = commit(BEFORE)

    @fuzz(5, 150)
    @given(st.sampled_from([b"refs/heads/", b"refs/tags/"]), made_of(IN_REFS, 1).map(os.fsencode))
    def check(folder, name):
        git("update-ref", ref := folder + name, new)

        code, said, request = command.push(ref, NO_COMMIT, new)

        assert (code, request and request["status"]) == (exits.STILL_PENDING, "pending"), said
        [update] = request["document"]["arguments"]["updates"]
        assert os.fsencode(update["ref"]) == ref or b"\xff" in ref
        assert push_process._refs_on_remote(".", [update["ref"]]) == [new]
        git("update-ref", "-d", ref)
        assert push_process._refs_on_remote(".", [update["ref"]]) == [None]
        admin.reject(request)

    check()


def test_spoilt_input_from_git_never_lets_a_push_through(command, admin):  # noqa: F811
    old = commit(BEFORE)
    new, blob = commit({}, old), git("rev-parse", f"{old}:pay.py")
    pairs = [(new, old), (old, new), (new, NO_COMMIT), (NO_COMMIT, old), (new, "a" * 40), (blob, old), (new, blob)]
    lines = [f"HEAD {after} refs/tags/v1 {before}\n" for after, before in pairs]

    @fuzz(10, 300)
    @given(spoilt(a_word, *lines, "".join(lines)))
    def check(text):
        assume(text.strip())
        options = ("--task", command.new_task(), "--timeout", "0")
        code, said = command.run("git", "pre-push", *options, "origin", ".", input=as_bytes(text))
        assert code in (exits.STILL_PENDING, exits.ERROR)
        assert said.replace("\n", "").isprintable()
        assert said

    check()
    assert admin.cards()
