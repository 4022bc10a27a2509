"""`python -m tests.run [--long] [pytest's arguments]`: the suite on SQLite, then on a PostgreSQL of its own."""

import os
import subprocess
import sys

import pytest

from tests.support import programs

# Flushing to disk matters only if the machine loses power. The tests that crash PostgreSQL start their own cluster.
WITHOUT_FLUSHING = "-c fsync=off -c full_page_writes=off"
# One more than CI has cores, because tests spend part of their time waiting for servers and downloads.
WORKERS = ["-n", "3", "--dist", "worksteal"]
# Every test in these tiers is marked `once`, so the run on PostgreSQL need not import them.
ONLY_ON_SQLITE = ["--ignore=tests/unit", "--ignore=tests/ecosystem"]


def pytest_on(name, url, left_out, arguments):
    print(f"\n### {name}", flush=True)
    selection = " and ".join(f"not {marker}" for marker in left_out)
    command = [sys.executable, "-m", "pytest", "-q", *WORKERS, "-m", selection, *arguments]
    return subprocess.run(command, env={**os.environ, "HANDRAIL_TEST_DATABASE_URL": url}, check=False).returncode


def main():
    arguments = [argument for argument in sys.argv[1:] if argument != "--long"]
    left_out = [] if "--long" in sys.argv else ["long"]
    programs.install_missing()
    failed = pytest_on("SQLite", "", left_out, arguments)
    if not (pg_ctl := programs.find("postgresql")):
        print("Skipped the run on PostgreSQL:", programs.how_to_get("postgresql"))
        return failed or programs.in_ci()
    with programs.postgresql(pg_ctl, WITHOUT_FLUSHING) as url:
        status = pytest_on("PostgreSQL", url, [*left_out, "once"], [*ONLY_ON_SQLITE, *arguments])
    # The arguments may pick only tests that do not depend on the database.
    return failed or (0 if arguments and status == pytest.ExitCode.NO_TESTS_COLLECTED else status)


if __name__ == "__main__":
    sys.exit(main())
