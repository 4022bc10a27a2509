import gzip
import json
import unicodedata
import zipfile
from io import BytesIO

import pytest

from handoffs.errors import Invalid
from handrail.audit.forgetting.file_texts import texts_of
from handrail.audit.forgetting.terms import Terms


@pytest.mark.parametrize(
    ("term", "text", "words"),
    [
        ("Ann", "Call ANN’s office", "ANN"),
        ("Ann Lee", "Dear ann\n   lee,", "ann lee"),
        ("Ann Lee", "invoice_Ann_Lee.pdf", "Ann_Lee"),
        ("Ann Lee", "Name: Lee, Ann", "Lee, Ann"),
        ("Ann Lee", "annlee@example.com", "annlee"),
        ("Ann Lee", "Ａｎｎ\u00a0Ｌｅｅ", "Ａｎｎ Ｌｅｅ"),
        ("Ann", "A\u200bn\xadn", "A\u200bn\xadn"),
        ("Zoë Groß", unicodedata.normalize("NFD", "Größe für ZOË GROSS."), "ZOE\u0308 GROSS"),
        ("Zoë", json.dumps({"name": "Zoë"}), "Zoë"),
        ("Zoë", json.dumps(json.dumps({"note": "Hello\nZoë"})), "Zoë"),
        ("Zoë", "?name=Zo%C3%AB&", "Zoë"),
        ("Zoë", "<b>Zo&euml;</b>", "Zoë"),
        ("Zoë", repr("Zoë".encode()), "Zoë"),
        ("𠮷田", json.dumps("𠮷田様"), "𠮷田"),
        ("Tom", r"C:\Users\tom\mail", "tom"),
        ("O'Neil", "Ms O’Neil", "O’Neil"),
        ("山田 太郎", "お客様は山田太郎さんです", "山田太郎"),
        ("김철수", "김철수는 고객", "김철수"),
        ("राम", "श्री राम जी", "राम"),
        ("Ann", "お客様はAnnです", "Ann"),
        ("ann@example.com", "Write to <ANN@Example.com>.", "ANN@Example.com"),
        ("<ann@example.com>", "ann@example.com.pdf", "ann@example.com"),
        ("ann+shop@example.com", "?to=ann%2Bshop%40example.com", "ann+shop@example.com"),
        ("020 7946 0958", "tel: (020) 7946-0958", "020) 7946-0958"),
        ("a.*(b", "a.*(b", "a.*(b"),
    ],
)
def test_a_term_is_found_however_it_is_written(term, text, words):
    terms = Terms(["someone else", term])

    assert terms.excerpt(text).words == words
    assert terms.may_be_in(json.dumps([text], ensure_ascii=False)), "as a JSON column stores it"


@pytest.mark.parametrize(
    ("term", "text"),
    [
        ("Ann", "planning the annual review with Joann"),
        ("Ann Lee", "Ann Leeson and Lee Ann"),
        ("Ann A", "Anna"),
        ("राम", "रामू"),
        ("ann@example.com", "joann@example.com jo.ann@example.com ann@example.com.au ann@example.community"),
        ("020 7946 0958", "order 10207946095812"),
    ],
)
def test_only_whole_words_match(term, text):
    assert Terms([term]).excerpt(text) is None


def test_an_excerpt_of_a_long_text_is_cut_around_the_match():
    excerpt = Terms(["Ann"]).excerpt("Größe ﬁ " * 5000 + "for Ann today" + " and more" * 50)

    assert (excerpt.before[0], excerpt.before[-6:], excerpt.words, excerpt.after[:6]) == (
        "…",
        "ﬁ for ",
        "Ann",
        " today",
    )


@pytest.mark.parametrize("typed", [[], ["  "], ["A"], ["*.*"], ["@"], ["x" * 201], [f"name{n}" for n in range(21)]])
def test_terms_that_would_match_anything_or_nothing_are_refused(typed):
    with pytest.raises(Invalid):
        Terms(typed)


def zipped(name, content):
    file = BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize(
    ("data", "is_whole"),
    [
        *(
            ("id;name\r\n1;Zoë\r\n".encode(encoding), True)
            for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")
        ),
        (gzip.compress("Zoë".encode(), mtime=0), True),
        (zipped("word/document.xml", "<w:p><w:t>Dear</w:t></w:p><w:p><w:t>Z</w:t><w:t>oë</w:t></w:p>"), True),
        ("%PDF-1.4 /Author (Zoë)".encode("cp1252"), False),
        (b"\x89PNG\0\0\0\x0d tEXt Author\0Zo\xeb\0", False),
        (b"PK\x03\x04 cut short, Zo\xc3\xab", False),
    ],
    ids=range(9),
)
def test_a_files_text_is_read_as_people_save_it(data, is_whole):
    texts, was_read = texts_of(data)

    assert (any(map(Terms(["Zoë"]).excerpt, texts)), was_read) == (True, is_whole)
