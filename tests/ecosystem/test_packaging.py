"""However Handrail is installed, its demo serves every page and does the main job."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.clients import Api, http
from tests.support.crawling import crawl
from tests.support.environments import UV
from tests.support.servers import Running, Server, clean_environment
from tests.support.waiters import Waiter

ROOT = Path(__file__).parents[2]
PACKAGES = ("handrail", "decisions", "handoffs")


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def wheel(folder):
    # By way of the source archive.
    run(sys.executable, "-m", "build", "--installer", "uv", "--outdir", folder / "dist", ROOT)
    return next((folder / "dist").glob("*.whl"))


def files_in(*folders):
    """The checkout's files as they are now, committed or not."""
    names = run("git", "ls-files", "--cached", "--others", "--exclude-standard", *folders, cwd=ROOT).splitlines()
    return [name for name in names if (ROOT / name).is_file()]


def git_url(folder):
    copy = folder / "repository"
    for name in files_in():
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Copy"]):
        run(*git, *step, cwd=copy)
    return f"git+{copy.as_uri()}"


def use_the_demo(server):
    with http(server.printed(r"Handrail is at (\S+)")) as browser:

        def submit(path, **fields):
            fields["csrfmiddlewaretoken"] = browser.cookies["handrail_csrf"]
            return browser.post(path, data=fields, follow_redirects=True)

        link = server.printed(r"Open the demo.*\n\s+(\S+)")
        browser.get(link)
        submit(link)
        pages = list(crawl(browser, "/", "/p/demo/tasks/SUP-9", most=1, most_with_a_query=0))
        assert len(pages) > 20
        assert {page.path: page.status for page in pages if page.status != 200} == {}
        assets = {path for page in pages for path in re.findall(r'"(/static/[^"]+)"', page.source)}
        assert {Path(asset).suffix for asset in assets} == {".css", ".js", ".svg", ".json", ".png"}
        assert {browser.get(path).status_code for path in assets} == {200}

        agent = Api(server.printed(r"HANDRAIL_KEY=(\S+)"), str(browser.base_url))
        body = re.search(r"curl .*?-d '(.*?)'", (ROOT / "README.md").read_text(), re.DOTALL)[1]
        assert body == server.printed(r"-d '(.*)'")
        handoff = agent.post("/handoffs", body).json()
        assert handoff["review"]["id"] in browser.get("/").text
        with Waiter(agent, f"/handoffs/{handoff['id']}") as waiter:
            submit(f"{handoff['review']['url']}/verdict", verdict="approve", digest=handoff["review"]["digest"])
            assert waiter.answer()["status"] == "approved"
    assert "Traceback" not in server.output


@pytest.mark.parametrize("source", [wheel, pytest.param(git_url, marks=pytest.mark.long)])
def test_the_installed_demo_does_the_main_job(tmp_path, source):
    env, bin = clean_environment(HANDRAIL_DATA=str(tmp_path / "data")), tmp_path / "env" / "bin"
    run(*UV, "venv", "--python", sys.executable, bin.parent)
    run(*UV, "pip", "install", "--python", bin.parent, "-c", ROOT / "requirements.txt", source(tmp_path), env=env)

    # Some templates are only for mail or for a rare card, so no page would miss them.
    [installed] = bin.parent.glob("lib/*/site-packages")
    assert [name for name in files_in(*PACKAGES) if not (installed / name).is_file()] == []
    with Server(env, "--demo", command=[bin / "handrail"], cwd=tmp_path) as server:
        use_the_demo(server)


@pytest.mark.long
def test_the_two_commands_of_the_readme_work_in_a_new_clone(tmp_path):
    assert re.findall(r"^(make \w+) +#", (ROOT / "README.md").read_text(), re.MULTILINE) == ["make run", "make test"]
    clone, env = tmp_path / "clone", clean_environment(HANDRAIL_DATA=str(tmp_path / "data"))
    # If this test was started by `make`, these would pass its ARGS on.
    env = {name: value for name, value in env.items() if not name.startswith(("MAKE", "MFLAGS", "ARGS", "PYTEST"))}
    run("git", "clone", "-q", git_url(tmp_path).removeprefix("git+"), clone)

    serve = ["make", "run", "ARGS=--port 0"]
    with Running(serve, env, ready="Its data is in", cwd=clone, seconds=900) as server:
        use_the_demo(server)
    # One file stands for the suite, which has this test in it.
    tested = run("make", "test", "ARGS=tests/app/test_event_table.py", cwd=clone, env=env)

    assert re.search(r"### SQLite.* passed.*### PostgreSQL", tested, re.DOTALL), tested
    assert run("git", "status", "--porcelain", cwd=clone) == ""
