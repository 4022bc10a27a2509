"""Damaged backup files, and writing a file in one step."""

import gzip
import io

import pytest

from handoffs.errors import Unreadable
from handrail.backups import archive
from handrail.backups.files import replacing
from handrail.backups.restoring import restore
from tests.support.backups import FIRST, contents


def rewritten(data, old, new):
    text = gzip.decompress(data)
    assert old in text
    return gzip.compress(text.replace(old, new, 1))


BAD = {
    "empty": (lambda data: b"", "not a Handrail backup"),
    "text": (lambda data: b"SQLite format 3\0", "not a Handrail backup"),
    "another gzip": (lambda data: gzip.compress(b'{"kind": "note"}\n' * 9), "not a Handrail backup"),
    "unpacked": (gzip.decompress, "still compressed"),
    "cut early": (lambda data: data[:20], "cut short"),
    "cut in the middle": (lambda data: data[: len(data) // 2], "cut short"),
    "cut in its checksum": (lambda data: data[:-3], "cut short"),
    "cut before packing": (lambda data: gzip.compress(gzip.decompress(data).rpartition(b'{"end"')[0]), "cut short"),
    "wrong checksum": (lambda data: data[:-8] + bytes(4) + data[-4:], "damaged"),
    "a row more": (lambda data: rewritten(data, b'{"end"', b'[]\n{"end"'), "does not hold the rows"),
    "two in one": (lambda data: data + data, "does not hold the rows"),
    "newer format": (lambda data: rewritten(data, b'"version":1', b'"version":2'), "newer Handrail.*format, 2"),
}


@pytest.mark.parametrize(("spoil", "cause"), BAD.values(), ids=BAD)
def test_a_bad_file_is_refused_with_its_cause(spoil, cause):
    with pytest.raises(Unreadable, match=cause):
        contents(spoil(FIRST.read_bytes()))


def test_a_backup_with_a_migration_from_the_future_is_refused():
    newer = rewritten(FIRST.read_bytes(), b'"migrations":[', b'"migrations":[["handoffs","9999_later"],')

    with pytest.raises(Unreadable, match=r"newer Handrail.*handoffs\.9999_later"):
        restore(archive.Reader(io.BytesIO(newer)))


def test_a_failed_backup_leaves_the_earlier_one(tmp_path):
    path = tmp_path / "handrail.backup"
    path.write_bytes(b"earlier")

    def fail():
        with replacing(path) as file:
            file.write(b"half")
            raise OSError

    with pytest.raises(OSError):  # noqa: PT011
        fail()

    assert [(each, each.read_bytes()) for each in tmp_path.iterdir()] == [(path, b"earlier")]
