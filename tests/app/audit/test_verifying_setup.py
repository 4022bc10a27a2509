"""`verify` covers settings, roles, keys, phases and notification targets."""

import threading

import pytest
from django.db import connection, transaction

from decisions.audit.verify import Break, verify
from decisions.policy.saving import start_project
from handoffs import clock
from handoffs.actors import COMMAND_LINE
from handoffs.digests import digest
from handoffs.encryption import encrypt
from handoffs.models import Event, Key, Member, Person, Project, Role
from handoffs.projects.keys import create_key, create_unheld_key, find_key, revoke_key
from handoffs.projects.management import change_settings, set_archived
from handoffs.projects.setup import SETTINGS
from handrail import accounts
from handrail.administration import invitations, members, people
from handrail.audit.upgrading import record_setups, unrecorded
from handrail.notifications import destinations
from handrail.notifications.models import Destination
from handrail.slack import setup as slack
from tests.app.audit.test_verifying import copy_of, undone
from tests.support.clients import agent_of, member, ok
from tests.support.races import at_once

BY = {"by": COMMAND_LINE}
HOOK = "UPDATE notifications_destination SET {} WHERE kind = 'webhook'"
AGENT_KEY = "UPDATE handoffs_key SET {} WHERE agent = 'billing'"
CHANGES = {
    "UPDATE handoffs_member SET role = 'admin' WHERE role = 'viewer'": "^Member viewer was changed: its role",
    "DELETE FROM handoffs_member WHERE role = 'viewer'": "^Member viewer was deleted",
    "UPDATE handoffs_person SET username = 'other' WHERE username = 'viewer'": "^Member other was added",
    "UPDATE handoffs_person SET is_superuser = true WHERE username = 'viewer'": "^Installation admin viewer was added",
    "UPDATE handoffs_person SET is_superuser = false": "^Installation admin operator was deleted",
    "UPDATE handoffs_person SET is_active = true": "^The account of leaver was changed",
    AGENT_KEY.format("token_hash = 'known'"): "^Key hr_.*its hash",
    AGENT_KEY.format("agent = ''"): "^Key hr_.*its holder",
    AGENT_KEY.format("works_for_id = NULL"): "^Key hr_.*its holder",
    AGENT_KEY.format("label = 'Harmless'"): "^Key hr_.*its label",
    AGENT_KEY.format("prefix = 'hr_other'"): "^Key hr_.*its prefix",
    AGENT_KEY.format("revoked_at = created_at"): "^Key hr_.*no event records that it was revoked",
    "UPDATE handoffs_key SET revoked_at = NULL": r"^Key hr_.*event \d+ records that it was revoked",
    "UPDATE handoffs_key SET person_id = person_id + 1 WHERE person_id > 0": "^Key hr_.*its holder",
    "DELETE FROM handoffs_key WHERE agent = 'billing'": "^Key hr_.* was deleted",
    "UPDATE handoffs_project SET slug = 'other'": "^The project was changed: its slug",
    "UPDATE handoffs_project SET archived_at = created_at": "^The project was changed: its being archived",
    "UPDATE handoffs_project SET phases = '[]'": "^The project was changed: its list of phases",
    "UPDATE handoffs_task SET phases = '[]' WHERE ref = 'LATE'": "^Task LATE .*its list of phases",
    "UPDATE handoffs_task SET phases = replace(phases, '\"admin\"', '')": "^Task LATE .*its list of phases",
    "UPDATE handoffs_task SET phase_index = 1": "^Task EARLY .*its current phase",
    HOOK.format("url = 'https://hooks.example.com/other'"): "^The webhook Billing was changed: its address",
    HOOK.format("url = ''"): "^The webhook Billing was changed: its address",
    HOOK.format("url = url || 'x', salt = ''"): "^The webhook Billing was changed",
    HOOK.format("secret = 'whsec_known'"): "^The webhook Billing .*its signing secret",
    HOOK.format("event_types = '[]'"): "^The webhook Billing .*its list of events",
    HOOK.format("event_types = '['"): "^The webhook Billing .*its list of events",
    HOOK.format("paused = true"): "^The webhook Billing .*its being paused",
    HOOK.format("after_seq = 99999"): "^The webhook Billing .*its first event to send",
    HOOK.format("name = 'Other'"): "^The webhook Billing .*its name",
    "DELETE FROM notifications_destination WHERE kind = 'channel'": "^The channel On call was deleted",
    "UPDATE slack_projectsetting SET use = 'decide'": "^The Slack setting was changed: its use",
    "DELETE FROM slack_projectsetting": "^The Slack setting was changed",
}


