import threading
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial

from django.db import connection

from handrail.web.grouping import run_group


def at_once(*calls):
    """Run each on a thread and a connection of its own, all let go at the same instant."""
    barrier = threading.Barrier(len(calls))

    def run(call):
        try:
            connection.ensure_connection()
            barrier.wait(30)
            return call()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(calls)) as threads:
        return list(threads.map(run, calls))


def in_one_group(*requests):
    """Make the requests in this process as the server does when they have waited in one queue. Return the answers."""
    endings = run_group([partial(copy_context().run, request) for request in requests])
    assert [ending.failure for ending in endings] == [None] * len(requests)
    return [ending.result for ending in endings]
