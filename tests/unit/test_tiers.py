from types import SimpleNamespace

import pytest

from tests import tiers


def collected(path, fixtures=(), marks=(), **options):
    """The markers that a test gets from its place and its needs."""
    added = set()
    item = SimpleNamespace(
        path=tiers.TESTS / path,
        nodeid=f"{path}::test_it",
        fixturenames=fixtures,
        iter_markers=lambda: [getattr(pytest.mark, name) for name in marks],
        add_marker=added.add,
    )
    tiers.check_and_mark([item], **options)
    return added


@pytest.mark.parametrize(
    ("path", "fixtures", "marks", "complaint"),
    [
        ("unit/test_a.py", ["project", "db"], [], "needs db"),
        ("unit/test_a.py", [], ["django_db"], "needs django_db"),
        ("app/test_a.py", ["server", "db"], [], "needs server"),
        ("test_a.py", [], [], "is in no tier"),
    ],
)
def test_a_test_in_the_wrong_tier_stops_the_run(path, fixtures, marks, complaint):
    with pytest.raises(pytest.UsageError, match=f"{path}::test_it {complaint}"):
        collected(path, fixtures, marks)


def test_only_what_can_depend_on_the_database_runs_on_postgresql_too():
    assert collected("unit/test_a.py") == {"once"}
    assert collected("app/test_a.py", ["db"]) == set()
    assert collected("system/test_a.py", ["server", "db"]) == {"slow"}
    assert collected("system/test_a.py", ["visit", "db"]) == {"slow", "once"}
    assert collected("system/test_a.py", ["visit", "db"], ["everywhere"]) == {"slow"}
    assert collected("ecosystem/test_a.py", ["server", "db"]) == {"slow", "once"}


def test_the_listed_paths_exist_and_are_long_only_on_postgresql():
    assert [path for path in tiers.LONG_ON_POSTGRESQL if not (tiers.TESTS / path).exists()] == []
    assert collected("app/pages/test_a.py", ["db"]) == set()
    assert collected("app/pages/test_a.py", ["db"], on_postgresql=True) == {"long"}
    assert collected("app/decisions/test_a.py", ["db"], on_postgresql=True) == set()
