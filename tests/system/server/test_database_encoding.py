"""A PostgreSQL database that cannot store all text."""

import subprocess
from urllib.parse import urlsplit

import pytest
from django.db import connection

from tests.support.servers import HANDRAIL

pytestmark = pytest.mark.skipif(connection.vendor == "sqlite", reason="It is about PostgreSQL.")


@pytest.fixture(params=["LATIN1", pytest.param("SQL_ASCII", marks=pytest.mark.long)])
def encoding(request):
    return request.param


@pytest.fixture
def handrail(environment, encoding, tmp_path):
    name = f"{connection.settings_dict['NAME']}_encoded"
    url = urlsplit(environment["HANDRAIL_DATABASE_URL"])._replace(path=name).geturl()
    env = environment | {"HANDRAIL_DATABASE_URL": url, "HANDRAIL_DATA": str(tmp_path)}
    with connection.cursor() as cursor:
        cursor.execute(f"CREATE DATABASE {name} ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0")
        yield lambda *words: subprocess.run([*HANDRAIL, *words], env=env, capture_output=True, text=True, timeout=90)
        cursor.execute(f"DROP DATABASE {name} WITH (FORCE)")


def test_it_is_refused_with_the_reason_but_can_be_backed_up(handrail, encoding, tmp_path):
    backup = tmp_path / "backup"
    saved = handrail("backup", backup)
    assert saved.returncode == 0, saved.stderr

    for command in (["serve", "--port", "0"], ["restore", backup]):
        result = handrail(*command)
        assert result.returncode == 1
        assert f"encoded as {encoding}, but Handrail needs UTF8" in result.stderr
