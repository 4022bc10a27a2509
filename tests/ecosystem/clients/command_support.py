"""The Python client as its users get it: built as a wheel, and installed with nothing else."""

import functools
import os
import subprocess
import sys
from contextlib import ExitStack

from tests.support.environments import ROOT, UV, agent_environment, built_once
from tests.support.programs import eventually

CLIENT = ROOT / "clients/python"


@functools.cache
def installed():
    def build(folder):
        subprocess.run([*UV, "venv", "--python", sys.executable, folder], check=True)
        # From the source distribution, which is how a build would notice a file that was left out.
        subprocess.run([*UV, "build", CLIENT, "--out-dir", folder / "dist"], check=True)
        install = [*UV, "pip", "install", "--python", folder, "--compile-bytecode", "-c", ROOT / "requirements-dev.txt"]
        subprocess.run([*install, *(folder / "dist").glob("*.whl")], check=True)

    sources = [
        CLIENT / "pyproject.toml",
        ROOT / "requirements-dev.txt",
        *sorted(CLIENT.glob("handrail_client/**/*.py")),
    ]
    return built_once("python-client-wheel", sources, build) / "bin"


class Shell(ExitStack):
    def __init__(self, agent, folder):
        super().__init__()
        self.folder = folder / "my repository"
        self.folder.mkdir()
        ours = {
            name: value for name, value in agent_environment(agent).items() if not name.startswith(("GIT", "CLAUDE"))
        }
        self.env = ours | {
            "PATH": f"{installed()}{os.pathsep}{os.environ['PATH']}",
            "XDG_STATE_HOME": str(folder / "state"),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            **dict.fromkeys(("GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"), "coder"),
            **dict.fromkeys(("GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"), "coder@example.com"),
        }
        self.git("init", "-q", "-b", "main")
        (self.folder / ".handrail").write_text("task = SUP-1\n")

    def start(self, *command, cwd=None, **variables):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen(command, cwd=cwd or self.folder, env=self.env | variables, encoding="utf-8", **pipes)
        self.enter_context(process)
        self.callback(process.kill)
        return process

    def run(self, *command, input="", **options):
        return ended(self.start(*command, **options), input)

    def agent(self, *arguments, **options):
        return self.run("handrail-agent", *arguments, **options)

    def git(self, *arguments):
        done = self.run("git", *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()


def ended(process, input=None):
    stdout, stderr = process.communicate(input, timeout=60)
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def asked(person, process):
    """The handoff for which this process waits."""
    cards = eventually(lambda: person.cards() or process.poll() is not None)
    assert process.poll() is None, ended(process)
    return person.get(f"/handoffs/{cards[0]['handoff']}").json()


def outcomes(person):
    """The state of each action's operation, oldest first."""
    return [(item["operation"] or {}).get("state") for item in person.items("/handoffs")]
