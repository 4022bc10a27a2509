"""A test's folder is its tier. The tier limits the fixtures that the test may use, and gives it its markers."""

from pathlib import Path

import pytest

TESTS = Path(__file__).parent
DATABASE = {"db", "transactional_db", "django_db"}
PROCESSES = {"environment", "server", "visit"}
FORBIDDEN = {"unit": DATABASE | PROCESSES, "app": PROCESSES, "system": set(), "ecosystem": set(), "released": set()}
# These are about forms, wording and protocols. Most of their queries also run in other tests, such as the one that
# tries every route, so on PostgreSQL they are left to `make test-long`.
LONG_ON_POSTGRESQL = (
    "app/accounts",
    "app/administration",
    "app/connect",
    "app/mcp",
    "app/pages",
    "app/retention/test_figures.py",
    "app/retention/test_staying.py",
    "app/slack/test_direct.py",
    "app/slack/test_messages.py",
    "app/slack/test_pages.py",
    "app/stored_secrets/test_missing_key.py",
    "app/traces/test_inferred_transfers.py",
    "app/traces/test_instrumentations.py",
    "app/traces/test_recorded_runs.py",
    "system/cli",
    "system/mcp",
    "system/stored_secrets/test_restore.py",
)


def when_long(*values):
    """Further values for a parameter, which only `make test-long` tries."""
    return [pytest.param(value, marks=pytest.mark.long) for value in values]


def check_and_mark(items, *, on_postgresql=False):
    if misplaced := sorted(set(filter(None, map(_misplacement, items)))):
        raise pytest.UsageError("\n".join([*misplaced, "docs/testing.md says what belongs in each tier."]))
    for item in items:
        tier, needs = _tier(item), _needs(item)
        if tier in ("system", "ecosystem") or needs & PROCESSES:
            item.add_marker("slow")
        if "everywhere" not in needs and (tier == "ecosystem" or "visit" in needs or not needs & DATABASE):
            item.add_marker("once")
        if on_postgresql and any(item.path.is_relative_to(TESTS / path) for path in LONG_ON_POSTGRESQL):
            item.add_marker("long")


def _tier(item):
    return item.path.relative_to(TESTS).parts[0]


def _needs(item):
    return {*item.fixturenames, *(mark.name for mark in item.iter_markers())}


def _misplacement(item):
    tier, name = _tier(item), item.nodeid.partition("[")[0]
    if tier not in FORBIDDEN:
        return f"{name} is in no tier. Move it under one of: {', '.join(FORBIDDEN)}."
    if forbidden := _needs(item) & FORBIDDEN[tier]:
        return f"{name} needs {', '.join(sorted(forbidden))}, which a test in tests/{tier} may not use."
    return None
