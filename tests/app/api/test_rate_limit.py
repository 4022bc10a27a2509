"""The rate limit, with one `WriteCounter` for each process that shares the database."""

import pytest

from handrail.web.errors.problems import TooMany
from handrail.web.rate_limit import WriteCounter
from tests.support.clients import later


def granted(counter, tries, key="a"):
    done = 0
    for _ in range(tries):
        try:
            counter.count(key)
            done += 1
        except TooMany:
            pass
    return done


@pytest.mark.usefixtures("db")
def test_processes_share_a_keys_limit_and_get_it_back_after_a_minute(settings):
    settings.RATE_LIMIT = 1000
    first, second = WriteCounter(), WriteCounter()

    assert granted(first, 610) == 610
    assert granted(second, 1000) == 380  # The first process still has 10 of its last block of 20.
    assert granted(first, 1000) == 10
    assert granted(first, 1, key="b") == 1
    with later(seconds=61):
        assert granted(second, 1100) == 1000
        assert granted(first, 1) == 0


@pytest.mark.usefixtures("db")
def test_only_the_first_write_of_a_block_uses_the_database(settings, django_assert_num_queries):
    counter = WriteCounter()
    with django_assert_num_queries(0):
        assert granted(counter, 10_000) == 10_000  # There is no limit by default.

    settings.RATE_LIMIT = 6000
    granted(counter, 1)
    with django_assert_num_queries(0):
        assert granted(counter, 119) == 119
    granted(counter, 6000)
    with django_assert_num_queries(0):
        assert granted(counter, 100) == 0


@pytest.mark.usefixtures("db")
def test_a_clock_that_is_set_back_does_not_lock_a_key_out(settings):
    settings.RATE_LIMIT = 1
    counter = WriteCounter()
    with later(hours=1):
        assert granted(counter, 2) == 1

    assert granted(counter, 2) == 1
