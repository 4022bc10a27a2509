"""Where the encryption key comes from."""

import stat

import pytest
from django.core.exceptions import ImproperlyConfigured

from handrail import environment

FIRST, SECOND = "1" * 64, "Mj7-" * 10 + "abc="
POSTGRESQL = {"DATABASE_URL": "postgresql://localhost/unused"}


@pytest.fixture
def ring_in(tmp_path, monkeypatch):
    def ring_in(name, **variables):
        (tmp_path / name).mkdir(exist_ok=True)
        with monkeypatch.context() as patch:
            for variable, value in ({"DATABASE_URL": ""} | variables).items():
                patch.setenv(f"HANDRAIL_{variable}", str(value))
            return environment.keyring(tmp_path / name)

    return ring_in


def test_a_first_start_on_sqlite_makes_a_private_key_file(ring_in):
    ring = ring_in("a", SECRET_KEY="shared")
    assert ring.current() == ring_in("a").current() != ring_in("b", SECRET_KEY="shared").current()
    assert stat.S_IMODE(ring.file.stat().st_mode) == 0o600
    assert ring.current().text not in repr(ring)


def test_machines_that_share_only_the_secret_key_and_postgresql_agree(ring_in, tmp_path):
    first = ring_in("a", **POSTGRESQL)
    second = ring_in("b", SECRET_KEY=(tmp_path / "a/secret-key").read_text(), **POSTGRESQL)
    assert first.current() == second.current() != ring_in("c", **POSTGRESQL).current()
    assert not list(tmp_path.glob("*/encryption-key"))


def test_a_given_key_encrypts_and_the_earlier_ones_still_decrypt(ring_in):
    derived, in_file = ring_in("a", **POSTGRESQL).current(), ring_in("a").current()
    ring = ring_in("a", ENCRYPTION_KEY=FIRST, DECRYPTION_KEYS=SECOND, SECRET_KEY="a new one")
    assert ring.current().text == FIRST
    assert {derived.text, in_file.text, SECOND} < {key.text for key in ring.by_id().values()}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_key_file_reads_as_people_save_it(ring_in, tmp_path, encoding):
    (tmp_path / "keys").write_bytes(f"# ours\r\n {FIRST} \r\n\r\n{SECOND}".encode(encoding))
    assert [key.text for key in ring_in("a", ENCRYPTION_KEY_FILE=tmp_path / "keys").in_file()] == [FIRST, SECOND]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"\n", "holds no key"),
        (b"hunter2", "Key 1 in"),
        (f"HANDRAIL_ENCRYPTION_KEY={FIRST}".encode(), "stands alone"),
        (b"\x1f\x8b\xff", "not text"),
    ],
)
def test_a_bad_key_file_stops_the_start_and_is_not_quoted(ring_in, tmp_path, content, cause):
    if content:
        (tmp_path / "keys").write_bytes(content)
    with pytest.raises(ImproperlyConfigured, match=cause) as error:
        ring_in("a", ENCRYPTION_KEY_FILE=tmp_path / "keys")
    assert FIRST not in str(error.value)
    assert "hunter2" not in str(error.value)
