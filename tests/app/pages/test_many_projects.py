"""Pages for someone who is in many projects."""

import gc
import re

import pytest
from django.db import connection
from django.forms import Form
from django.http import HttpRequest
from django.test.utils import CaptureQueriesContext

from decisions.models import Review, SuggestionCursor
from decisions.suggestions import counting
from handoffs.models import Member, Project, Role
from handoffs.projects.roles import loaded_whole, roles_of
from handrail.accounts import save_person
from handrail.web.auth import CurrentUser
from handrail.web.inbox_count import waiting_for
from tests.app.search.results import found, note, page_for
from tests.support.clients import Browser, agent_of, later


def join(person, count, role=Role.ADMIN):
    projects = Project.objects.bulk_create(Project(slug=f"team-{n:02}", name=f"Team {n:02}") for n in range(count))
    Member.objects.bulk_create(Member(project=each, person=person, role=role) for each in projects)
    return projects


def test_a_page_loads_the_policy_of_one_project_only(project, admin):
    join(admin.person, 3)
    for path in ("/", "/p/team-01/tasks", "/search?q=refund", "/projects"):
        with CaptureQueriesContext(connection) as made:
            admin.browser.read(path)
        [whole] = [each["sql"] for each in made if "policy_source" in each["sql"]]
        assert re.search(r'WHERE "handoffs_project"."id" = \S+$', whole), path


@pytest.mark.parametrize(("count", "is_listed"), [(29, True), (30, False)])
def test_the_sidebar_lists_a_few_projects_and_offers_to_find_one_of_many(viewer, count, is_listed):
    join(viewer.person, count, Role.VIEWER)
    link = '<a href="/p/team-17/tasks">'

    page = viewer.browser.read("/p/support/tasks")

    assert (link in page, "Find a project" not in page) == (is_listed, is_listed)
    assert re.findall(r'<a href="/p/team-\d+/tasks"><b>', viewer.browser.read("/projects?q=team+17")) == [f"{link}<b>"]


def test_search_asks_for_part_of_a_name_in_place_of_listing_many_projects(agent, viewer):
    teams = join(viewer.person, 30, Role.VIEWER)
    stranger = Project.objects.create(slug="not-mine", name="Team 19 too")
    ours, first, second, _ = (note(each, "A walrus") for each in (agent, *map(agent_of, [*teams[17:21:3], stranger])))

    def options(**filters):
        return re.findall('<option value="(.*?)"', page_for(viewer, "walrus", **filters).partition("</main>")[0])

    assert (options(), options(project="team-20")) == ([], ["", "team-20"])
    assert found(viewer, "walrus", projects="") == [second, first, ours]
    assert [found(viewer, "walrus", projects=name) for name in (" TEAM 1", "team-", "sup")] == [
        [first],
        [second, first],
        [ours],
    ]
    assert found(viewer, "walrus", projects="not-mine") == []
    assert "None of your projects has “<bdi>&lt;b&gt;</bdi>”" in page_for(viewer, "walrus", projects="<b>")


def test_a_project_that_is_loaded_later_claims_no_later_event(project, agent, admin, django_assert_num_queries):
    [listed] = roles_of(admin.person)
    seen = listed.last_seq
    agent.act()

    with django_assert_num_queries(1):
        assert loaded_whole(loaded_whole(listed)).get_deferred_fields() == set()
    assert (listed.last_seq, listed.open_cards) == (seen, 1)


def test_what_waits_follows_the_role_in_each_project(project, agent, reviewer):
    [watched] = join(reviewer.person, 1, Role.VIEWER)
    agent_of(watched).act()
    theirs, beyond_them = (agent.act(task_ref=ref)["review"]["id"] for ref in ("SUP-1", "SUP-2"))
    Review.objects.filter(pk=beyond_them).update(role=Role.APPROVER)

    assert [str(each.pk) for each in waiting_for(CurrentUser(reviewer.person, roles_of(reviewer.person)))] == [theirs]
    assert waiting_for(CurrentUser(reviewer.person, {})).count() == 0


@pytest.mark.once
def test_a_page_leaves_neither_its_request_nor_its_projects_to_the_garbage_collector(project, admin):
    def in_memory(kind):
        return sum(issubclass(type(each), kind) for each in gc.get_objects())

    join(admin.person, 20)
    admin.browser.read("/")
    gc.collect()
    gc.disable()
    try:
        projects, requests, forms = map(in_memory, (Project, HttpRequest, Form))
        admin.browser.read("/")
        assert in_memory(Project) - projects < 20
        assert (in_memory(HttpRequest), in_memory(Form)) == (requests, forms)
    finally:
        gc.enable()


def test_the_pause_page_offers_many_other_projects_in_a_list(project, reviewer, outsider):
    others = join(reviewer.person, 9, Role.REVIEWER)
    page = reviewer.browser.read("/p/support/pauses")
    assert '<option value="team-08">Team 08</option>' in page
    assert "/p/team-08/pauses" not in page
    assert reviewer.browser.get("/p/support/pauses?project=team-08").headers["Location"] == "/p/team-08/pauses"
    hidden = outsider.person.memberships.get().project.slug
    assert reviewer.browser.get(f"/p/support/pauses?project={hidden}").status_code == 404

    others[0].members.all().delete()
    assert 'href="/p/team-08/pauses"' in reviewer.browser.read("/p/support/pauses")


def test_the_list_of_projects_has_pages_and_a_filter(project, admin):
    def listed(query=""):
        return re.findall(r"<code>([\w-]+)</code>", admin.browser.read(f"/projects{query}"))

    assert "Name or slug" not in admin.browser.read("/projects")
    slugs = [each.slug for each in join(admin.person, 55)]

    assert len(listed()) == 50
    assert listed() + listed("?page=2") == ["support", *slugs]
    assert listed("?q=TEAM+5") == slugs[50:]
    assert listed("?q=m-07") == ["team-07"]
    assert "None of your projects matches that." in admin.browser.read("/projects?q=nowhere")


def test_the_list_of_people_shows_five_roles_and_a_persons_page_shows_all(project, reviewer):
    join(reviewer.person, 9, Role.VIEWER)
    owner = Browser(save_person("owner", admin=True))

    everyone = owner.read("/people")
    shown = [("Reviewer", "Support"), *(("Viewer", f"Team 0{n}") for n in range(4))]
    assert re.findall(r"<span>(\w+) in <bdi>(.*?)</bdi>", everyone) == shown
    assert f'<a href="/people/{reviewer.person.pk}">5 more projects</a>' in everyone
    theirs = owner.read(f"/people/{reviewer.person.pk}")
    assert re.search(r'Reviewer in <a href="/p/support/settings/people">', theirs)
    [folded] = re.findall(r"<summary>Viewer in 9 projects</summary>(.*?)</details>", theirs)
    assert folded.count("</a>") == 9


def test_suggestions_are_counted_for_one_project_at_a_time_and_each_gets_its_turn(project, admin):
    join(admin.person, 2)
    for runs in (1, 2, 3):
        Project.objects.update(last_seq=1000 * runs)  # so that those that were counted are due again
        with later(minutes=runs):
            counting.run_due()
        assert SuggestionCursor.objects.count() == runs
