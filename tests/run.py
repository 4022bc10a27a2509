"""`python -m tests.run [pytest's arguments]`: the whole suite on SQLite, then on a PostgreSQL of its own."""

import os
import subprocess
import sys

from tests.support import programs

# Flushing to disk matters only if the machine loses power. The tests that crash PostgreSQL start their own cluster.
WITHOUT_FLUSHING = "-c fsync=off -c full_page_writes=off"


def pytest_on(name, url, *arguments):
    print(f"\n### {name}", flush=True)
    command = [sys.executable, "-m", "pytest", "-q", "-n", "2", "--dist", "worksteal", *arguments, *sys.argv[1:]]
    return subprocess.run(command, env={**os.environ, "HANDRAIL_TEST_DATABASE_URL": url}, check=False).returncode


def main():
    programs.install_missing()
    failed = pytest_on("SQLite", "")
    if pg_ctl := programs.find("postgresql"):
        with programs.postgresql(pg_ctl, WITHOUT_FLUSHING) as url:
            return pytest_on("PostgreSQL", url, "-m", "not once") or failed
    print("Skipped the run on PostgreSQL:", programs.how_to_get("postgresql"))
    return failed or programs.in_ci()


if __name__ == "__main__":
    sys.exit(main())
