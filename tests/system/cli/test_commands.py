import subprocess
import sys
from pathlib import Path

import pytest

from handoffs.models import Key, Person
from tests.support.clients import Api, Browser, ok, refused
from tests.support.servers import HANDRAIL, Server, clean_environment


def run(env, *arguments, stdin=None, command=HANDRAIL):
    return subprocess.run([*command, *arguments], env=env, input=stdin, capture_output=True, text=True, check=False)


@pytest.mark.once
def test_a_project_its_people_and_its_keys_from_the_shell(environment):
    def handrail(*arguments, **options):
        result = run(environment, *arguments, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    handrail("project", "add", "support", command=[sys.executable, Path(__file__).parents[3] / "manage.py"])
    handrail("user", "add", "lead", "--password-stdin", stdin="plum kettle orbit\r\n")
    handrail("user", "add", "LEAD", "--project", "support", "--role", "approver")
    [key] = handrail("key", "add", "--project", "support", "--agent", "drafter", "--works-for", "lead").splitlines()

    assert Person.objects.get().check_password("plum kettle orbit")
    assert Api(key).hand_off(None)["actor"]["works_for"] == "lead"
    assert key not in str(Key.objects.values())
    assert "Draft clauses" in Browser().post(handrail("user", "link", "lead").strip(), follow=True).text
    assert "loop-repeats\t4" in handrail("project", "set", "support", "--loop-repeats", "4")

    handrail("key", "revoke", "--project", "support", handrail("key", "list", "--project", "support").split()[0])
    refused(Api(key).get("/tasks"), 401, "bad_key")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("project add support", "already a project"),
        ("project add a/b", "slug"),
        ("user add lead --project nowhere --role admin", "no project nowhere"),
        ("user add lead --project support", "together"),
        ("key add --project support --person nobody", "nobody called"),
        ("import missing.jsonl --project support", "cannot read"),
        ("user add \udcff", "not valid text"),
        ("serve --port 99999", "cannot listen"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(environment, project, command, cause):
    result = run(environment, *command.split())
    assert (result.returncode, result.stdout, Person.objects.count()) == (1, "", 0)
    assert cause in result.stderr
    assert "Traceback" not in result.stderr


def test_commands_that_start_together_set_up_one_private_data_folder(tmp_path):
    data = tmp_path / "new" / "data"
    commands = [[*HANDRAIL, "project", "add", slug, "--data", data] for slug in "abc"]
    processes = [subprocess.Popen(command, env=clean_environment()) for command in commands]

    assert [process.wait(120) for process in processes] == [0, 0, 0]
    assert run(clean_environment(), "--data", data, "project", "list").stdout == "a\ta\nb\tb\nc\tc\n"
    assert {path.stat().st_mode & 0o077 for path in (data, *data.iterdir())} == {0}


def test_serve_listens_on_loopback_and_offers_the_first_admin_once(environment):
    with Server(environment) as first:
        assert first.url.startswith("http://127.0.0.1:")
        link = first.printed(r"first admin.*\n\s+(\S+)")
        assert Browser(url=first.url).post(link, username="admin", password="plum kettle orbit").status_code == 302
        assert "URLconf" not in Browser(url=first.url).get("/missing").text
    with Server(environment) as second:
        ok(Browser(url=second.url).get("/api/v1/openapi.json"))
        assert "first admin" not in second.output
