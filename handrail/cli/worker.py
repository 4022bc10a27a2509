"""`handrail worker`"""

import argparse
import sys

from handrail.cli.setup import Commands, open_database


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("worker", help="run the Celery worker and its schedule")
    parser.set_defaults(run=work)


def work(_: argparse.Namespace) -> None:
    from django.conf import settings

    if not settings.BROKER_URL:
        sys.exit(
            "handrail: a worker needs HANDRAIL_BROKER_URL (Redis) and HANDRAIL_DATABASE_URL (PostgreSQL). "
            "Without a broker there is no need for one: `handrail serve` does the background work itself."
        )

    from handrail.server.background import broker

    if broker.is_cluster():
        sys.exit(f"handrail: {broker.NO_CLUSTER}")
    open_database()

    from django.db import connection

    from handrail.server.background import worker
    from handrail.server.background.jobs import SHARED
    from handrail.server.monitoring.peers import compare_secret_keys
    from handrail.stored_secrets import checks

    compare_secret_keys()
    checks.at_start()
    connection.close()
    if not settings.PUBLIC_URL:
        print("Set HANDRAIL_URL as for the servers: the links in notifications are made from it.")
    print(f"The worker is running these jobs: notifications, {', '.join(SHARED)}.", flush=True)
    sys.exit(worker.work())
