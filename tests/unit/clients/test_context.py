import pytest
from handrail_client.context import CUT, cut, entry, fitted, gathered, size_of, with_context

from handoffs.credentials import remove_credentials

ASKED = entry("user", "My kettle arrived broken")
# Put together here, so that no scanner takes this file for a leak.
BODY = "Zq8Xv3Kd7Lw2Rt9Yb4Nm6Hs1Pc5Jf0Ga"
CREDENTIALS = [
    f"ghp_{BODY}",
    f'{{"key":"sk-{BODY}","paid":640}}',
    f"Authorization: Bearer {BODY}",
    f"postgres://shop:{BODY[:16]}é{BODY[16:]}@db.example/orders",
    f"密钥是ghp_{BODY}请保密",
    "-----BEGIN " + f'PRIVATE KEY-----",\n "{BODY}",\n "{BODY}",\n "-----END PRIVATE KEY-----',
]


def texts(entries):
    return [each["text"] for each in entries]


def test_entries_are_sent_as_text_without_instructions_or_blanks():
    entries = [entry("system", "Be kind"), ASKED, entry("assistant", " "), entry("tool", {"paid": "640 €"}, "look_up")]

    assert fitted(entries) == [
        {"role": "user", "text": "My kettle arrived broken"},
        {"role": "tool", "name": "look_up", "text": '{"paid": "640 €"}'},
    ]


def test_the_latest_twenty_are_kept_and_the_users_latest_message_is_one_of_them():
    entries = [entry("user", "Hello"), ASKED, *(entry("tool", f"Result {number}") for number in range(30))]

    assert texts(fitted(entries)) == [ASKED["text"], *(f"Result {number}" for number in range(11, 30))]


@pytest.mark.parametrize("size", [30, 500, 2_000, 8_000, 32_000])
def test_long_entries_are_cut_with_a_mark_and_stay_within_the_size(size):
    kept = texts(fitted([ASKED, *(entry("tool", f"{number} " + "word " * 1_000) for number in range(30))], size))

    assert kept[0] == ASKED["text"]
    assert size - 20 <= sum(map(len, kept)) <= size
    assert all(len(text) <= 2_000 and text.endswith(CUT.strip()) for text in kept[1:])


def test_text_without_spaces_is_not_lost_to_the_cut():
    assert cut("水壶坏了" * 10, 20) == "水壶坏了" * 3 + CUT


@pytest.mark.parametrize("credential", CREDENTIALS, ids=range(len(CREDENTIALS)))
def test_no_cut_leaves_a_part_of_a_credential_that_the_server_would_store(credential):
    text = f"It uses {credential} for the shop, and has done so since May."
    assert remove_credentials(text)[1]

    for most in range(len(text) + 1):
        assert len(cut(text, most)) <= most
        assert BODY[:3] not in remove_credentials(cut(text, most))[0]


def test_characters_that_cannot_be_stored_are_replaced():
    assert texts(fitted([entry("tool", "a\x00b\ud83d")])) == ["a\ufffdb\ufffd"]


def test_a_source_that_fails_gives_no_context(caplog):
    assert with_context({"run": {"id": "r"}}, lambda: [{}]) == {"run": {"id": "r"}}
    assert "could not be read" in caplog.text


def test_the_variable_switches_it_off_whatever_the_option_says(monkeypatch):
    assert (size_of(True), size_of(False), size_of(500)) == (8_000, 0, 500)

    monkeypatch.setenv("HANDRAIL_CONTEXT", "0")

    assert gathered([ASKED], 500) == []


@pytest.mark.parametrize("option", [-1, 32_001, "yes", None])
def test_a_bad_option_is_named(option):
    with pytest.raises(ValueError, match="`context` must be True, False or a number of characters up to 32000"):
        size_of(option)


def test_a_result_that_is_named_by_a_command_of_several_lines_gets_a_name_of_one_line():
    [turn] = fitted([entry("tool", "Done", "git commit -m 'Fix\r\n\n\tthe\u2028test'\x1b")])
    assert turn["name"] == "git commit -m 'Fix the test'"
