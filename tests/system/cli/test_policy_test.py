import subprocess

import pytest

from tests.support.servers import HANDRAIL


@pytest.mark.once
def test_the_database_the_server_and_an_export_give_the_same_answer(server, environment, tmp_path, agent, reviewer):
    reviewer.reject(agent.act(), "Too much")
    policy, export = tmp_path / "policy.yaml", tmp_path / "verdicts.jsonl"
    policy.write_text("rules: [{when: {tool: refund}, then: allow}]")

    def run(*arguments):
        variables = environment | {"HANDRAIL_KEY": agent.key, "no_proxy": "127.0.0.1"}
        done = subprocess.run([*HANDRAIL, *arguments], env=variables, capture_output=True, text=True)
        return done.returncode, done.stdout

    export.write_text(run("verdicts", "export")[1])
    [(code, said)] = {
        run("policy", "test", policy, *more) for more in ([], ["--url", server.url], ["--verdicts", export])
    }

    assert (code, said.splitlines()[-1]) == (1, "The policy would allow 1 of the 1 request that people objected to.")
