import pytest

from handoffs.models import Project
from tests.app.pages.timeline.reading import TASK, folds, outline
from tests.support.clients import ok

pytestmark = pytest.mark.once


@pytest.mark.parametrize(
    ("routes", "expected", "says"),
    [
        ("ab ab ab ab bc", [1, [2, 3, 4], 5], "The same transfer 3 more times 3 handoffs, #2 to #4 a → b"),
        ("ab ba ab ba ab", [1, 2, [3, 4], 5], "1 more round, word for word 2 handoffs, #3 to #4 a → b → a"),
        ("xa ab bc ca ab bc ca", [1, 2, 3, 4, [5, 6, 7]], "3 handoffs, #5 to #7 a → b → c → a"),
    ],
)
def test_repeats_fold_behind_their_first_round(observe, read, routes, expected, says):
    observe(routes)
    page = read()
    assert outline(page) == expected
    assert says in folds(page)[0]


def test_a_cycle_in_other_words_says_so_and_keeps_its_last_round_in_sight(observe, read):
    for word in ("rent", "term", "notice", "deposit"):
        observe("ab ba", word)
    page = read()
    assert outline(page) == [1, 2, [3, 4, 5, 6], 7, 8]
    assert folds(page)[0].startswith("2 more rounds, in different words")


def test_different_work_on_one_route_is_no_repeat(observe, read):
    for amount in range(4):
        observe(
            "ab", "Refund the order as the customer asked in the mail of last week", kind="action", arguments=amount
        )
    for word in ("rent", "term", "notice", "deposit"):
        observe("ab", word)
    assert outline(read()) == [1, 2, 3, 4, 5, 6, 7, 8]


def test_nothing_is_claimed_of_words_that_were_not_captured(observe, read):
    observe("ab ab ab", "")
    assert folds(read())[0].startswith("2 more on the same route")


def test_a_fold_never_holds_what_people_decided(agent, reviewer, read):
    for route in ("ab", "ba") * 3:
        reviewer.approve(agent.hand_off(*route))
    assert outline(read()) == [1, 2, 3, 4, 5, 6]


def test_a_fold_never_holds_what_waits(agent, read):
    for _ in range(3):
        agent.delegate("a", "b", "Look again")
    assert outline(read()) == [1, 2, 3]


def test_a_fold_never_holds_pending_handoffs(observe, project, read):
    observe("ab ab ab ab")
    project.handoffs.update(status="pending", observed=False)
    assert outline(read()) == [1, 2, 3, 4]


def test_a_comment_parts_a_fold(observe, reviewer, read):
    observe("ab ab ab")
    reviewer.browser.post("/p/support/comment/SUP-1", text="Why?")
    observe("ab ab ab")
    assert outline(read()) == [1, [2, 3], "reviewer commented", 4, [5, 6]]


def test_a_new_flag_stays_in_sight_and_its_repeats_name_it(observe, project, read):
    observe("ab ab ab")
    failed = {"code": "failed_check", "message": "It does not add up."}
    observe("ab ab ab")
    project.handoffs.filter(number__gt=3).update(flags=[failed])
    page = read()
    assert outline(page) == [1, [2, 3], 4, [5, 6]]
    assert ["A check failed" in fold for fold in folds(page)] == [False, True]


def test_the_first_handoff_of_a_loop_is_not_folded(observe, project, read):
    Project.objects.filter(pk=project.pk).update(loop_repeats=4)
    observe("ab ab ab ab ab ab")
    assert outline(read()) == [1, [2, 3], "a has sent b nearly the same thing 4 times.", 4, [5, 6]]


def test_a_fold_keeps_its_id_as_it_grows(observe, read):
    observe("ab ba ab ba")
    assert '<details id="fold-3">' in read()
    observe("ab ba ab")
    assert '<details id="fold-3">' in read()


def test_what_the_policy_allowed_folds(routing, agent, viewer):
    for route in ("ab", "ba") * 2:
        ok(agent.try_hand_off(*route))
    assert outline(viewer.browser.read(TASK)) == [1, 2, [3, 4]]
