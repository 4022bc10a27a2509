import json
import shutil

import pytest

from tests.ecosystem.clients.typescript import PACKAGE, built, cases_in, node, run, run_example, runner
from tests.support.clients import agent_of, person_in
from tests.support.environments import agent_environment
from tests.support.manual import snippets
from tests.support.servers import SHORT_MINUTE, Server, handrail_after


@pytest.fixture(scope="module")
def run_case():
    with runner("client.mjs", "client-cards.mjs", "client-limited.mjs", "client-manual.mjs") as run_case:
        yield run_case


@pytest.mark.parametrize("case", cases_in("client.mjs", "client-cards.mjs"))
def test_the_client(case, run_case, server, agent, admin, tmp_path):
    run_case(case, agent, admin, tmp_path)


@pytest.mark.parametrize("case", cases_in("client-limited.mjs"))
def test_the_client_at_the_rate_limit(case, run_case, environment, agent, admin, tmp_path):
    with Server(environment | {"HANDRAIL_RATE_LIMIT": "3"}, command=handrail_after(SHORT_MINUTE)) as server:
        agent.url = admin.url = server.url
        run_case(case, agent, admin, tmp_path)


@pytest.mark.parametrize("case", cases_in("client-manual.mjs"))
def test_the_manual(case, run_case, server, agent, admin, tmp_path):
    run_case(case, agent, admin, tmp_path, snippets=snippets("typescript", "ts"))


def test_the_sources_and_examples_pass_strict_type_checking():
    built()

    assert run("tsc", "-p", "tsconfig.check.json") == ""


def test_a_wait_outlasts_a_restart_of_the_server(environment, project):
    path, reviewer = built(), person_in(project, "reviewer")
    with (
        Server(environment) as first,
        node("examples/first.ts", env=agent_environment(agent_of(project, first.url), PATH=path)) as process,
    ):
        assert process.stdout.readline().startswith("Waiting for a person")
        first.stop()
        with Server(environment, port=first.port):
            assert process.poll() is None
            reviewer.approve(reviewer.cards()[0], edit={"arguments": {"order": "order-123", "amount": 50}})

            assert process.communicate(timeout=120)[0] == "Refunded 50 on order-123\n"


def test_packed_and_installed_elsewhere_it_runs_its_first_example(server, agent, reviewer, tmp_path):
    built()
    # Packing would build `dist` again, under the feet of tests that run beside this one.
    run("npm", "pack", "--ignore-scripts", "--pack-destination", tmp_path)
    (tmp_path / "package.json").write_text(json.dumps({"type": "module"}))
    run("npm", "install", "--offline", "--no-audit", "--no-fund", *tmp_path.glob("*.tgz"), cwd=tmp_path)
    shutil.copy(PACKAGE / "examples/first.ts", tmp_path)

    assert [path.name for path in (tmp_path / "node_modules").glob("[!.]*")] == ["handrail-client"]
    assert (tmp_path / "node_modules/handrail-client/dist/index.d.ts").exists()
    assert run_example("first.ts", agent, reviewer, cwd=tmp_path) == ["Refunded 500 on order-123"]
