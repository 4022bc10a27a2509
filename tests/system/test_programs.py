"""The programs that `make test` finds and starts."""

import socket
import subprocess
from pathlib import Path

import pytest

from tests.support import programs


def test_the_scripts_parse_in_node():
    scripts = list((Path(__file__).parents[2] / "static").rglob("*.js"))
    assert {subprocess.run([programs.need("nodejs"), "--check", path], check=False).returncode for path in scripts} == {
        0
    }


def test_the_suite_can_start_a_redis_of_its_own():
    with programs.redis(programs.need("redis-server")) as url:
        port = int(url.rpartition(":")[2].partition("/")[0])
        with socket.create_connection(("127.0.0.1", port)) as client:
            client.sendall(b"PING\r\n")
            assert client.recv(16) == b"+PONG\r\n"


@pytest.mark.parametrize(("ci", "outcome"), [("true", pytest.fail.Exception), ("", pytest.skip.Exception)])
def test_a_missing_program_is_a_skip_except_in_ci(monkeypatch, ci, outcome):
    monkeypatch.setenv("CI", ci)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(outcome, match="apt-get install chromium"):
        programs.need("chromium")
