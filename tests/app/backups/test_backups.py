import threading
import uuid

from django.db import connection

from handoffs.models import Handoff
from handrail.backups import tables
from tests.support.backups import contents, taken


def test_a_write_in_the_middle_is_neither_held_up_nor_half_in_it(transactional_db, agent, monkeypatch):
    agent.hand_off()
    before, read_rows = contents(taken()), tables.read_rows

    def write():
        agent.hand_off(to="editor", task_ref=uuid.uuid4().hex)
        connection.close()

    def read_after_a_write(model):
        if model._meta.model_name in ("task", "handoff", "event"):
            thread = threading.Thread(target=write)
            thread.start()
            thread.join()
        return read_rows(model)

    monkeypatch.setattr(tables, "read_rows", read_after_a_write)

    assert contents(taken()) == before
    assert Handoff.objects.count() == 4
