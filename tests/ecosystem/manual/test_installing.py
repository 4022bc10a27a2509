"""The `pip install` line on each Python framework's page."""

import shlex
import tomllib

import pytest
from packaging.requirements import Requirement

from tests.support.environments import ROOT
from tests.support.manual import snippets


@pytest.mark.parametrize(
    ("page", "tested_with"),
    [
        ("adk", "adk.txt"),
        ("autogen", "autogen.txt"),
        ("langgraph", "openai_agents_and_langgraph.txt"),
        ("openai-agents", "openai_agents_and_langgraph.txt"),
    ],
)
def test_the_extra_exists_and_admits_the_versions_that_are_tested(page, tested_with):
    [line] = snippets(page, "sh")
    pip, install, client, *others = shlex.split(line)
    folder, extra = client.removesuffix("]").split("[")
    extras = tomllib.loads((ROOT / folder / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    lines = (ROOT / "tests/ecosystem/frameworks" / tested_with).read_text().splitlines()
    pinned = dict(line.split()[0].split("==") for line in lines if "==" in line.partition(" ")[0])

    assert (pip, install, extra) == ("pip", "install", page)
    assert extras[extra]
    for wanted in map(Requirement, extras[extra] + others):
        assert pinned[wanted.name] in wanted.specifier
