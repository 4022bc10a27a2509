"""Secrets are put together at run time, so that no scanner finds one in the repository."""

import base64
import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handoffs import credentials
from handoffs.credentials import REMOVED, Found, remove_credentials


def noise(length):
    return ("q7Zk2Xw9Lm4Rt8Vb" * 40)[:length]


def edge(word, name="RSA PRIVATE KEY"):
    return f"-----{word} {name}-----"


JWT = "ey" + f"J{noise(20)}.ey" + f"J{noise(30)}.{noise(43)}"
GITHUB = "gh" + "p_" + noise(36)
LOGIN = base64.b64encode(b"ann:" + b"hunter2").decode()
BODY = f"{noise(64)}\n{noise(64)}\n{noise(10)}=="

PREFIXED = [
    ("an AWS access key", "AK" + "IA" + noise(16).upper()),
    ("a Google API key", "AI" + "za" + noise(35)),
    ("a Google OAuth token", "ya" + "29." + noise(100)),
    ("a Google OAuth token", "1/" + "/0" + noise(60)),
    ("a GitHub token", GITHUB),
    ("a GitHub token", "gh" + "s_12345_" + JWT),
    ("a GitHub token", "github" + f"_pat_{noise(22)}_{noise(59)}"),
    ("a GitLab token", "gl" + f"pat-{noise(27)}.01.{noise(9)}"),
    ("an OpenAI key", "sk" + "-" + noise(48)),
    ("an OpenAI key", "sk" + f"-proj-{noise(9)}_{noise(9)}-{noise(90)}"),
    ("an Anthropic key", "sk" + "-ant-api03-" + noise(95)),
    ("an OpenRouter key", "sk" + "-or-v1-" + noise(64)),
    ("a Hugging Face token", "hf" + "_" + noise(34)),
    ("a Groq key", "gs" + "k_" + noise(52)),
    ("an xAI key", "xa" + "i-" + noise(80)),
    ("a Slack token", "xo" + "xb-1234567890-1234567890-" + noise(24)),
    ("a Stripe key", "sk" + "_live_" + noise(24)),
    ("an npm token", "np" + "m_" + noise(36)),
    ("a PyPI token", "py" + "pi-AgE" + noise(90)),
    ("a Handrail key", "hr" + "_" + "3fa9" * 16),
    ("a JSON Web Token", JWT),
    ("a private key", f"{edge('BEGIN')}\n{BODY}\n{edge('END')}"),
    ("a private key", f"{edge('BEGIN')}\n{BODY}\n{edge('END')}".replace("\n", "\\n")),
    ("a private key", f"{edge('BEGIN')}\n{BODY}\n{edge('END')}".replace("\n", " ")),
    ("a private key", f"{edge('BEGIN', 'OPENSSH PRIVATE KEY')}\r\n{noise(70)}\r\n{noise(30)}"),
    ("a private key", f"{edge('BEGIN')}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,AB\n\n{BODY}"),
    ("a private key", f"{edge('BEGIN', 'PGP PRIVATE KEY BLOCK')}\n\n{BODY}\n{edge('END', 'PGP PRIVATE KEY BLOCK')}"),
]
LABELLED = [
    ("an AWS secret key", "AWS_SECRET_ACCESS_KEY=@@ make", noise(20) + "/" + noise(19)),
    ("an AWS secret key", '{"SecretAccessKey": "@@"}', noise(40)),
    ("an AWS session token", "aws_session_token = @@", noise(300) + "=="),
    ("an Azure storage key", "AccountName=shop;AccountKey=@@;EndpointSuffix=example.net", noise(86) + "=="),
    ("an Azure SAS signature", "https://example.net/a?sv=2024-01-01&sig=@@&sp=r", noise(43) + "%3D"),
    ("a Slack webhook", "https://hooks.slack" + ".com/services/@@", "T0123/B0123/" + noise(24)),
    ("a Handrail sign-in link", "https://example.com/accounts/link/@@", noise(43)),
    ("a bearer token", "Use Bearer @@.", noise(24)),
    ("a bearer token", "curl -H 'Authorization: Bearer @@'", "abc123"),
    ("a GitHub token", "Authorization: Bearer @@", GITHUB),
    ("a Basic authorization value", "Authorization: Basic @@", LOGIN),
    ("a password in a URL", "postgres://ann:@@@db.example.com:5432/shop", "hunter2"),
    ("a password in a URL", "redis://:@@@cache", "p@ss:w0rd#"),
    ("a password in a URL", "https://ann@example.com:@@@example.com/a@b", "12345"),
    ("a password in a URL", "amqp://ann:@@@queue", "ab/cd+ef"),
]
HARMLESS = [
    "3fa9" * 10,
    "sha256:" + "3fa9" * 16,
    "123e4567-e89b-12d3-a456-426614174000",
    "task-" + "1234" * 12,
    "risk-" + noise(48),
    "sk-learn-pipeline-for-the-second-quarter-2027",
    "the bearer of this letter",
    "Bearer authentication/authorization",
    "Basic understanding of internationalization",
    "Bearer $TOKEN",
    "Bearer <token>",
    "Authorization: Bearer YOUR_ACCESS_TOKEN",
    "Authorization: Bearer ${API_TOKEN}",
    "Authorization: Bearer xxxxxxxx",
    "Authorization: bearer tokens are needed",
    "The authorization token expired-yesterday",
    "postgres://user:${PASSWORD}@host",
    "postgres://user:$PASSWORD@host",
    "postgres://user:<password>@host",
    "postgres://user:****@host",
    "https://host:8080/a@b",
    "https://host:8080?to=ann@example.com",
    "https://host:${PORT}/a@b",
    "ssh://git@example.com:team/repo@v1",
    "docker://alpine:latest@sha256:" + "3fa9" * 16,
    "https://example.com/a?sig=" + "3fa9" * 16,
    "/accounts/link/TOKEN",
    "hr_3fa93fa9",
    "pk" + "_live_" + noise(24),
    f"The file starts with {edge('BEGIN')} and ends with {edge('END')}",
    f"{edge('BEGIN', 'PUBLIC KEY')}\n{BODY}\n{edge('END', 'PUBLIC KEY')}",
    "a lone \ud800 surrogate",
]


