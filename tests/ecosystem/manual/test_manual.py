"""The manual names all that the product has, and its examples run."""

import argparse
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from markdown_it import MarkdownIt

from handoffs.actors import COMMAND_LINE
from handrail.api import api
from handrail.cli import command_line, main
from handrail.demo import FIRST_HANDOFF, open_demo
from handrail.notifications import work
from handrail.notifications.destinations import add_webhook
from tests.app.notifications.receivers import receiving
from tests.support.clients import Browser, codes, http, ok
from tests.support.manual import EXAMPLE, blocks
from tests.support.programs import eventually
from tests.support.servers import clean_environment

ROOT = Path(__file__).parents[3]
PAGES = {page: page.read_text() for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
WHOLE = "".join(text for page, text in PAGES.items() if page.name != "README.md")
README = PAGES[ROOT / "README.md"]


def manual(page):
    return PAGES[ROOT / "docs" / f"{page}.md"]


def commands(text, program):
    """The arguments of each call of the program, in the text's shell blocks."""
    script = "".join(blocks(text, "sh", "console", "")).replace("\\\n", "")
    calls = re.findall(rf"(?:^|^\$ |\$\(|^\.venv/bin/){program} (.*?)(?:\)$| \| .*|$)", script, re.MULTILINE)
    return [shlex.split(call, comments=True) for call in calls]


def anchors(text):
    """As GitHub makes them from the headings."""
    tokens = MarkdownIt().parse(text)
    headings = [tokens[index + 1].content for index, each in enumerate(tokens) if each.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leaves(parser, *words):
    """Each command's words, and its options."""
    groups = [action for action in parser._actions if isinstance(action, argparse._SubParsersAction)]
    if not groups:
        yield " ".join(words), {name for action in parser._actions for name in action.option_strings[:1]} - {"-h"}
    for group in groups:
        for word, inner in group.choices.items():
            yield from leaves(inner, *words, word)


@pytest.fixture
def run(monkeypatch, capsys):
    """Run `handrail` in this process, on the test's database, and give what it printed."""
    for module in ("projects", "users", "keys"):
        monkeypatch.setattr(f"handrail.cli.{module}.open_database", lambda: None)
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "tests.settings")  # so that it is put back afterwards

    def run(arguments):
        try:
            main(arguments)
        except SystemExit as exit:
            assert not exit.code, capsys.readouterr()  # noqa: PT017
        return capsys.readouterr().out.strip()

    return run


def test_every_setting_is_documented():
    source = "".join(path.read_text() for path in (ROOT / "handrail").rglob("*.py"))
    assert set(re.findall(r'"(HANDRAIL_\w+)"', source)) == set(re.findall(r"^\| `(HANDRAIL_\w+)`", WHOLE, re.MULTILINE))


def test_every_route_is_documented():
    paths = api.get_openapi_schema(path_prefix="")["paths"]
    routes = {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}
    assert routes == set(re.findall(r"^\| `([A-Z]+ /\S+)`", manual("api"), re.MULTILINE))


def test_every_command_and_option_is_documented():
    text = manual("running") + manual("administration")
    for words, options in leaves(command_line()[0]):
        assert f"`{words}" in text
        assert options <= set(re.findall(r"--[a-z-]+", text)), words


def test_every_link_leads_to_a_file_and_a_heading():
    links = [
        (page.name, (page.parent / path).resolve() if path else page, anchor)
        for page, text in PAGES.items()
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([^)]*))?\)", text)
    ]
    headings = {page: anchors(text) for page, text in PAGES.items()}

    assert [(name, target) for name, target, _ in links if not target.exists()] == []
    assert [link for link in links if link[2] and link[2] not in headings[link[1]]] == []
    assert {target for name, target, _ in links if name == "README.md"} >= PAGES.keys() - {ROOT / "README.md"}


def test_every_example_is_shown_as_the_file_that_runs():
    shown = dict(EXAMPLE.findall(WHOLE))
    files = [path for path in ROOT.glob("clients/*/examples/*.*") if path.stem != "scripted"]
    assert shown == {str(path.relative_to(ROOT)): path.read_text() for path in files}


def test_the_first_agent_uses_the_edited_arguments(server, agent, reviewer):
    code = blocks(manual("support-team"), "python")[-1]
    env = clean_environment(HANDRAIL_URL=server.url, HANDRAIL_KEY=agent.key, no_proxy="*")
    with subprocess.Popen([sys.executable, "-c", code], env=env, stdout=subprocess.PIPE, text=True) as process:
        reviewer.approve(eventually(agent.cards)[0], edit={"arguments": {"amount": 50}})
        assert "Refunding {'amount': 50}" in process.communicate(timeout=30)[0]
    again = subprocess.check_output([sys.executable, "-c", code], env=env, text=True, timeout=30)
    assert again.splitlines()[1:] == ["Refunded before"]


def test_every_command_line_parses():
    parser, calls = command_line()[0], commands(README + WHOLE, "handrail")
    assert ["backup", "-"] in calls
    for arguments in calls:
        if "--data" in arguments:  # `main` takes it out, wherever it stands
            at = arguments.index("--data")
            arguments[at : at + 2] = []
        parser.parse_args(arguments)


def test_the_agents_command_lines_parse_and_its_file_names_the_task(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "clients/python")
    monkeypatch.delenv("HANDRAIL_TASK", raising=False)
    from handrail_client.command.parser import parser
    from handrail_client.command.task_file import task_of

    parsed = [parser().parse_args(arguments) for arguments in commands(WHOLE, "handrail-agent")]
    briefings = [options for options in parsed if options.do.__name__ == "briefing"]
    (tmp_path / ".handrail").write_text(*blocks(manual("coding-agents"), "ini"))

    assert {task_of(briefing, tmp_path) for briefing in briefings} == {"SUP-14"}