@pytest.fixture
def set_up(project, agent, viewer, admin, operator):
    ok(agent.post("/tasks", {"ref": "EARLY"}))
    ok(admin.put("/phases", {"phases": [{"name": "Draft", "approvers": ["admin"]}, "Send"]}))
    ok(agent.post("/tasks", {"ref": "LATE"}))
    change_settings(project, loop_repeats=7, **BY)
    create_key(project, agent="billing", works_for=viewer.person, label="Nightly", **BY)
    revoke_key(find_key(agent.key), **BY)
    people.set_active(member(project, "approver", "leaver"), False, **BY)
    destinations.add_webhook(project, "https://hooks.example.com/a", name="Billing", event_types=["task.*"], **BY)
    destinations.add_channel(project, "ntfys://ntfy.example.com/alerts", name="On call", **BY)
    slack.choose(project, use="show", channel="", **BY)


def assert_named(project, subtests):
    verify(project.pk)
    for statement, named in CHANGES.items():
        with subtests.test(statement), undone(), connection.cursor() as cursor:
            cursor.execute(statement)
            assert cursor.rowcount
            with pytest.raises(Break, match=named):
                verify(project.pk)


def test_every_change_by_sql_is_named(set_up, project, subtests):
    assert_named(project, subtests)

    stranger = accounts.save_person("stranger")
    additions = {
        "Member stranger": lambda: Member.objects.create(project=project, person=stranger, role="admin"),
        "Key hr_": lambda: copy_of(Key.objects.first(), token_hash="known"),
        "The webhook": lambda: copy_of(Destination.objects.get(kind="webhook")),
    }
    for named, add in additions.items():
        with subtests.test(named), undone():
            add()
            with pytest.raises(Break, match=f"^{named}.* was added"):
                verify(project.pk)


def test_each_setting_is_covered(project, subtests):
    for name in SETTINGS:
        now = getattr(project, name)
        other = {bool: not now, str: "Other", dict: {"fields": ["x"]}}.get(type(now), 77)
        with subtests.test(name), undone():
            Project.objects.update(**{name: other})
            with pytest.raises(Break, match=f"^The setting {name} was changed"):
                verify(project.pk)


def test_a_later_change_through_handrail_does_not_vouch_for_a_changed_address(set_up, project):
    Destination.objects.filter(kind="webhook").update(url="https://hooks.example.com/other")
    hook = Destination.objects.get(kind="webhook")
    destinations.change(hook, name="Renamed", **BY)
    destinations.replace_secret(hook, **BY)

    with pytest.raises(Break, match="Renamed was changed: its address"):
        verify(project.pk)


def test_an_address_cannot_be_guessed_from_the_log(project):
    for name in ("One", "Two"):
        destinations.add_channel(project, "ntfys://ntfy.example.com/alerts", name=name, **BY)

    assert len({event.data["address_seal"] for event in project.events.filter(type="channel.added")}) == 2


def test_a_secret_under_another_key_or_under_a_lost_one_is_no_break(set_up, project):
    hook = Destination.objects.get(kind="webhook")
    with connection.cursor() as cursor:
        cursor.execute(HOOK.format("url = %s"), [encrypt(hook.url)])
        verify(project.pk)
        cursor.execute(HOOK.format("url = %s, secret = %s, salt = %s"), ["enc1:" + "0" * 100] * 3)
    verify(project.pk)


