"""The ranges in `pyproject.toml` are true: Handrail works with the lowest version of each dependency."""

import json
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from tests.support.clients import Api
from tests.support.environments import ROOT, UV
from tests.support.servers import Server, clean_environment

pytestmark = pytest.mark.long
TOOLS = (
    *("pytest", "pytest-django", "aiosmtpd", "httpx", "hypothesis", "oidc-provider-mock", "authlib<1.7"),
    *("playwright", "psutil", "trustme"),
)
# These were chosen for the libraries that they use.
TESTS = (
    "tests/app/test_library_internals.py",
    "tests/app/db/test_lookups.py",
    "tests/app/accounts/test_single_sign_on.py",
    "tests/app/accounts/test_two_step.py",
    "tests/app/api/test_query_parameters.py",
    "tests/app/mcp",
    "tests/app/notifications/test_channels.py",
    "tests/app/notifications/test_push.py",
    "tests/app/notifications/test_webhooks.py",
    "tests/unit/rendering",
    "tests/unit/test_keyring.py",
    "tests/unit/test_masking.py",
    "tests/unit/test_patterns.py",
)


def uv(*arguments):
    subprocess.run([*UV, *arguments], check=True, cwd=ROOT)


@pytest.fixture(scope="module")
def lowest(tmp_path_factory):
    """The interpreter of a new environment that has the lowest versions, and the tools that the tests need."""
    folder = tmp_path_factory.mktemp("lowest")
    uv("venv", "--python", sys.executable, folder)
    uv("pip", "install", "--python", folder, "--resolution", "lowest-direct", "-e", ".")
    freeze = [sys.executable, "-m", "uv", "pip", "freeze", "--exclude-editable", "--python", folder]
    (pins := folder / "pins.txt").write_bytes(subprocess.check_output(freeze))
    uv("pip", "install", "--python", folder, "-c", pins, *TOOLS)
    return folder / "bin" / "python"


def test_each_lower_bound_is_a_version_that_can_be_installed_with_the_others(lowest):
    listing = "import importlib.metadata as m, json; print(json.dumps({d.name: d.version for d in m.distributions()}))"
    found = json.loads(subprocess.check_output([lowest, "-c", listing]))
    installed = {canonicalize_name(name): Version(version).release for name, version in found.items()}

    untried = {}
    for needed in map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]):
        [bound] = [Version(each.version).release for each in needed.specifier if each.operator == ">="]
        if (version := installed[canonicalize_name(needed.name)])[: len(bound)] != bound:
            untried[str(needed)] = version

    assert untried == {}


def test_the_code_that_leans_on_libraries_passes_its_tests(lowest):
    # Old libraries warn of what newer ones have deprecated, which breaks nothing.
    command = [lowest, "-m", "pytest", "-q", "--tb=short", "-m", "not long", "-W", "ignore::DeprecationWarning", *TESTS]

    done = subprocess.run(command, cwd=ROOT, env=clean_environment(), capture_output=True, text=True)

    assert done.returncode == 0, done.stdout[-8000:] + done.stderr


def test_the_demo_is_served(lowest, tmp_path):
    env = clean_environment(HANDRAIL_DATA=str(tmp_path))
    with Server(env, "--demo", command=[lowest, "-m", "handrail"], cwd=ROOT) as server:
        agent = Api(server.printed(r"HANDRAIL_KEY=(\S+)"), server.url)
        handoff = agent.post("/handoffs", server.printed(r"-d '(.*)'")).json()
        assert agent.get(f"/handoffs/{handoff['id']}?wait=1").json()["status"] == "pending"
        assert "Traceback" not in server.output
