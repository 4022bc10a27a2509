"""Decoding relies on `json.detect_encoding`, which Python does not document. These tests hold what it must do."""

import pytest

from handoffs.errors import Unreadable
from handoffs.parsing.text import decode, open_text, read_text

ENCODINGS = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]
TEXTS = [
    "a",
    "{}",
    "goal: Återbetala på måndag\n",
    "# Верните деньги",
    "#返金してください",
    '{"goal": "أعد المبلغ 🙂"}',
]


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_unicode_is_read_with_or_without_a_byte_order_mark(encoding, mark, tmp_path):
    for text in TEXTS:
        raw = (mark + text).encode(encoding)
        (tmp_path / "file").write_bytes(raw)
        with open_text(tmp_path / "file") as file:
            assert (decode(raw), file.read()) == (text, text)


@pytest.mark.parametrize(
    ("text", "encoding"), [("Zażółć", "cp1250"), ("Верните", "cp1251"), ("café", "cp1252"), ("返金", "shift_jis")]
)
def test_a_legacy_encoding_is_refused_instead_of_guessed(text, encoding):
    with pytest.raises(Unreadable, match="Line 2 is not valid UTF-8"):
        decode(f"to: a\ngoal: {text}\n".encode(encoding))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
def test_a_latin_1_label_does_not_garble_unicode(encoding):
    assert read_text("café €5".encode(encoding), content_type="text/plain; charset=ISO-8859-1") == "café €5"


@pytest.mark.parametrize("raw", [b"goal: \x81", "goal: x".encode("utf-16")[:-1]])
def test_a_latin_1_label_does_not_hide_damage(raw):
    with pytest.raises(Unreadable, match="Line 1 is not valid UTF-"):
        read_text(raw, content_type="text/plain; charset=ISO-8859-1")
