import html
import re
from pathlib import Path

import pytest

from handoffs.actors import COMMAND_LINE
from handoffs.projects.keys import revoke_key
from handrail.connect import refusals
from handrail.connect.models import Refusal
from handrail.connect.ways import ways
from tests.support.clients import Api, http, later

ROOT = Path(__file__).parents[3]
PAGE = "/p/support/connect"


@pytest.fixture(autouse=True)
def no_earlier_refusals(db):
    refusals.save()
    Refusal.objects.all().delete()


def text_of(person, path=PAGE):
    return html.unescape(re.sub(r"<[^>]+>", "", person.browser.read(path)))


def test_a_new_key_is_shown_once_and_is_in_every_way_in(admin):
    page = admin.browser.post(PAGE, agent="triage", works_for="admin").text
    key = re.search(r"hr_[0-9a-f]{64}", page)[0]

    assert page.count(key) == 1 + len(ways(url="", key=""))
    assert Api(key).hand_off("triage")["from"] == "triage"
    assert Api(key).try_hand_off("billing").status_code == 403
    assert key not in admin.browser.read(PAGE)


@pytest.mark.parametrize(("typed", "label"), [("Billing bot", "Billing bot"), (" ", "Made on the Connect page")])
def test_a_new_key_has_a_label(typed, label, admin):
    assert 'name="label"' in admin.browser.read(PAGE)
    admin.browser.post(PAGE, label=typed)

    assert label in text_of(admin, "/p/support/settings/keys")


def test_a_key_cannot_work_for_an_outsider(admin, outsider, project):
    response = admin.browser.post(PAGE, works_for="outsider")

    assert response.status_code == 422
    assert "outsider is not a member" in response.text
    assert project.keys.filter(person=None).count() == 0


def test_a_name_that_is_too_long_comes_back_on_the_form(admin):
    response = admin.browser.post(PAGE, agent="a" * 201, works_for="admin")

    assert (response.status_code, "the limit is 200" in response.text) == (422, True)
    assert f'value="{"a" * 201}"' in response.text
    assert "<option selected>admin</option>" in response.text


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("python", "clients/python/examples/guarded_tool.py"),
        ("typescript", "clients/typescript/examples/first.ts"),
        ("coding-agents", "docs/coding-agents.md"),
        ("openai-agents", "clients/python/examples/*openai_agents*.py"),
        ("langgraph", "clients/python/examples/*langgraph*.py"),
        ("adk", "clients/python/examples/*adk*.py"),
        ("autogen", "clients/python/examples/*autogen*.py"),
        ("ai-sdk", "clients/typescript/examples/ai-sdk.ts"),
        ("mastra", "clients/typescript/examples/mastra.ts"),
    ],
)
def test_a_snippet_is_cut_from_an_example(name, source):
    def code(text):
        """Without the values, which a snippet may choose for itself."""
        return re.sub(r'\[(?:"\w+"(?:, )?)+\]|f?"SUP-[^"]*"', "VALUE", text)

    example = code(next(ROOT.glob(source)).read_text())
    snippet = code(next(way.snippet for way in ways(url="", key="") if way.name == name))
    lines = [line.strip() for line in snippet.splitlines() if not line.strip().startswith("//")]
    assert [line for line in lines if line not in example] == []


def test_silence_is_explained_until_a_handoff_arrives(admin, agent):
    assert "no request has reached this server" in text_of(admin)

    agent.post("/handoffs", "{not json")
    agent.post("/handoffs", "{not json")
    assert re.search(r"not valid JSON.*\s*2 times", text_of(admin))
    assert "no request has reached" not in text_of(admin)

    agent.hand_off()
    assert "The first handoff arrived just now" in text_of(admin)


def test_a_key_that_is_cut_short_or_revoked_is_named(admin, agent, project):
    Api(agent.key[:-1]).get("/tasks")
    assert "cut short or mistyped" in text_of(admin)

    revoke_key(project.keys.get(person=None), by=COMMAND_LINE)
    agent.get("/tasks")
    assert "This key has been revoked" in text_of(admin)


def test_refusals_stay_in_their_project(agent, outsider):
    agent.get("/tasks/the-merger")
    refusals.save()

    assert "the-merger" in Refusal.objects.get().detail
    assert "the-merger" not in text_of(outsider, "/p/other/connect")


def test_requests_without_a_key_keep_none_of_their_words_and_show_to_admins_alone(admin, viewer):
    with http() as client:
        client.get("/api/v1/tasks")
        client.get("/api/v1/the-merger")
    Api("sk-the-merger").get("/tasks")

    assert "had no Authorization" in text_of(admin)
    assert "not one that this server made" in text_of(admin)
    assert "merger" not in str(list(Refusal.objects.values()))
    assert "had no Authorization" not in text_of(viewer)


def test_a_flood_of_strangers_leaves_one_row_and_a_week_ends_it(admin):
    for number in range(150):
        Api(f"hr_{number}").get("/tasks")
    refusals.save()

    assert Refusal.objects.count() == 1
    with later(days=8):
        assert "not one that this server made" not in text_of(admin)
