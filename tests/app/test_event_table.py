import re
from pathlib import Path
from typing import get_args

import pytest

from handoffs.actors import SYSTEM
from handoffs.db.transaction import project_transaction
from handoffs.events import EVENT_TYPES, NOTICES, Audience, Record, Reindex
from handoffs.models import Event
from handrail.notifications.audience import AUDIENCES
from handrail.search.indexer import CHANGED_ENTRIES

pytestmark = pytest.mark.once
ROOT = Path(__file__).parents[2]


def test_appending_a_type_without_a_row_fails_and_undoes_the_write(project):
    before = Event.objects.count()

    def write():
        with project_transaction(project.pk) as log:
            log.append("project.restored", SYSTEM, {})
            log.append("saved_view.shared", SYSTEM, {})

    with pytest.raises(ValueError, match=r"'saved_view.shared' is not a type of event.*handoffs/events"):
        write()
    assert Event.objects.count() == before


def test_each_type_fits_its_column_and_the_filters_of_the_api():
    longest = Event._meta.get_field("type").max_length
    assert [name for name in EVENT_TYPES if len(name) > longest or not re.fullmatch(r"[a-z_]+\.[a-z_]+", name)] == []


def test_each_audience_has_a_function():
    assert {notice.audience for notice in NOTICES.values()} == set(AUDIENCES) == set(get_args(Audience))


def test_each_way_to_reindex_has_a_function():
    assert {row.reindexes for row in EVENT_TYPES.values()} - {None} == set(CHANGED_ENTRIES) == set(get_args(Reindex))


def test_each_kind_of_record_is_read_by_verify():
    paths = [*ROOT.glob("decisions/audit/verify/*.py"), *ROOT.glob("handrail/*/verifying.py")]
    source = "".join(path.read_text() for path in paths)
    read = set(re.findall(r'types_that_verify\("(\w+)"\)', source))
    assert {row.verifies for row in EVENT_TYPES.values()} - {None} == read == set(get_args(Record))
    assert {row.verifies for row in EVENT_TYPES.values() if row.sets} == {"task"}


def test_the_manual_lists_the_same_types():
    section = (ROOT / "docs/api.md").read_text().partition("\n## Events\n")[2].partition("\n## ")[0]
    listed = set()
    for subjects, names in re.findall(r"^\| (`.*?) \| (`.*) \|$", section, re.MULTILINE):
        for name in re.findall(r"`(.*?)`", names):
            listed |= {name} if "." in name else {f"{each}.{name}" for each in re.findall(r"`(.*?)`", subjects)}
    assert listed == set(EVENT_TYPES), "Keep the table under Events in docs/api.md in step with handoffs/events"
