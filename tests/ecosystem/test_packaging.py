"""Installed into an empty environment outside the checkout, the demo does the main job."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.clients import Api, http
from tests.support.environments import UV
from tests.support.servers import Server, clean_environment
from tests.support.waiters import Waiter

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def wheel(folder):
    # By way of the source archive.
    run(sys.executable, "-m", "build", "--installer", "uv", "--outdir", folder / "dist", ROOT)
    return next((folder / "dist").glob("*.whl"))


def git_url(folder):
    """A repository of the files as they are now, committed or not."""
    copy = folder / "repository"
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Copy"]):
        run(*git, *step, cwd=copy)
    return f"git+{copy.as_uri()}"


@pytest.mark.parametrize("source", [wheel, pytest.param(git_url, marks=pytest.mark.long)])
def test_the_installed_demo_does_the_main_job(tmp_path, source):
    env, bin = clean_environment(HANDRAIL_DATA=str(tmp_path / "data")), tmp_path / "env" / "bin"
    run(*UV, "venv", "--python", sys.executable, bin.parent)
    run(*UV, "pip", "install", "--python", bin.parent, "-c", ROOT / "requirements.txt", source(tmp_path), env=env)

    with Server(env, "--demo", command=[bin / "handrail"], cwd=tmp_path) as server, http(server.url) as browser:

        def submit(path, **fields):
            fields["csrfmiddlewaretoken"] = browser.cookies["handrail_csrf"]
            return browser.post(path, data=fields, follow_redirects=True)

        link = server.printed(r"Open the demo.*\n\s+(\S+)")
        browser.get(link)
        inbox = submit(link).text
        assets = re.findall(r'"(/static/[^"]+)"', inbox)
        assert {Path(asset).suffix for asset in assets} == {".css", ".js", ".svg", ".json", ".png"}
        assert {browser.get(path).status_code for path in [*assets, "/p/demo/tasks/SUP-9"]} == {200}

        agent = Api(server.printed(r"HANDRAIL_KEY=(\S+)"), server.url)
        body = re.search(r"curl .*?-d '(.*?)'", (ROOT / "README.md").read_text(), re.DOTALL)[1]
        assert body == server.printed(r"-d '(.*)'")
        handoff = agent.post("/handoffs", body).json()
        assert handoff["review"]["id"] in browser.get("/").text
        with Waiter(agent, f"/handoffs/{handoff['id']}") as waiter:
            submit(f"{handoff['review']['url']}/verdict", verdict="approve", digest=handoff["review"]["digest"])
            assert waiter.answer()["status"] == "approved"
