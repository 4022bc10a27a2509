"""Environments apart from the server's, for the clients and the agent frameworks. Each is built once."""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from tests.support import programs
from tests.support.servers import clean_environment

ROOT = Path(__file__).parents[2]
BUILT = ROOT / ".venv" / "environments"
UV = [sys.executable, "-m", "uv", "--quiet"]
# Every framework's own telemetry, switched off.
QUIET = {
    "DO_NOT_TRACK": "1",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LANGSMITH_TRACING": "false",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "MASTRA_TELEMETRY_DISABLED": "1",
    "npm_config_update_notifier": "false",
    "no_proxy": "127.0.0.1,localhost",
}


def agent_environment(api, **variables):
    """The variables with which a process acts as the holder of this key."""
    return clean_environment(**QUIET, HANDRAIL_URL=api.url, HANDRAIL_KEY=api.key, **variables)


def built_once(name, inputs, build):
    """The folder that `build` fills, made again whenever one of the input files has changed."""
    folder, stamp = BUILT / name, BUILT / f"{name}.stamp"
    BUILT.mkdir(parents=True, exist_ok=True)
    wanted = hashlib.sha256(b"".join(path.read_bytes() for path in inputs)).hexdigest()
    with FileLock(BUILT / f"{name}.lock"):
        if not stamp.exists() or stamp.read_text() != wanted:
            stamp.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            build(folder)
            stamp.write_text(wanted)
    return folder


def python_with(requirements):
    """An interpreter that has these pinned requirements, and the Python client as it is in the checkout."""

    def build(folder):
        subprocess.run([*UV, "venv", "--python", sys.executable, folder], check=True)
        # Without --compile-bytecode: the tests import less than a fifth of these files.
        install = [*UV, "pip", "install", "--python", folder]
        subprocess.run([*install, "-r", requirements, "-e", ROOT / "clients/python"], check=True)

    return built_once(requirements.stem, [requirements], build) / "bin" / "python"


def node_path(package):
    """Install a package's locked dependencies, among them Node 22, and return a PATH that has them first."""

    def build(folder):
        programs.need("npm")
        subprocess.run(["npm", "ci", "--no-audit", "--no-fund", "--loglevel=error"], cwd=package, check=True)

    built_once(f"node-{package.name}", [package / "package-lock.json"], build)
    return os.pathsep.join([str(package / "node_modules/.bin"), os.environ["PATH"]])
