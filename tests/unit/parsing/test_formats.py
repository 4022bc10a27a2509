import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handoffs.document import Document
from handoffs.errors import Unreadable
from handoffs.parsing.documents import read_document
from handoffs.parsing.formats import read_value
from handoffs.parsing.values import plain
from tests.support.clients import SAMPLES

JSON = '{\n  "to": "drafter",\n  "goal": "Köp"\n}'
YAML = "to: drafter\ngoal: Köp"
READ = {"kind": "transfer", "to": "drafter", "goal": "Köp"}
CURL = "application/x-www-form-urlencoded"
TYPES = ["", CURL, "application/json", "application/yaml", "text/markdown"]
FILES = sorted(path for path in (SAMPLES / "handoffs").iterdir() if path.suffix in (".json", ".yaml"))


def read(text, content_type="", **options):
    return read_document(text.encode(), content_type=content_type, **options).as_json()


def refusal(text, content_type="", **options):
    with pytest.raises(Unreadable) as error:
        read(text, content_type, **options)
    return error.value


@pytest.mark.parametrize("content_type", TYPES)
@pytest.mark.parametrize(
    "text",
    [
        JSON,
        f"\ufeff\n {JSON}",
        f"```json\n{JSON}\n```",
        f"```\n{JSON}\n```\n",
        f"  ~~~JSON\n{JSON}\n  ~~~",
        f"```json\n{JSON}```",
        f"```json {json.dumps(READ)} ```",
        f"Here is the handoff:\n\n```json\n{JSON}\n```\n\nLet me know if you need changes.",
        f"Sure!\n```yaml\n{YAML}\n```",
        f"```\n{YAML}\n```",
    ],
)
def test_json_and_fenced_blocks_are_recognised_under_any_type(text, content_type):
    assert read(text, content_type) == READ


@pytest.mark.parametrize(
    "options",
    [
        *({"content_type": name} for name in ("application/yaml", "Text/YAML; charset=utf-8", "application/x-yaml")),
        {"filename": "A.YML"},
        {"filename": "a.yaml", "content_type": "application/octet-stream"},
    ],
)
def test_yaml_by_type_or_extension(options):
    assert read("{to: drafter, goal: Köp}", **options) == READ


@pytest.mark.parametrize("options", [{"content_type": "text/markdown"}, {"filename": "HANDOFF.md"}])
def test_markdown_by_type_or_extension(options):
    document = read(YAML, **options)
    assert (document["kind"], document["text"]) == ("note", YAML)


@pytest.mark.parametrize(
    "text", [YAML, f"# A comment\n{YAML}", f"---\n{YAML}\n---\n", "  TO: drafter\n  Goal: Köp", f"{YAML}\nplanned:\n-"]
)
def test_yaml_is_recognised_with_no_type(text):
    assert read(text, CURL) == READ


def test_a_fence_inside_yaml_is_its_text():
    inner = '```json\n{"to": "other"}\n```'
    text = f"{YAML}\nsummary: |\n  " + inner.replace("\n", "\n  ")
    assert read(text) == read(f"```yaml\n{text}\n```") == READ | {"summary": inner}


@pytest.mark.parametrize(
    "text",
    [
        "We stopped halfway through the importer.",
        "[The plan](plan.md) is half done.",
        "[2027-01-15] Stopped halfway.",
        "# Handoff\n\nGoal: Ship it\nNext step: Test it",
        "Completed:\n- Parser\n\n## Not completed\n- Importer",
        "From: ana\nTo: bo\n\n## Goal\nShip it",
        "---\nto: drafter\n---\nGoal: Ship it",
        f"# Handoff\n\nSend this next:\n\n```json\n{JSON}\n```",
        f"**Goal**: Ship it\n```json\n{JSON}\n```",
        'The deploy failed with:\n```json\n{"message": "Not found"}\n```',
        f"Run this with that.\n```sh\nmake\n```\n```json\n{JSON}\n```",
    ],
)
def test_a_note_is_recognised_with_no_type_and_kept_whole(text):
    document = read(text.replace("\n", "\r\n"), CURL)
    assert (document["kind"], document["text"]) == ("note", text)


@pytest.mark.parametrize(
    ("text", "code", "place"),
    [
        (" \n", "empty", "empty"),
        ('{"to": "a",\n}', "invalid_json", "line 2"),
        ("{to: drafter, goal: x}", "invalid_json", "line 1"),
        ("'{to:drafter, goal:x}'", "invalid_json", "line 1"),
        (f"// A comment\n{JSON}", "invalid_json", "line 1"),
        ('[{"to": "a"},\n', "invalid_json", "line 2"),
        ("handoff.json", "invalid_json", "line 1"),
        (f"Here it is:\n{JSON}", "invalid_json", "line 2"),
        ('Here it is:\n```json\n{"to": "a",\n"goal": }\n```', "invalid_json", "line 4"),
        (f"```yaml\n{YAML}", "invalid_yaml", "cut short"),
        (f"{YAML}\nreason: Note: this", "invalid_yaml", "line 3"),
        (f"{YAML}\nstray words\nreason: x", "invalid_yaml", "line 3"),
        (f"---\n{YAML}\n---\n{YAML}", "invalid_yaml", "line 4"),
        (f"```json\n{JSON}\n```\nOr:\n```yaml\n{YAML}\n```", "ambiguous_format", "line 1 and line 8"),
        ("to: bo\ncompleted:\n- Parser\n## Not completed\n- Importer", "ambiguous_format", "Line 4"),
        ("PK\x03\x04\x00\x00 a zip file", "bad_encoding", "not a text file"),
    ],
)
def test_what_is_broken_or_ambiguous_is_never_taken_for_a_note(text, code, place):
    error = refusal(text, CURL)
    assert (error.code, place in error.message) == (code, True)


