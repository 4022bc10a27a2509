from uuid import uuid4

from handrail.notifications.sending import order
from handrail.notifications.sending.capacity import Capacity, Pool

WORKING, FAILING = Pool("webhook", is_failing=False), Pool("webhook", is_failing=True)


def fill(capacity, pool, places):
    """Let the destinations take turns until none has room, and return how many attempts they got."""
    started = 0
    while room := [place for place in places if capacity.room_for(pool, place)]:
        capacity.add(pool, room[started % len(room)])
        started += 1
    return started


def test_only_the_first_of_each_task_may_start():
    waiting = [(1, 7), (2, 7), (3, 8), (4, None), (5, 9), (6, None), (7, 9)]
    assert order.side_by_side(waiting, busy_tasks=[8, None]) == [1, 4, 5, 6]


def test_a_task_with_over_twenty_waiting_loses_its_order():
    assert order.side_by_side([(number, 7) for number in range(20)], [7]) == []
    assert order.side_by_side([(number, 7) for number in range(21)], [7]) == list(range(21))


def test_only_answers_make_room_for_more_requests():
    cases = [(0, 0), (3, 0), (0, 1), (4, 3), (13, 3)]
    assert [order.most_to_start(under_way=busy, answered=answered) for busy, answered in cases] == [1, 0, 2, 6, 3]


def test_failing_and_busy_destinations_leave_room_for_one_that_is_idle():
    capacity = Capacity()
    assert fill(capacity, FAILING, [uuid4() for _ in range(200)]) == 21
    assert fill(capacity, WORKING, [uuid4() for _ in range(6)]) == 42
    assert capacity.room_for(WORKING, uuid4()) == 1
    assert capacity.free(Pool("mail", is_failing=False)) == 3
