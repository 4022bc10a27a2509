"""`python -m tests.run [--long] [--together] [pytest's arguments]`: the suite on SQLite and on a PostgreSQL of its own.

With `--together` the two run side by side, which keeps every core busy when each has one very long test.
"""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import programs

# Flushing to disk matters only if the machine loses power. The tests that crash PostgreSQL start their own cluster.
WITHOUT_FLUSHING = "-c fsync=off -c full_page_writes=off"
# One more than CI has cores, because tests spend part of their time waiting for servers and downloads.
WORKERS = ["-n", "3", "--dist", "worksteal"]
# Every test in these tiers is marked `once`, so the run on PostgreSQL need not import them.
ONLY_ON_SQLITE = ["--ignore=tests/unit", "--ignore=tests/ecosystem"]


def pytest_on(name, url, left_out, arguments, *, prints_at_end=False):
    selection = " and ".join(f"not {marker}" for marker in left_out)
    command = [sys.executable, "-m", "pytest", "-q", *WORKERS, "-m", selection, *arguments]
    env = {**os.environ, "HANDRAIL_TEST_DATABASE_URL": url}
    if not prints_at_end:
        print(f"\n### {name}", flush=True)
        return subprocess.run(command, env=env, check=False).returncode
    done = subprocess.run(command, env=env, check=False, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    print(f"\n### {name}\n{done.stdout}", end="", flush=True)
    return done.returncode


def on_postgresql(left_out, arguments, **options):
    if not (pg_ctl := programs.find("postgresql")):
        print("Skipped the run on PostgreSQL:", programs.how_to_get("postgresql"))
        return programs.in_ci()
    with programs.postgresql(pg_ctl, WITHOUT_FLUSHING) as url:
        status = pytest_on("PostgreSQL", url, [*left_out, "once"], [*ONLY_ON_SQLITE, *arguments], **options)
    # The arguments may pick only tests that do not depend on the database.
    return 0 if arguments and status == pytest.ExitCode.NO_TESTS_COLLECTED else status


def main():
    arguments = [argument for argument in sys.argv[1:] if argument not in ("--long", "--together")]
    left_out = [] if "--long" in sys.argv else ["long"]
    programs.install_missing()
    if "--together" not in sys.argv:
        failed, also_failed = pytest_on("SQLite", "", left_out, arguments), on_postgresql(left_out, arguments)
        return failed or also_failed
    print("Running on both databases. Each run's output is printed when it ends.", flush=True)
    arguments = ["-n", "2", *arguments]
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(on_postgresql, left_out, arguments, prints_at_end=True)
        return pytest_on("SQLite", "", left_out, arguments, prints_at_end=True) or other.result()


if __name__ == "__main__":
    sys.exit(main())
