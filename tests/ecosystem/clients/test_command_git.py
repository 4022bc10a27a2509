import math
import shlex

import psutil
import pytest
from handrail_client.command.parser import parser
from handrail_client.command.pushes import _patience

from tests.ecosystem.clients.command_support import asked, ended, outcomes
from tests.ecosystem.clients.python_support import allow_actions
from tests.support.programs import eventually


@pytest.fixture
def remote(shell, tmp_path):
    """Gives the branches of a bare repository that has the first commit, from a clone that has the hook."""
    shell.git("init", "-q", "--bare", tmp_path / "remote.git")
    shell.git("remote", "add", "origin", tmp_path / "remote.git")
    commit(shell, "Begin")
    shell.git("push", "-q", "origin", "main")
    assert shell.agent("git", "install").returncode == 0
    return lambda: {ref: sha for sha, ref in map(str.split, shell.git("ls-remote", "--heads", "origin").splitlines())}


def commit(shell, subject):
    shell.git("commit", "-q", "--allow-empty", "-m", subject)
    return shell.git("rev-parse", "HEAD")


def subjects(commits):
    return [line.split(" ", 1)[1].removesuffix(" (coder)") for line in commits]


def test_a_push_waits_and_its_card_lists_the_commits(shell, remote, reviewer):
    before = remote()
    commit(shell, "Prüfe <b>alles</b>")
    head = commit(shell, "Ship it")
    process = shell.start("git", "push", "origin", "main")

    action = asked(reviewer, process)

    [update] = action["document"]["arguments"]["updates"]
    assert (subjects(update["commits"]), update["to"]) == (["Ship it", "Prüfe <b>alles</b>"], head)
    assert action["document"]["summary"] == "Push to origin: update main with 2 new commits"
    assert update["commits"][0] in reviewer.browser.read(action["review"]["url"].removeprefix(reviewer.url))
    assert remote() == before
    reviewer.approve(action)
    assert (ended(process).returncode, remote()) == (0, {"refs/heads/main": head})
    assert shell.run("git", "push", "origin", "main").returncode == 0
    eventually(lambda: outcomes(reviewer) == ["succeeded"])


def test_a_push_shows_its_changes_and_git_prints_the_comments_on_them(shell, remote, reviewer):
    def diffs(*refs):
        process = shell.start("git", "push", "origin", *refs)
        action = asked(reviewer, process)
        found = {each["path"]: each["content"] for each in action["document"]["artifacts"]}
        line = found["größe.py"].splitlines().index("+a = 1") + 1
        reviewer.reject(action, "", comments=[{"artifact": "größe.py", "line": line, "text": "Use two."}])
        assert "größe.py, line 1:\n> +a = 1\nUse two." in ended(process).stderr
        return found

    (shell.folder / "größe.py").write_text("a = 1\n")
    (shell.folder / "data.csv").write_text("1,2,3\n" * 200_000)
    shell.git("config", "diff.noprefix", "true")
    shell.git("add", "größe.py", "data.csv")
    commit(shell, "Add")

    update = diffs("main")
    assert update == diffs("main:refs/heads/new")
    assert list(update) == ["Files that are not shown (1)", "größe.py"]
    assert "data.csv" in update["Files that are not shown (1)"]


@pytest.fixture
def ssh(shell, remote, tmp_path):
    """Reach the remote through a stand-in for ssh. It gives a function that hangs up the open connection."""
    pid = tmp_path / "ssh.pid"
    stand_in = f'echo $$ > {shlex.quote(str(pid))}; eval "exec $2"'
    shell.env |= {"GIT_SSH_COMMAND": f"exec sh -c {shlex.quote(stand_in)} ssh", "GIT_SSH_VARIANT": "simple"}
    shell.git("remote", "set-url", "origin", f"remote.invalid:{tmp_path / 'remote.git'}")
    return lambda: psutil.Process(int(pid.read_text())).terminate()


@pytest.mark.parametrize("how", ["the remote hangs up", "git is stopped", "the time is up"])
def test_an_approval_that_comes_too_late_for_one_push_is_used_by_the_next(shell, remote, ssh, reviewer, how):
    before, head = remote(), commit(shell, "Ship it")
    hook = shell.folder / ".git/hooks/pre-push"
    if how == "the time is up":
        hook.write_text(hook.read_text().replace("pre-push", "pre-push --timeout 0.1"))
    process = shell.start("git", "push", "origin", "main")
    [card] = eventually(reviewer.cards)
    if how != "the time is up":
        (ssh if how == "the remote hangs up" else process.terminate)()

    assert "nothing was pushed. Push again" in ended(process).stderr
    reviewer.approve(card)
    assert (remote(), outcomes(reviewer)) == (before, [None])

    shell.git("push", "origin", "main")
    assert remote() == {"refs/heads/main": head}
    eventually(lambda: outcomes(reviewer) == ["succeeded"])


