"""The queue of deliveries that a worker has yet to publish, with a real Redis that stops answering."""

import subprocess
import sys

import redis

from handrail.server.background.broker import DELIVERIES
from tests.support import programs
from tests.support.programs import eventually
from tests.support.servers import clean_environment

BOUND = 10_000  # as docs/limits.md gives it
# The worker's publishing thread. For each number that it reads, it offers that many deliveries and says how many wait.
PUBLISHER = """
import sys, threading, uuid, django
django.setup()
from handrail.notifications.queue import Ticket
from handrail.server.background import deliveries

deliveries.app.conf.broker_url = sys.argv[1]
threading.Thread(target=deliveries._keep_publishing, daemon=True).start()
for line in sys.stdin:
    for number in range(int(line)):
        deliveries._sender._publish(Ticket(uuid.uuid4(), number, 0))
    print(deliveries._to_publish.qsize(), flush=True)
"""


def test_deliveries_do_not_pile_up_in_a_worker_while_redis_does_not_answer(tmp_path):
    env = clean_environment(HANDRAIL_DATA=str(tmp_path), DJANGO_SETTINGS_MODULE="handrail.settings")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        programs.Redis(programs.need("redis-server")) as broker,
        redis.Redis.from_url(broker.url) as client,
        subprocess.Popen([sys.executable, "-c", PUBLISHER, broker.url], env=env, **pipes) as publisher,
    ):

        def waiting_after(offers):
            print(offers, file=publisher.stdin, flush=True)
            return int(publisher.stdout.readline())

        waiting_after(3)
        eventually(lambda: client.llen(DELIVERIES) == 3)

        client.client_pause(60_000, all=False)  # Redis now holds every write, and still answers reads.
        waiting_after(1)
        eventually(lambda: client.info()["blocked_clients"] == 1)
        assert waiting_after(BOUND + 500) == BOUND

        # Once the connection fails, the worker lets go of them, since each is offered again when its lease ends.
        broker.kill()
        eventually(lambda: waiting_after(0) == 0)
        broker.start()
        client.connection_pool.disconnect()
        waiting_after(2)
        eventually(lambda: client.llen(DELIVERIES) >= 2)
