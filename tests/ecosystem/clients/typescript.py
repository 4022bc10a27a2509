"""The TypeScript client, built, and the cases in its `tests` folder, run in Node against a real server."""

import json
import re
import subprocess
from contextlib import contextmanager

from tests.support.environments import QUIET, ROOT, agent_environment, built_once, node_path
from tests.support.programs import eventually
from tests.support.servers import clean_environment

PACKAGE = ROOT / "clients/typescript"


def run(*command, cwd=PACKAGE, **variables):
    env = clean_environment(**QUIET, PATH=node_path(PACKAGE), **variables)
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def built():
    """A PATH with Node 22, once `dist` is up to date."""
    sources = [PACKAGE / "tsconfig.json", PACKAGE / "package-lock.json", *sorted((PACKAGE / "src").rglob("*.ts"))]
    built_once("typescript-client", sources, lambda _: run("tsc"))
    return node_path(PACKAGE)


def cases_in(*files):
    text = "".join((PACKAGE / "tests" / file).read_text() for file in files)
    names = re.findall(r'^\s*test\("(.+?)", ', text, re.MULTILINE)
    assert len(names) == len(re.findall(r"^\s*test\(", text, re.MULTILINE)) > 0
    return names


@contextmanager
def node(*arguments, env, cwd=PACKAGE):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["node", *arguments], cwd=cwd, env=env, text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def runner(*files):
    """Yields a function that runs one of the files' cases. They all share one process."""
    with node("tests/runner.mjs", *files, env=clean_environment(**QUIET, PATH=built())) as process:

        def run_case(name, agent, admin, folder, **given):
            world = {"url": agent.url, "key": agent.key, "adminKey": admin.key, "folder": str(folder), **given}
            print(json.dumps({"name": name, **world}), file=process.stdin, flush=True)
            result = next((line for line in process.stdout if line.startswith("RESULT ")), None)
            assert result, "Node ended before the case did."
            failure = json.loads(result.removeprefix("RESULT "))
            assert not failure, failure

        yield run_case


def run_example(file, agent, reviewer, cwd=PACKAGE):
    """Approve the one thing that it waits for, and return what it printed after that."""
    with node(file, cwd=cwd, env=agent_environment(agent, PATH=built())) as process:
        assert process.stdout.readline().startswith("Waiting for a person: http")
        [card] = eventually(reviewer.cards)
        reviewer.approve(card)
        output = process.communicate(timeout=120)[0]
    assert process.returncode == 0
    return output.splitlines()
