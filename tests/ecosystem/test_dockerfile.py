"""The Dockerfile's steps, run without a container: its absolute paths are moved into a temporary folder.

This does not cover the base image, nor the account that the image creates.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.clients import http
from tests.support.environments import ROOT
from tests.support.programs import eventually
from tests.support.servers import Running, clean_environment


def build_context(folder):
    """Copy what `.dockerignore` lets through. It ignores everything, and then names the exceptions."""
    rules = (ROOT / ".dockerignore").read_text().splitlines()
    assert "*" in rules
    folder.mkdir()
    for name in (rule[1:] for rule in rules if rule.startswith("!")):
        copy(ROOT / name, folder / name)
    return folder


def copy(source, target):
    if source.is_dir():
        shutil.copytree(source, target, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    else:
        shutil.copy(source, target)


def instructions(root):
    text = (ROOT / "Dockerfile").read_text().replace("\\\n", " ")
    text = re.sub(r"(?<=[ =])/(opt/handrail|source|data)\b", rf"{root}/\1", text)
    return [line.split(maxsplit=1) for line in text.splitlines() if line and not line.startswith("#")]


@pytest.mark.long
def test_the_steps_of_the_dockerfile_give_a_healthy_server(tmp_path):
    context, folder, commands = build_context(tmp_path / "context"), tmp_path, {}
    env = clean_environment(PATH=f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    for name, rest in instructions(tmp_path):
        if name == "WORKDIR":
            folder = Path(rest)
            folder.mkdir(exist_ok=True)
        elif name == "COPY" and rest.startswith("--from="):
            _, source, target = rest.split()
            assert source == target
            shutil.rmtree(folder)  # The last stage does not have the first one's sources.
        elif name == "COPY":
            source, target = rest.split()
            copy(context / source, folder / target)
        elif name == "RUN" and not rest.startswith("useradd "):
            subprocess.run(["sh", "-c", rest], cwd=folder, env=env, check=True)
        elif name == "ENV":
            env |= dict(pair.replace("$PATH", os.defpath).split("=", 1) for pair in rest.split())
        elif name in ("ENTRYPOINT", "CMD", "HEALTHCHECK"):
            commands[name] = json.loads(rest[rest.index("[") :])
        else:
            assert name in ("FROM", "RUN", "USER", "VOLUME", "EXPOSE"), f"This test cannot run {name} yet."

    serve = [*commands["ENTRYPOINT"], *commands["CMD"], "--host", "127.0.0.1", "--port", "0"]
    with Running(serve, env, ready=f"Its data is in {tmp_path}/data", cwd=folder) as server:
        url = server.printed(r"Handrail is at (\S+)")
        health_check = [word.replace("8000", url.rpartition(":")[2]) for word in commands["HEALTHCHECK"]]
        eventually(lambda: subprocess.run(health_check, env=env, cwd=folder).returncode == 0)
        with http(url) as browser:
            page = browser.get(server.printed(r"Create the first admin.*\n\s+(\S+)"))
            assets = re.findall(r'"(/static/[^"]+)"', page.text)
            assert {page.status_code, *(browser.get(path).status_code for path in assets)} == {200}
            assert assets
    assert subprocess.run(health_check, env=env, cwd=folder, capture_output=True).returncode != 0