def test_every_change_through_handrail_leaves_it_intact(set_up, project, viewer, admin, operator):
    other = start_project("other", by=operator.person.as_actor())
    hook, newcomer = Destination.objects.get(kind="webhook"), accounts.save_person("newcomer")
    leaver = Person.objects.get(username="leaver")
    steps = [
        lambda: invitations.accept(invitations.invite(project, Role.REVIEWER, by=admin.person.as_actor())[0], newcomer),
        lambda: create_unheld_key(project, agent="editor", works_for=newcomer),
        lambda: members.change_role(project, newcomer, Role.ADMIN, **BY),
        lambda: people.set_installation_admin(newcomer, True, **BY),
        lambda: people.set_active(newcomer, False, **BY),
        lambda: people.set_installation_admin(newcomer, False, **BY),
        lambda: people.set_active(newcomer, True, **BY),
        lambda: members.change_role(other, newcomer, Role.VIEWER, **BY),
        lambda: members.change_role(other, leaver, Role.VIEWER, **BY),
        lambda: people.set_installation_admin(leaver, True, **BY),
        lambda: people.set_active(leaver, True, **BY),
        lambda: members.remove(project, viewer.person, **BY),
        lambda: members.change_role(project, viewer.person, Role.REVIEWER, **BY),
        lambda: destinations.change(hook, url="https://other.example.com/b", event_types=[], **BY),
        lambda: destinations.set_paused(hook, True, **BY),
        lambda: destinations.set_paused(hook, False, **BY),
        lambda: destinations.replace_secret(hook, **BY),
        lambda: destinations.remove(hook, **BY),
        lambda: ok(admin.patch("/tasks/EARLY", {"phases": ["Check"]})),
        lambda: admin.approve(ok(agent_of(project).post("/tasks/LATE/signoffs"))),
        lambda: ok(admin.post("/tasks/LATE/erase", {"confirm": "LATE"})),
        lambda: change_settings(project, name="Renamed", keep_days=30, **BY),
        lambda: set_archived(project, True, **BY),
        lambda: set_archived(project, False, **BY),
    ]
    for step in steps:
        step()
        verify(project.pk)
        verify(other.pk)


def test_the_first_admin_can_come_after_a_project(project):
    link = accounts.find_link(accounts.create_link(None).rstrip("/").rpartition("/")[2])
    accounts.use_link(link, name="first", password=None)

    assert project.events.latest("seq").data == {"name": "first"}
    verify(project.pk)


def as_an_earlier_release_logged_it(project):
    previous = ""
    for event in project.events.order_by("seq"):
        if event.type.startswith(("project.", "key.", "channel.", "webhook.")):
            event.data = {name: value for name, value in event.data.items() if name != "setup" and "seal" not in name}
        event.data_digest = digest(event.data)
        event.hash = previous = event.chained_to(previous)
        event.save()
    Project.objects.update(last_hash=previous)
    Destination.objects.update(salt="")


def test_a_project_of_an_earlier_release_is_covered_once_a_server_has_started(set_up, project, subtests):
    as_an_earlier_release_logged_it(project)
    head = verify(project.pk)
    assert unrecorded() == [project.pk]

    record_setups()

    assert verify(project.pk, [head]).seq == head.seq + 1
    assert_named(project, subtests)


def test_starting_a_server_again_does_not_vouch_for_a_change(project, agent):
    Key.objects.update(revoked_at=clock.now())
    before = Event.objects.count()

    record_setups()

    assert Event.objects.count() == before
    with pytest.raises(Break):
        verify(project.pk)


def test_a_project_and_an_admin_that_are_made_at_once_know_of_each_other(transactional_db):
    person, is_written, is_admin = accounts.save_person("operator"), threading.Event(), threading.Event()

    def make_project():
        with transaction.atomic():
            start_project("new", **BY)
            is_written.set()
            is_admin.wait(0.3)  # The other write must wait for this commit, so this times out.

    def make_admin():
        is_written.wait(30)
        people.set_installation_admin(person, True, **BY)
        is_admin.set()

    at_once(make_project, make_admin)

    verify(Project.objects.get().pk)
