import codecs
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handoffs.checks.uploads import mask_upload, screen_upload
from handoffs.errors import Invalid
from handoffs.masking.masker import Masker
from handoffs.masking.settings import KINDS, read_masking
from handoffs.masks import MASK, unmasked, without_spelling
from tests.support.clients import SAMPLES


def masker(key=b"one", **settings):
    return Masker(key, {"kinds": KINDS, "fields": ["name", "billing.street"], "phone_regions": ["GB"]} | settings)


def hints(value):
    return MASK.sub(lambda mask: f"{mask[0].partition(' #')[0]}]", json.dumps(value, ensure_ascii=False)).strip('"')


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mail First.Last+x@Shop.example.", "Mail [email at shop.example]."),
        ("メールはa.b@example.comです", "メールは[email at example.com]です"),
        ("?to=a.b%40example.com&x=1", "?to=[email at example.com]&x=1"),
        ("Call +1 (415) 555-2671 2 times", "Call [phone ending 71] 2 times"),
        ("(555) 123-4567 or 020 7946 0958", "[phone ending 67] or [phone ending 58]"),
        ("phoneNumber=5551234", "phoneNumber=[phone ending 34]"),
        ("7,+14155552671,42,x", "7,[phone ending 71],42,x"),
        ("chat-+14155552671", "chat-[phone ending 71]"),
        ("4242 4242 4242 4242 12/28", "[card ending 4242] 12/28"),
        ("Amex 3782-822463-10005", "Amex [card ending 0005]"),
        ("card number 4242424242424241", "card number [card ending 4241]"),
        ("DE89 3704 0044 0532 0130 00 was used", "[account ending 3000] was used"),
        ("sort code 20-00-00, account no. 55779911", "sort code [account ending 00], account no. [account ending 11]"),
    ],
)
def test_personal_data_is_found_in_a_sentence(text, expected):
    assert hints(masker().value(text)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Order 4242424242424242, invoice no. 415-555-2671, 112-4155552-6714242 and 4242424242424241",
        "Refund 4,155,552,671.00, +1 415 555 267,10, +14155552671 USD or 0.4242424242424242; it came to 4155552671",
        "Call on 2026-12-31 14:05, 01.02.2026 or 20261231140533; at 1767189933000",
        "sha 4242424242424242ab, 42424242-4242-4242-4242-424242424242",
        "lodash@4.17.21, logo@2x.png, git@example.com:shop/api.git, Chrome 120.0.6099.109, 192.168.100.200",
        "index 4155552..6714242 100644\n@@ -4155,7 +5526,9 @@\n+14155552671\n+@app.route\n-x = a@b.dot(c)",
        "tracking 9400 4242 4242 4242 4242 00, DE89 3704 0044 0532 0130 01",
    ],
)
def test_what_only_looks_like_it_is_left_alone(text):
    assert masker().value(text) == text


def test_nothing_in_the_samples_is_masked():
    own, files = masker(fields=[]), [path for path in SAMPLES.rglob("*") if path.is_file()]
    assert len(files) > 15
    assert [path.name for path in files if own.value(path.read_text()) != path.read_text()] == []


def test_only_the_chosen_kinds_are_masked():
    assert hints(masker(kinds=["card"]).value("a@example.com 4242424242424242")) == "a@example.com [card ending 4242]"


def test_masks_are_equal_only_for_equal_texts_and_one_key():
    spellings = [masker().value(text) for text in ("+14155552671", "(415) 555-2671", "+1 415 555 2671")]
    assert len(set(spellings)) == 3
    assert {without_spelling(mask) for mask in spellings} == {masker().value("+14155552671")}
    assert without_spelling(masker().value("+14155562671")) != spellings[0] != masker(b"two").value("+14155552671")


def test_a_named_field_is_masked_at_any_depth_and_where_it_is_repeated():
    arguments = {"rows": [{"Name": "Acme North"}], "billing": {"street": [7, True]}, "street": "High"}
    arguments |= {"body": "Dear Acme North", "command": "rm Acme North", "raw": '{"name": "Other Co"}'}
    document = {"kind": "action", "tool": "Acme North", "summary": "Pay Acme North, not Acme Northern"}

    assert json.loads(hints(masker().document(document | {"arguments": arguments}))) == {
        **document,
        "summary": "Pay [masked], not Acme Northern",
        "arguments": {
            "rows": [{"Name": "[masked]"}],
            "billing": {"street": ["[masked]", True]},
            "street": "High",
            "body": "Dear [masked]",
            "command": "rm Acme North",  # or the sender could hide any part of a command
            "raw": '{"name": "[masked]"}',
        },
    }


PIECES = ["a@example.com", "A@example.com", "+14155552671", "4242424242424242", "Acme", " ", "[", "]", "\n", "123456"]
PIECES += ["phone ", '"name": "', '"', masker().value("a@example.com"), masker().value({"name": "Acme"})["name"]]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=5).map("".join)
VALUES = st.recursive(
    TEXTS | st.sampled_from([None, True, 50, 50.0, 123456, 4242424242424242, 4155552671]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["name", "phone"]) | TEXTS, inner),
    max_leaves=6,
)


@given(VALUES)
def test_any_arguments_come_back_exactly(arguments):
    own = masker()
    masked = own.document({"arguments": arguments})["arguments"]
    assert json.dumps(unmasked(masked, own.originals)) == json.dumps(arguments)


def test_a_mask_stays_in_prose_but_does_not_pass_for_its_value_in_arguments():
    mask, own = masker().value("a@example.com"), masker()
    stored = own.document({"summary": f"Write to {mask}", "arguments": {"to": mask, "name": mask}})
    assert stored["summary"] == f"Write to {mask}"
    assert mask not in json.dumps(stored["arguments"])
    assert own.copied == [mask, mask]


@pytest.mark.parametrize(
    ("start", "codec"),
    [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"), (b"", "cp1252")],
)
def test_a_text_file_keeps_its_encoding_and_line_ends(start, codec):
    text = "Zoë,{}\r\nnext,1\r\n"
    upload = screen_upload(start + text.format("a@example.com").encode(codec), name="list.csv", claimed_type="")
    masked = mask_upload(upload, masker())
    assert masked.data == start + text.format(masker().value("a@example.com")).encode(codec)
    assert masked.sent_sha256 == upload.sha256 != masked.sha256


@pytest.mark.parametrize("data", [b"%PDF-1.4 a@example.com", b"PK\0\0 a@example.com", b"Nothing personal"])
def test_any_other_file_is_stored_as_it_is(data):
    upload = screen_upload(data, name="file", claimed_type="")
    assert mask_upload(upload, masker()) == upload


def test_settings_are_stored_in_one_form():
    given = {"kinds": ["Card", "email", "card"], "fields": [" a.b "], "phone_regions": ["de"]}
    assert read_masking(given) == {"kinds": ["email", "card"], "fields": ["a.b"], "phone_regions": ["DE"]}
    assert read_masking({"kinds": [], "fields": None}) == read_masking(None) == {}


@pytest.mark.parametrize(
    ("given", "said"),
    [
        (["email"], "must be an object"),
        ({"kind": []}, "no part “kind”"),
        ({"kinds": "email"}, "must be a list"),
        ({"kinds": ["ssn"]}, "“ssn”, which is not one of"),
        ({"fields": ["customer.*"]}, "with no wildcard"),
        ({"fields": ["a..b"]}, "not the name of a field"),
        ({"phone_regions": ["UK"]}, "such as GB"),
    ],
)
def test_wrong_settings_are_refused_with_their_cause(given, said):
    with pytest.raises(Invalid, match=said):
        read_masking(given)
