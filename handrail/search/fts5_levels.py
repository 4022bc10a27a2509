"""Reads the FTS5 index's structure record, and removes its empty levels.

FTS5 keeps its segments on levels. Each full merge adds two levels, and none is ever removed. SQLite 3.40 reports an
index with more than 2,000 as corrupt, which takes 1,000 merges. A merge also drops the markers of deleted words, which
spell those words, only if it writes to the last level.

The record's format is described at https://www.sqlite.org/fts5.html#structure_record_format.
"""

import re
from functools import reduce
from itertools import islice

from django.db import connection

_RECORD = 10  # its id in the index's table of data
_COOKIE_BYTES = 4
_VARINT = re.compile(rb"[\x80-\xff]*[\x00-\x7f]")


def drop_empty() -> None:
    """Call this inside a transaction, before it uses the index."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT block FROM handrail_search_words_data WHERE id = %s", [_RECORD])
        if shorter := _without_empty_levels(cursor.fetchone()[0]):
            cursor.execute("UPDATE handrail_search_words_data SET block = %s WHERE id = %s", [shorter, _RECORD])


def _without_empty_levels(record: bytes) -> bytes | None:
    """Return None if there is nothing to remove, or if the record is not in the known format."""
    count, segments, writes, *rest = _VARINT.findall(record, _COOKIE_BYTES)
    numbers, levels = iter(rest), []
    # A level has the number of segments being merged, the number of its segments, and three numbers for each segment.
    while len(level := list(islice(numbers, 2))) == 2:
        levels.append(level + list(islice(numbers, 3 * _value(level[1]))))
    used = [b"".join(level) for level in levels if _value(level[1])]
    is_known = len(levels) == _value(count) and len(rest) == 2 * len(levels) + 3 * _value(segments)
    if not is_known or not 0 < len(used) < min(len(levels), 128):
        return None
    return b"".join([record[:_COOKIE_BYTES], bytes([len(used)]), segments, writes, *used])


def _value(varint: bytes) -> int:
    return reduce(lambda value, byte: value << 7 | byte & 0x7F, varint, 0)