@pytest.mark.parametrize(
    ("second_line", "advice"),
    [
        ("}", "comma"),
        ("// Why\n}", "comments"),
        ("'goal': 'x'}", "double quotes"),
        ('"observed": True}', "true"),
        ('"goal": "Ship', "cut short"),
        ('"a": 1} Thanks!', "nothing after"),
        ('"to": "b",\n"x": 1}', "twice"),
        ('"n": [1, NaN],\n"x": 1}', "finite"),
    ],
)
def test_broken_json_is_refused_with_its_line_and_what_to_do(second_line, advice):
    message = refusal('{"to": "NaN", "state": {"to": ["to", "to"]}, "b": "to",\n' + second_line).message
    assert advice in message
    assert ("line 1" if advice == "comma" and "trailing" in message else "line 2") in message


def test_what_is_said_to_be_json_must_be():
    assert refusal(YAML, "application/json").code == "invalid_json"


@pytest.mark.parametrize(
    "text",
    [
        "to: a\nChecks:\n  - claim: x\n    result: mostly",
        "to: a\nchecks:\n  claim: x\n  result: mostly",
        'Here:\n```json\n{"to": "a", "checks": [{"claim": "x",\n"result": "mostly"}]}\n```',
    ],
)
def test_a_wrong_value_is_named_with_its_line(text):
    error = refusal(text)
    assert error.message.lower().startswith("line 4: `checks[0].result` is")
    assert error.details["line"] == 4


def test_given_values_fill_in():
    beside = {"kind": "Delegation", "task_ref": " SUP-1 ", "from": "", "to": "DRAFTER"}
    assert read(JSON, given=beside) == READ | {"kind": "delegation", "task_ref": "SUP-1"}
    assert read("Half done.", given={"kind": "return"})["kind"] == "return"


@pytest.mark.parametrize("text", [JSON, YAML, "---\nreceiver: drafter\n---\nHalf done."])
def test_a_given_value_that_disagrees_is_named_with_the_other(text):
    error = refusal(text, given={"to": "payer"})
    assert (error.details["field"], "“drafter”" in error.message, "“payer”" in error.message) == ("to", True, True)


def test_given_values_are_checked():
    assert refusal(JSON, given={"task_ref": "../admin"}).details["field"] == "task_ref"


def test_windows_1252_is_read_only_when_it_is_declared():
    raw = YAML.encode("cp1252")
    assert read_document(raw, content_type="text/yaml; charset=Windows-1252").as_json() == READ
    with pytest.raises(Unreadable, match="Line 2 is not valid UTF-8"):
        read_document(raw)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32-le"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r", "\r\r\n", "  \n\n"])
def test_encodings_and_line_ends_do_not_change_the_result(encoding, line_end):
    for path in FILES:
        saved = path.read_text(encoding="utf-8").replace("\n", line_end).encode(encoding)
        assert read_document(saved) == read_document(path.read_bytes(), filename=path.name)


@pytest.mark.parametrize("text", ['{"min": 0.90}', "# Limits\nmin: 0.90", "```yaml\nmin: 0.90\n```"])
def test_a_configuration_file(text):
    assert plain(read_value(text.encode("utf-16"))) == {"min": 0.9}


@pytest.mark.parametrize(
    ("raw", "code"), [(b"# Nothing\n", "empty"), (b'{"min": 1,}', "invalid_json"), (b"a: b: c", "invalid_yaml")]
)
def test_a_broken_configuration_file(raw, code):
    with pytest.raises(Unreadable) as error:
        read_value(raw)
    assert error.value.code == code


PIECES = [*"[]{}:,-#|'\"\\\n\r\t \x00", "```", "```json\n", "\n---\n", "\n## ", "&a ", "*a", "to: ", "\ufeff", "1e999"]


@st.composite
def damaged_samples(draw):
    text = draw(st.sampled_from(FILES)).read_text(encoding="utf-8")
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(text)))
        text = text[:start] + draw(st.sampled_from(PIECES)) + text[start + draw(st.integers(0, 20)) :]
    return text


texts = st.text(st.characters()) | st.lists(st.sampled_from(PIECES)).map("".join) | damaged_samples()
inputs = st.binary() | texts.map(lambda text: text.encode(errors="surrogatepass"))


@given(inputs, st.sampled_from(TYPES))
def test_any_input_is_refused_or_gives_a_document_that_can_be_stored(raw, content_type):
    try:
        document = read_document(raw, content_type=content_type).as_json()
    except Unreadable:
        return
    stored = json.dumps(document, allow_nan=False, ensure_ascii=False).encode()
    assert Document.model_validate(json.loads(stored)).as_json() == document


@given(inputs)
def test_any_configuration_file_is_refused_or_gives_json_values(raw):
    try:
        value = plain(read_value(raw))
    except Unreadable:
        return
    assert json.loads(json.dumps(value, allow_nan=False)) == value