@pytest.mark.parametrize(
    ("url", "seconds"),
    [
        ("git@git.example:a.git", 240),
        ("ssh://git.example/a", 240),
        ("https://git.example/a", math.inf),
        ("../a", math.inf),
    ],
)
def test_the_hook_waits_four_minutes_where_git_holds_a_connection_open(url, seconds):
    assert _patience(parser().parse_args(["git", "pre-push", "origin", url])) == seconds


def test_a_dry_run_and_a_push_that_the_remote_refuses_are_not_successes(shell, remote, reviewer, tmp_path):
    commit(shell, "Ship it")
    refusal = tmp_path / "remote.git/hooks/pre-receive"
    refusal.parent.mkdir(exist_ok=True)
    refusal.write_text("#!/bin/sh\nexit 1\n")
    refusal.chmod(0o755)
    # By its address, so that there is no remote-tracking branch to go by.
    push = ("git", "push", tmp_path / "remote.git", "main")
    process = shell.start(*push, "--dry-run")
    action = reviewer.approve(asked(reviewer, process))
    assert ended(process).returncode == 0
    assert "pre-receive hook declined" in shell.run(*push).stderr
    refusal.unlink()
    assert shell.run(*push).returncode == 0

    eventually(lambda: outcomes(reviewer) == ["succeeded"])
    attempts = reviewer.reread(action)["operation"]["attempts"]
    assert [attempt["state"] for attempt in attempts] == ["failed", "failed", "succeeded"]


def test_a_new_branch_a_forced_push_and_a_deletion_are_told_apart(shell, remote, admin):
    allow_actions(admin)

    def push(*arguments):
        shell.git("push", "origin", *arguments)
        document = admin.items("/handoffs")[-1]["document"]
        return document["summary"].removeprefix("Push to origin: "), document["arguments"]["updates"][0]

    commit(shell, "Try")
    summary, update = push("HEAD:refs/heads/idea")
    assert (summary, subjects(update["commits"])) == ("create idea with 1 new commit", ["Try"])

    shell.git("commit", "-q", "--amend", "--allow-empty", "-m", "Try again")
    summary, update = push("+HEAD:idea")
    assert (summary, subjects(update["discards"])) == ("FORCE-PUSH idea with 1 new commit", ["Try"])

    shell.git("-C", "../remote.git", "branch", "-f", "idea", unfetched(shell))
    assert "not been fetched" in push("+HEAD:idea")[1]["discards"][0]

    assert push(":idea")[0] == "delete idea"
    assert list(remote()) == ["refs/heads/main"]
    eventually(lambda: outcomes(admin) == ["succeeded"] * 4)


def unfetched(shell):
    return shell.git("-C", "../remote.git", "commit-tree", "-m", "From elsewhere", "-p", "idea", "idea^{tree}")


def test_nothing_is_pushed_after_an_edit_or_a_rejection_or_without_a_key(shell, remote, reviewer):
    before = remote()
    commit(shell, "Ship it")
    verdicts = {"approve": {"edit": {"arguments": {"remote": "staging"}}}, "reject": {"reason": "Not yet"}}
    for (verdict, fields), words in zip(verdicts.items(), ("nothing was pushed", "Not yet"), strict=True):
        process = shell.start("git", "push", "origin", "main")
        reviewer.verdict(asked(reviewer, process), verdict, **fields)
        assert words in ended(process).stderr

    assert "HANDRAIL_KEY" in shell.run("git", "push", "origin", "main", HANDRAIL_KEY="").stderr
    assert remote() == before


def test_a_password_in_the_remotes_address_is_not_sent(shell, admin):
    allow_actions(admin)
    line, url = f"(delete) {'0' * 40} refs/heads/old {'a' * 40}\n", "https://coder:p@ss@git.example/a.git"

    assert shell.agent("git", "pre-push", url, url, input=line).returncode == 0

    arguments = admin.items("/handoffs")[0]["document"]["arguments"]
    assert arguments["remote"] == arguments["url"] == "https://git.example/a.git"


def test_someone_elses_hook_is_left_alone(shell):
    hook = shell.folder / ".git/hooks/pre-push"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text("#!/bin/sh\nmake test\n")

    done = shell.agent("git", "install")

    assert (done.returncode, hook.read_text(), "git pre-push" in done.stderr) == (90, "#!/bin/sh\nmake test\n", True)
