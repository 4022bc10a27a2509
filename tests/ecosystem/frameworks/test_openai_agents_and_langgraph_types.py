import subprocess
import sys

from tests.ecosystem.frameworks.driving import HERE
from tests.support.environments import BUILT, ROOT, python_with


def test_both_adapters_pass_strict_mypy_against_their_frameworks():
    python, client = python_with(HERE / "openai_agents_and_langgraph.txt"), ROOT / "clients/python"
    options = ["--config-file", HERE / "openai_agents_and_langgraph.ini", "--python-executable", python]
    packages = [f"handrail_client/adapters/{name}" for name in ("openai_agents", "langgraph")]
    command = [sys.executable, "-m", "mypy", *options, "--cache-dir", BUILT / "mypy-openai-langgraph", *packages]

    done = subprocess.run(command, cwd=client, capture_output=True, text=True, check=False)

    assert done.returncode == 0, done.stdout + done.stderr