def test_the_readmes_curl_puts_a_card_in_the_demos_inbox(db):
    person, key = open_demo()
    [[url, _, header, _, body]] = commands(README, "curl")
    name, value = header.replace("$HANDRAIL_KEY", key).split(": ")

    with http(headers={name: value, "Content-Type": "application/x-www-form-urlencoded"}) as curl:
        handoff = ok(curl.post(urlsplit(url).path, content=body), 201)

    assert handoff["review"]["id"] in Browser(person).read("/")
    assert json.loads(body) == FIRST_HANDOFF


def test_the_first_day_names_buttons_that_the_pages_have():
    templates = "".join(path.read_text() for path in (ROOT / "templates").rglob("*.html"))
    labels = {words for words in re.findall(r"\*\*([A-Z].*?)\*\*", manual("first-day")) if not words.endswith(".")}
    # The template puts the verb of this button into a variable.
    templates = templates.replace("""{% firstof word 'Reject' %}""", "Reject")

    assert "Approve as edited" in labels
    assert [label for label in labels if not re.search(rf"""[>}}"]{label}[<{{"]""", templates)] == []


def test_the_policy_denies_asks_and_allows(admin, agent):
    [policy] = blocks(manual("policy"), "yaml")
    ok(admin.put("/policy", policy))
    large, middling, small = (agent.act(arguments={"amount": amount}) for amount in (5000, 500, 5))

    assert agent.act(tool="delete_order")["outcome"]["reason"] == "Agents never delete records."
    assert [(each["review"]["needs"], each["review"]["role"]) for each in (large, middling)] == [
        (2, "approver"),
        (1, "reviewer"),
    ]
    assert small["status"] == "approved"


@pytest.mark.parametrize(
    ("page", "route", "statuses"),
    [
        ("insights", {"sender": "stock-keeper", "to": "buyer"}, ["pending", "approved"]),
        ("ai-sdk", {"kind": "delegation", "to": "writer"}, ["approved", "pending"]),
    ],
)
def test_a_rule_to_copy_changes_its_route(admin, agent, page, route, statuses):
    before = agent.hand_off(task_ref="BEFORE", **route)
    ok(admin.put("/policy", *blocks(manual(page), "yaml")))
    assert [before["status"], agent.hand_off(**route)["status"]] == statuses


def test_the_handoff_is_checked_offline(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in zip(["research-to-draft.yaml", "handoff.yaml"], blocks(manual("contracts"), "yaml"), strict=True):
        Path(name).write_text(text)

    printed = run(*commands(manual("contracts"), "handrail"))

    assert printed.startswith("handoff.yaml: complete")
    assert "whether D-1 is approved" in printed
    assert "which this is not" not in printed


def test_the_handoff_meets_the_contract_and_is_read_back(admin, agent):
    contract, document = blocks(manual("contracts"), "yaml")
    ok(admin.put("/contracts/research-to-draft", contract), 201)
    assert codes(ok(agent.post("/handoffs/check", document))["problems"]) == ["unknown_decision"]
    admin.approve(agent.propose())

    handoff = admin.approve(ok(agent.post("/handoffs", document), 201))
    answer = ok(agent.post(f"/handoffs/{handoff['id']}/readback", *blocks(manual("contracts"), "json")), 201)

    assert handoff["contracts"] == [{"name": "research-to-draft", "version": 1}]
    assert [(each["item"], each["matches"]) for each in answer["results"] if each["method"] == "probe"] == [
        ("jurisdiction", True)
    ]
    [question] = agent.cards()
    assert (question["id"], answer["matches"]) == (answer["review"], False)
    assert "rates.xlsx" in question["title"]


def test_the_note_is_mapped_onto_fields(agent):
    [note] = blocks(manual("formats"), "markdown")
    document = ok(agent.post("/handoffs", note), 201)["document"]

    assert document == {
        "kind": "note",
        "task_ref": "SUP-14",
        "from": "drafter",
        "summary": "Clauses 1 to 3 are drafted.",
        "completed": ["Check the prices"],
        "planned": ["Draft clause 4"],
        "constraints": ["Swedish law governs"],
        "text": note,
    }


def test_the_addresses_compare_two_handoffs(agent, viewer):
    for ref, count in (("SUP-14", 2), ("SUP-9", 4)):
        for number in range(1, count + 1):
            agent.hand_off(task_ref=ref, kind="note", action=None, goal=f"{ref.replace('-', '')}note{number}")

    pages = [viewer.browser.read(address) for address in "".join(blocks(manual("timeline"), "")).split()]

    assert [set(re.findall(r"SUP\d+note\d", page)) for page in pages] == [
        {"SUP14note1", "SUP14note2"},
        {"SUP14note1", "SUP9note4"},
    ]


def test_a_webhook_has_the_shape_shown_and_passes_the_check_shown(project, agent, settings):
    def shape(value):
        return {key: shape(inner) for key, inner in value.items()} if isinstance(value, dict) else type(value)

    with receiving() as receiver:
        settings.ALLOWED_DESTINATIONS = [receiver.host]
        _, secret = add_webhook(project, receiver.url, by=COMMAND_LINE, event_types=["review.opened"])
        agent.act()
        work.run_due()
    names = {"secret": secret, "request": receiver.requests[0]}
    exec(*blocks(manual("notifications"), "python"), names)

    assert shape(names["event"]) == shape(json.loads(*blocks(manual("notifications"), "json")))
