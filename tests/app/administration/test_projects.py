import pytest

from decisions.policy.presets import STARTS
from handoffs.models import Project
from handrail.administration.pages import masking
from handrail.administration.pages.settings import GROUPS
from tests.app.administration.steps import SETTINGS, done, logged, says
from tests.support.clients import agent_of


@pytest.mark.parametrize("policy", STARTS)
def test_a_project_starts_with_the_chosen_policy_and_its_maker_as_admin(operator, policy):
    response = done(operator.browser.post("/projects", name="Café orders", policy=policy))
    assert response.headers["Location"] == "/p/cafe-orders/connect"
    project = Project.objects.get()
    assert (project.name, project.policy_source) == ("Café orders", STARTS[policy].source)
    assert list(project.members.values_list("person__username", "role")) == [("operator", "admin")]
    assert logged("project.created", "cafe-orders")[0][0] == "operator"


def test_a_refused_project_names_the_cause_and_keeps_what_was_typed(operator, project):
    for fields, status, words in [
        ({"slug": "support"}, 409, "already a project"),
        ({"slug": "a/b"}, 422, "slug is up to 50"),
        ({"name": "Support"}, 409, "already a project called Support"),
        ({"name": " "}, 422, "needs a name"),
        ({"name": "a\tb"}, 400, "one line"),
        ({"policy": "none"}, 422, "starting policies"),
    ]:
        form = {"name": "Sales", "policy": "watch"} | fields
        assert f'value="{form["name"]}"' in says(operator.browser.post("/projects", **form), status, words)
    assert Project.objects.count() == 1


def test_any_name_will_do_without_a_slug(operator):
    for name in ("サポート", "Поддержка", "🙂", "Café", "Cafe", "x" * 60, "x" * 61):
        page = done(operator.browser.post("/projects", name=name, slug="", policy="review")).headers["Location"]
        assert name in operator.browser.read(page)
    slugs = list(Project.objects.order_by("pk").values_list("slug", flat=True))
    assert slugs == ["project", "project-2", "project-3", "cafe", "cafe-2", "x" * 50, "x" * 44 + "-2"]


def test_the_list_shows_only_your_projects(viewer, outsider):
    assert "/p/support/" in viewer.browser.read("/projects")
    assert "/p/support/" not in outsider.browser.read("/projects")


def test_the_page_has_every_setting_of_a_project():
    elsewhere = ("id", "slug", "created_at", "archived_at", "policy", "phases", "last_")
    # Handrail keeps these up to date itself.
    elsewhere += ("pauses", "floods", "open_cards", "measures", "standing_until", "stopped_rules", "suggest")
    fields = {field.name for field in Project._meta.fields if not field.name.startswith(elsewhere)}
    fields = (fields - {"masking", "masking_key"}) | masking.as_inputs(Project()).keys()
    assert {setting.name for group in GROUPS.values() for setting in group} == fields


def test_settings_take_effect_and_only_the_changes_are_logged(admin, agent):
    form = {"name": "<b>Care</b>", "loop_repeats": "2", "loop_transfers": "5", "was_needs_evidence": "on"}
    done(admin.browser.post(SETTINGS, **form))
    changes = {"name": "<b>Care</b>", "loop_repeats": 2, "needs_evidence": False}
    assert logged("project.changed")[-1] == ("admin", changes)
    assert agent.hand_off(sources=[])["status"] == "pending"
    assert "<b>Care" not in admin.browser.read(SETTINGS)


def test_an_old_form_does_not_undo_what_another_admin_saved(admin, project):
    done(admin.browser.post(SETTINGS, was_allows_personal_keys="on"))
    done(admin.browser.post(SETTINGS, was_allows_personal_keys="on", allows_personal_keys="on", loop_repeats="4"))
    project.refresh_from_db()
    assert (project.allows_personal_keys, project.loop_repeats) == (False, 4)


def test_bad_numbers_are_each_named_and_nothing_is_saved(admin, project):
    for bad in ("1", "-3", "2.5", "", "²", "9" * 5000):
        response = admin.browser.post(SETTINGS, name="Kept", loop_repeats=bad, stalled_minutes="0")
        text = says(response, 422, "“Repeats that make a loop” must be")
        assert "“Minutes until a task shows as stalled” must be" in text
        assert 'value="Kept"' in text
    project.refresh_from_db()
    assert project.name == "Support"


def test_a_support_project_can_allow_small_amounts_from_the_start(operator):
    form = {"name": "Shop", "policy": "support", "tool": "refund", "order_argument": "order", "currency": "USD"}
    assert 'value="2,00"' in says(operator.browser.post("/projects", **form, limit="2,00"), 422, "plain number")
    done(operator.browser.post("/projects", **form, limit="200"))
    agent = agent_of(Project.objects.get())

    def status(amount, order, currency="USD"):
        return agent.act(arguments={"amount": amount, "order": order, "currency": currency}, task_ref=None)["status"]

    assert [status(150, "A"), status(50, "A"), status(200, "B")] == ["approved"] * 3
    asks = [status(1, "A"), status(5, "C", "EUR"), status("5", "D"), status(-5, "E"), status(5, None)]
    assert asks == ["pending"] * 5
