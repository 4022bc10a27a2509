import time

import pytest
from django.db import connection

from handoffs import clock
from handoffs.models import Task
from handrail.server.background import pg_statistics

pytestmark = pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has fixed statistics.")


def rows(sql):
    with connection.cursor() as cursor:
        cursor.execute(sql)
        return cursor.fetchall()


def test_a_table_that_has_doubled_is_analysed_and_its_lookups_then_use_their_index(transactional_db, project):
    def grow_to(count):
        times = {"created_at": clock.now(), "updated_at": clock.now()}
        refs = map(str, range(Task.objects.count(), count))
        Task.objects.bulk_create(Task(project=project, ref=ref, folded_ref=ref, **times) for ref in refs)
        connection.close()  # A connection reports its counts as it ends.
        deadline = time.monotonic() + 20
        while rows("SELECT n_live_tup FROM pg_stat_user_tables WHERE relname = 'handoffs_task'")[0][0] < count:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        pg_statistics.run_due()
        return rows("SELECT reltuples FROM pg_class WHERE relname = 'handoffs_task'")[0][0]

    assert grow_to(1000) == 1000
    assert grow_to(1040) == 1000
    assert grow_to(3000) == 3000
    assert "one_task_per_ref" in project.tasks.filter(folded_ref__in=["7", "8"]).explain()
