"""The real Claude Code and Codex, from their npm packages, each in a home folder and an environment of its own."""

import functools
import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from tests.ecosystem.clients.command_support import installed
from tests.ecosystem.coding_agents.scripted_model import scripted_model
from tests.support.environments import node_path

HERE = Path(__file__).parent
_CLAUDE_QUIET = (
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL",
    "DISABLE_AUTOUPDATER",
    "DISABLE_ERROR_REPORTING",
    "DISABLE_TELEMETRY",
)
_CODEX_CONFIG = """
model = "{model}"
model_provider = "scripted"
approval_policy = "never"
sandbox_mode = "danger-full-access"
allow_login_shell = false
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
projects.{project}.trust_level = "trusted"
model_providers.scripted = {{ name = "scripted", base_url = "{url}/v1", env_key = "SCRIPTED_KEY" }}
{more}

[features]
api_key_model_discovery = false
apps = false
daemon_auto_start = false
daemon_updates = false
model_catalog_lookup = false
plugins = false
remote_plugin = false
shell_snapshot = false
"""
# It does nothing but note its call. `terraform fail` fails, and `terraform wait` waits for the file `go`.
_STAND_IN = """#!/bin/sh
echo "$*" >> "$HOME/runs"
case "$*" in *wait*) until [ -e "$HOME/go" ]; do sleep 0.05; done;; esac
case "$*" in *fail*) exit 1;; esac
echo "stand-in ran $*"
"""


@functools.cache
def _program(pattern):
    """The native program for this platform. It needs neither Node nor the package's install script."""
    node_path(HERE)
    return min((HERE / "node_modules").glob(pattern))


class Workstation(ExitStack):
    """A project, the installed client, and a stand-in for `terraform`. It inherits no environment variable."""

    def __init__(self, folder, agent=None):
        super().__init__()
        self.project, self.home, programs = folder / "my project", folder / "home", folder / "bin"
        for each in (self.project, self.home, programs, folder / "tmp"):
            each.mkdir()
        (programs / "terraform").write_text(_STAND_IN)
        (programs / "terraform").chmod(0o755)
        self.env = {
            "PATH": f"{programs}{os.pathsep}{os.defpath}",
            "HOME": str(self.home),
            "TMPDIR": str(folder / "tmp"),
            "SHELL": shutil.which("bash"),
            "DO_NOT_TRACK": "1",
            **({"HANDRAIL_URL": agent.url, "HANDRAIL_KEY": agent.key} if agent else {}),
        }
        subprocess.run([shutil.which("git"), "init", "-q"], cwd=self.project, env=self.env, check=True)
        (self.project / ".handrail").write_text("task = SUP-1\n")

    @property
    def runs(self):
        """The arguments of each run of the stand-in."""
        return (self.home / "runs").read_text().splitlines() if (self.home / "runs").exists() else []

    def install(self, agent, *rules):
        command = [installed() / "handrail-agent", agent, "install", *rules]
        subprocess.run(command, cwd=self.project, env=self.env, check=True)

    def edit_settings(self, name, old, new):
        text = (self.project / name).read_text()
        assert old in text
        (self.project / name).write_text(text.replace(old, new))

    def claude(self, replies, *arguments, bank=False):
        """Start Claude Code. Its own permissions allow every call, so only a hook or a deny rule can stop one."""
        model = self.enter_context(scripted_model(replies))
        variables = dict.fromkeys(_CLAUDE_QUIET, "1") | {
            "CLAUDE_CONFIG_DIR": str(self.home / ".claude"),
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_API_KEY": "dummy",
            "ENABLE_TOOL_SEARCH": "false",
        }
        allowed = ("--permission-mode", "default", "--allowedTools", "Bash,Edit,Write,Read,mcp__my-bank")
        servers = {"my-bank": {"command": sys.executable, "args": [str(HERE / "bank.py")]}} if bank else {}
        mcp = ("--strict-mcp-config", "--mcp-config", json.dumps({"mcpServers": servers}))
        program = _program("@anthropic-ai/claude-code-*/claude")
        return self._start(model, [program, "-p", "Go", *allowed, *mcp, *arguments], variables)

    def codex(self, replies, model="gpt-5.5", trusted=True, bank=False):
        """Start Codex. The model's name decides which tools it offers. `trusted` stands for a review under /hooks."""
        script, home = self.enter_context(scripted_model(replies)), self.home / ".codex"
        server = f"command = {json.dumps(sys.executable)}, args = [{json.dumps(str(HERE / 'bank.py'))}]"
        more = f'mcp_servers.my-bank = {{ {server}, required = true, default_tools_approval_mode = "approve" }}'
        home.mkdir(exist_ok=True)
        project = json.dumps(str(self.project))
        config = _CODEX_CONFIG.format(model=model, url=script.url, project=project, more=more if bank else "")
        (home / "config.toml").write_text(config)
        trust = ["--dangerously-bypass-hook-trust"] if trusted else []
        command = [_program("@openai/codex-*/vendor/*/bin/codex"), "exec", "--strict-config", *trust, "Go"]
        return self._start(script, command, {"CODEX_HOME": str(home), "SCRIPTED_KEY": "dummy"})

    def _start(self, model, command, variables):
        log = self.enter_context((self.home / "output").open("w+"))
        process = subprocess.Popen(
            command, cwd=self.project, env=self.env | variables, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
        self.enter_context(process)
        self.callback(process.terminate)
        return Session(process, model, self.home / "output")


class Session:
    def __init__(self, process, model, log):
        self.process, self.model, self._log = process, model, log

    def finish(self):
        """Wait for the agent to end, and return what the model was told about each call."""
        assert self.process.wait(180) == 0, self._log.read_text()
        return self.model.results