@pytest.mark.parametrize(("kind", "secret"), PREFIXED, ids=[kind for kind, _ in PREFIXED])
@pytest.mark.parametrize("around", ["@@", "Use @@ for now.", 'KEY="@@"', "密钥@@。", "first\\n@@", "key%3D@@&a=b"])
def test_a_secret_goes_and_the_text_around_it_stays(kind, secret, around):
    assert remove_credentials({"note": around.replace("@@", secret)}) == (
        {"note": around.replace("@@", REMOVED)},
        [Found(kind, "note")],
    )


@pytest.mark.parametrize(("kind", "around", "secret"), LABELLED, ids=[kind for kind, _, _ in LABELLED])
def test_a_secret_is_known_by_what_stands_before_it(kind, around, secret):
    cleaned, found = remove_credentials([around.replace("@@", secret, 1)])

    assert cleaned == [around.replace("@@", REMOVED, 1)]
    assert found == [Found(kind, "[0]")]
    assert remove_credentials(cleaned)[1] == []


@pytest.mark.parametrize("text", HARMLESS, ids=range(len(HARMLESS)))
def test_what_only_looks_like_a_secret_stays(text):
    document = {"arguments": {"text": [text], "count": 1, "none": None}}

    cleaned, found = remove_credentials(document)

    assert found == []
    assert cleaned is document


def test_places_are_named_and_the_original_is_untouched():
    document = {
        "arguments": {"headers": {"Authorization": "Bearer " + "abc123"}, "SecretAccessKey": noise(40)},
        "sources": [{"ref": f"https://{GITHUB}:hunter2@example.com"}],
    }
    original = copy.deepcopy(document)

    cleaned, found = remove_credentials(document)

    assert found == [
        Found("a bearer token", "arguments.headers.Authorization"),
        Found("an AWS secret key", "arguments.SecretAccessKey"),
        Found("a GitHub token", "sources[0].ref"),
        Found("a password in a URL", "sources[0].ref"),
    ]
    assert cleaned["sources"] == [{"ref": f"https://{REMOVED}:{REMOVED}@example.com"}]
    assert document == original


def test_keys_that_were_secrets_stay_apart_and_out_of_the_places():
    cleaned, found = remove_credentials({GITHUB: {"token": JWT}, GITHUB + "b": 2, REMOVED: 3})

    assert cleaned == {f"{REMOVED} (2)": {"token": REMOVED}, f"{REMOVED} (3)": 2, REMOVED: 3}
    assert [item.place for item in found] == [f"{REMOVED} (2)", f"{REMOVED} (2).token", f"{REMOVED} (3)"]


def test_a_private_key_given_line_by_line_goes_whole():
    lines = ["Key:", edge("BEGIN"), *BODY.split(), edge("END"), "Done"]

    cleaned, found = remove_credentials({"lines": lines})

    assert cleaned == {"lines": ["Key:", *[REMOVED] * 5, "Done"]}
    assert found == [Found("a private key", "lines[1]")]


PIECES = st.sampled_from(
    [secret for _, secret in PREFIXED]
    + [around.replace("@@", secret, 1) for _, around, secret in LABELLED]
    + [*HARMLESS, *" \n:@/-.=_a", "Bearer ", "https://", "Authorization", edge("BEGIN"), edge("END"), REMOVED]
)
TEXTS = st.lists(PIECES, max_size=6).map("".join) | st.text(max_size=20)


@given(st.recursive(TEXTS | st.none() | st.integers(), lambda items: st.lists(items) | st.dictionaries(TEXTS, items)))
def test_a_second_pass_finds_nothing(value):
    cleaned, _ = remove_credentials(value)

    assert remove_credentials(cleaned) == (cleaned, [])


@given(st.recursive(TEXTS | st.none() | st.integers(), lambda items: st.lists(items) | st.dictionaries(TEXTS, items)))
def test_the_first_search_of_all_texts_misses_nothing_that_a_search_of_each_finds(value):
    found = []
    assert remove_credentials(value) == (credentials._clean(value, None, found), found)


SECRETS = [secret for _, secret in PREFIXED] + [around.replace("@@", secret) for _, around, secret in LABELLED]


@pytest.mark.parametrize("secret", SECRETS, ids=range(len(SECRETS)))
def test_a_secret_is_found_between_other_texts(secret):
    assert [each.place for each in remove_credentials(["word", secret, "word"])[1]] == ["[1]"]


@given(TEXTS, TEXTS)
def test_no_neighbouring_text_hides_a_secret(before, after):
    token = "gh" + "p_" + "Unique1" * 6
    cleaned, found = remove_credentials({f"{before} {token} {after}": [f"{before} {token} {after}"]})

    assert "Unique1" not in json.dumps(cleaned) + repr(found)


def test_a_label_that_was_lowered_in_a_turkish_locale_still_marks_a_secret():
    assert remove_credentials({"author\u0131zat\u0131on": "token Zq81xw"})[0] == {
        "author\u0131zat\u0131on": "token [secret removed]"
    }
