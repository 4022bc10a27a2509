"""A JSON array is read an item at a time, and gives what reading it whole would."""

import json
import tracemalloc

import pytest

from handoffs.errors import Unreadable
from handoffs.parsing.files import read_documents
from handoffs.parsing.values import MAX_BYTES


def refs_in(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "handoffs.json"
    path.write_bytes(text.encode(encoding))
    return [document.task_ref for document in read_documents(path)]


def items(*sizes):
    return [{"task_ref": str(number), "summary": "é" * size} for number, size in enumerate(sizes)]


@pytest.mark.parametrize("indent", [None, 1])
def test_memory_does_not_grow_with_an_array(tmp_path, indent):
    path = tmp_path / "handoffs.json"
    path.write_text(json.dumps([{"unread": "x" * 100_000}] * 400, indent=indent))

    tracemalloc.start()
    try:
        assert sum(1 for _ in read_documents(path)) == 400
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size * 0.6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("sizes", [(), (1,), (MAX_BYTES - 99,) * 3, (1, 3 * MAX_BYTES, 1)])
def test_each_item_is_read_once_whatever_its_size(tmp_path, sizes, encoding):
    text = "\r\n " + json.dumps(items(*sizes), ensure_ascii=False) + "\r\n"
    assert refs_in(tmp_path, text, encoding) == [str(number) for number in range(len(sizes))]


@pytest.mark.parametrize(
    ("end", "cause"),
    [
        (",\n]", "Take out the comma"),
        ("\n", "cut short"),
        ("\n{}]", "line 3"),
        ("]\n[{}]", "nothing after it"),
        (',\n{"to": "a", "to": "b"}]', "appears twice in one object. Keep one. It is at line 3"),
    ],
)
def test_a_mistake_after_good_items_is_named(tmp_path, end, cause):
    with pytest.raises(Unreadable, match=cause):
        refs_in(tmp_path, "[{},\n{}" + end)
