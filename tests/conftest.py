import os
from contextlib import contextmanager, nullcontext
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from django.conf import settings
from django.contrib.auth.management import create_permissions
from django.core import signals
from django.db import close_old_connections, connection
from django.db.models.signals import post_migrate
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from decisions.policy.parsing import read_policy
from decisions.policy.presets import STARTS
from decisions.policy.saving import install, start_project
from handoffs.actors import COMMAND_LINE
from handoffs.db.transaction import project_transaction
from handrail.accounts import save_person
from handrail.connect import refusals
from tests import tiers
from tests.support.browsers import BROWSERS
from tests.support.clients import SAMPLES, Browser, agent_of, ok, person_in, session_of
from tests.support.databases import copy_empty_database
from tests.support.servers import Server, clean_environment

hypothesis_settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")

# Requests made in this process share the test's connection, which must outlive them.
signals.request_started.disconnect(close_old_connections)
signals.request_finished.disconnect(close_old_connections)


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    tiers.check_and_mark(items, on_postgresql=connection.vendor == "postgresql")
    yield
    # Together, so that each test process starts its server and each browser once.
    items.sort(key=lambda item: ("server" in item.fixturenames, "visit" in item.fixturenames, _engine_of(item)))


def _engine_of(item):
    return item.callspec.params.get("engine", "chromium") if hasattr(item, "callspec") else "chromium"


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("everywhere"):
        # A browser cannot tell which database the server uses, so one browser is enough on PostgreSQL.
        metafunc.parametrize("engine", ["chromium", pytest.param("firefox", marks=pytest.mark.once)])


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(nextitem):
    needed_next = nextitem.fixturenames if nextitem else ()
    try:
        with _without_permissions() if "server" in needed_next else nullcontext():
            return (yield)
    finally:
        # Playwright's event loop would get in the way of any test that starts one of its own.
        if "visit" not in needed_next:
            BROWSERS.close()


@contextmanager
def _without_permissions():
    """After it empties the tables, Django fills in its own permissions again, which is most of a test's teardown.

    Handrail has roles in their place, so only the tests of backups read those rows, and they use no server.
    """
    uid = "django.contrib.auth.management.create_permissions"
    assert post_migrate.disconnect(dispatch_uid=uid)
    try:
        yield
    finally:
        post_migrate.connect(create_permissions, dispatch_uid=uid)


@pytest.fixture
def engine():
    """The browser that `visit` opens. A test marked `everywhere` runs once in each."""
    return "chromium"


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request):
    if connection.vendor == "sqlite":
        copy_empty_database(settings.DATA_FOLDER)  # each test process has a folder of its own
    else:
        request.getfixturevalue("django_db_modify_db_settings_parallel_suffix")


@pytest.fixture(scope="session")
def django_db_keepdb():
    """Django would otherwise delete the copy and run every migration again."""
    return connection.vendor == "sqlite"


@pytest.fixture(scope="session")
def _environment(django_db_setup, _running):
    variables = {"HANDRAIL_DATA": str(settings.DATA_FOLDER)}
    if url := os.environ["HANDRAIL_DATABASE_URL"]:
        variables["HANDRAIL_DATABASE_URL"] = urlsplit(url)._replace(path=connection.settings_dict["NAME"]).geturl()
    yield clean_environment(**variables)
    # Here, since PostgreSQL cannot drop the test database while anything else is connected to it.
    BROWSERS.close()
    for server in _running:
        server.stop()


@pytest.fixture
def environment(_environment, transactional_db):
    """The variables with which another process shares this test's database."""
    return _environment


@pytest.fixture(scope="session")
def _running():
    """The server that one test leaves for the next, if there is one."""
    return []


@pytest.fixture(autouse=True)
def _nothing_left_over(request, _running):
    """A server's background jobs would write to the database of a test that does not expect it."""
    if _running and "server" not in request.fixturenames:
        _running.pop().stop()
    refusals._unsaved.clear()


@pytest.fixture
def server(_running, environment):
    """A real server on this test's database. With it, the fixtures below talk to that server."""
    if not _running:
        _running.append(Server(environment))
    [server] = _running
    logged = len(server.output)
    yield server
    assert "Traceback" not in server.output[logged:]


@pytest.fixture
def visit(server, engine):
    """Open a page in a browser, as a person. A script error, or a request to another host, fails the test."""
    browser, faults, allowed = BROWSERS.get(engine), [], ["status of 4"]

    def note_message(message):
        if message.type == "error" and not any(words in message.text for words in allowed):
            faults.append(message.text)

    def note_request(request):
        if not request.url.startswith((server.url, "data:")):
            faults.append(request.url)

    def visit(who, path="/", expected=(), **options):
        allowed.extend(expected)
        context = browser.new_context(base_url=server.url, **options)
        if who:
            cookie = {"name": settings.SESSION_COOKIE_NAME, "value": session_of(who.person), "url": server.url}
            context.add_cookies([cookie])
        context.on("console", note_message)
        context.on("weberror", lambda found: faults.append(found.error))
        context.on("dialog", lambda dialog: faults.append(dialog.message))
        context.on("request", note_request)
        page = context.new_page()
        page.goto(path)
        return page

    yield visit
    for context in browser.contexts:
        context.close()
    assert faults == []


@pytest.fixture
def url(request):
    return request.getfixturevalue("server").url if "server" in request.fixturenames else None


@pytest.fixture
def project(db):
    return start_project("support", name="Support", by=COMMAND_LINE)


@pytest.fixture
def routing(project):
    """Make the project one where agents route freely and only actions are reviewed."""
    with project_transaction(project.pk) as log:
        install(STARTS["route"].source, read_policy(STARTS["route"].source), by=COMMAND_LINE, log=log)


@pytest.fixture
def agent(project, url):
    """A harness's key, which speaks for any agent."""
    return agent_of(project, url)


@pytest.fixture
def viewer(project, url):
    return person_in(project, "viewer", url=url)


@pytest.fixture
def reviewer(project, url):
    return person_in(project, "reviewer", url=url)


@pytest.fixture
def approver(project, url):
    return person_in(project, "approver", url=url)


@pytest.fixture
def admin(project, url):
    return person_in(project, "admin", url=url)


@pytest.fixture
def outsider(db, url):
    """An admin, but of another project."""
    return person_in(start_project("other", by=COMMAND_LINE), "admin", "outsider", url=url)


@pytest.fixture
def second_approver(project, url):
    return person_in(project, "approver", "second-approver", url=url)


@pytest.fixture
def operator(db, url):
    """An installation admin, who is a member of no project."""
    person = save_person("operator", admin=True)
    return SimpleNamespace(person=person, browser=Browser(person, url))


@pytest.fixture
def sample_policy(admin):
    return ok(admin.put("/policy", (SAMPLES / "policy.yaml").read_text()))
