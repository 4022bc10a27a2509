import socket
import subprocess
import sys

import pytest

from tests.ecosystem.frameworks.driving import HERE, Run

pytest.register_assert_rewrite(
    *(f"tests.ecosystem.frameworks.{name}" for name in ("conformance", "manual", "promises", "tool_promises"))
)


@pytest.fixture(scope="class")
def host(request):
    """The process that has imported the `framework` of the test's class."""
    host = request.cls.framework.host()
    yield host
    host.stop()


@pytest.fixture(scope="session")
def bank():
    """The address of a real MCP server with the tool `refund`."""
    with socket.create_server(("127.0.0.1", 0)) as listening:
        command = [sys.executable, HERE / "mcp_bank.py", str(listening.fileno())]
        with subprocess.Popen(command, pass_fds=[listening.fileno()]) as process:
            yield f"http://127.0.0.1:{listening.getsockname()[1]}/mcp"
            process.kill()


@pytest.fixture
def play(host, server, agent, nowhere, tmp_path):
    """`play(researcher=[steps], drafter=[steps], **case)` starts a run in a new process. See driving.py."""
    runs = []

    def start(researcher=(), drafter=(), checker=(), down=False, **case):
        script = {"researcher": researcher, "drafter": drafter, "checker": checker}
        variables = {"HANDRAIL_URL": nowhere if down else server.url, "HANDRAIL_KEY": agent.key}
        runs.append(Run(host, tmp_path, len(runs), variables, {"script": script, "impatient": down, **case}))
        return runs[-1]

    yield start
    for run in runs:
        run.kill()
        print(run.log)
