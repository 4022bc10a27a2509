"""`handrail serve`"""

import argparse
import gc
import json
import os
import socket
import sys
from contextlib import suppress
from functools import partial

from handrail.cli.forking import in_child
from handrail.cli.setup import Commands, open_database
from handrail.environment import LISTENING_AT

_EVERY_ADDRESS = ("0.0.0.0", "::", "")


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("serve", help="migrate and serve")
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=8000, help="0 picks a free one")
    parser.add_argument("--workers", type=int, default=1, metavar="N", help="the number of processes")
    parser.add_argument("--demo", action="store_true", help="add a sample project and print a sign-in link")
    parser.set_defaults(run=serve)


def serve(options: argparse.Namespace) -> None:
    if options.workers < 1:
        sys.exit("handrail: --workers must be 1 or more.")
    listener = _listen(options.host, options.port)
    host = "127.0.0.1" if options.host in _EVERY_ADDRESS else options.host
    url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    os.environ[LISTENING_AT] = url
    if host not in ("127.0.0.1", "localhost", "::1") and not os.environ.get("HANDRAIL_URL"):
        os.environ["HANDRAIL_URL"] = url
    if options.workers == 1:
        gc.disable()  # handrail.asgi enables it again once everything is loaded
    open_database(stays_running=True)
    _record_setups()
    greet = partial(_greet, url, demo=options.demo, open_to_all=options.host in _EVERY_ADDRESS)
    if options.demo:
        in_child(greet)  # Filling the demo takes about 25 MB.
    else:
        greet()

    import uvicorn
    from django.db import connection
    from uvicorn.supervisors import Multiprocess

    from handrail.server.monitoring.peers import compare_secret_keys
    from handrail.stored_secrets import checks

    compare_secret_keys()
    checks.at_start()
    connection.close()
    config = uvicorn.Config(
        "handrail.asgi:application",
        factory=True,
        workers=options.workers,
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,  # handrail.server.proxy_headers reads them
        http="handrail.server.protocol:HttpProtocol",
        ws="none",
        lifespan="on",
        timeout_graceful_shutdown=10,
    )
    if options.workers > 1:
        Multiprocess(config, sockets=[listener]).run()
    else:
        uvicorn.Server(config).run(sockets=[listener])


def _record_setups() -> None:
    from django.db import OperationalError

    from handrail.audit.upgrading import record_setups

    # A server must start on a full disk too. The next start tries again.
    with suppress(OperationalError):
        record_setups()


def _listen(host: str, port: int) -> socket.socket:
    """Bind the server's socket. This is done before any link is printed, so that each link works when it appears."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        sys.exit(f"handrail: cannot listen on {host}:{port}: {error}. Choose another with --port or --host.")
    # Each connection inherits this option. Without it, a response sent in two parts waits 40 ms for a TCP ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _greet(url: str, *, demo: bool, open_to_all: bool) -> None:
    from django.conf import settings

    from handrail import accounts

    url = settings.PUBLIC_URL or url
    lines = [f"Handrail is at {url}", f"Its data is in {settings.DATA_FOLDER}"]
    if settings.BROKER_URL:
        lines.append("Deadlines, notifications and other background work are left to `handrail worker`.")
    if open_to_all and not settings.PUBLIC_URL:
        lines.append("Other machines are refused until HANDRAIL_URL names the address that they use.")
    if demo:
        from handrail.demo import FIRST_HANDOFF, open_demo

        person, key = open_demo()
        lines += [
            f"\nOpen the demo (the link works once):\n  {url}{accounts.create_link(person)}",
            f"\nPut a card in its inbox:\n  export HANDRAIL_KEY={key}",
            f'  curl {url}/api/v1/handoffs -H "Authorization: Bearer $HANDRAIL_KEY" \\',
            f"    -d '{json.dumps(FIRST_HANDOFF)}'",
        ]
    if not accounts.has_admin():
        lines.append(f"\nCreate the first admin (the link works once):\n  {url}{accounts.create_link(None)}")
    print(*lines, sep="\n", flush=True)
