import pytest

from handoffs.compare.mentions import artifacts_named
from handoffs.document import Artifact

PATHS = ["drafts/lease.md", "a/notes.md", "b/notes.md", "report", "Price list.xlsx"]
ARTIFACTS = [*(Artifact(path=path) for path in PATHS), Artifact(path="CI run", url="https://ci.example/runs/7")]


@pytest.mark.parametrize(
    ("source", "named"),
    [
        ("drafts/lease.md", ["drafts/lease.md"]),
        ("./drafts/lease.md:12-14", ["drafts/lease.md"]),
        ("clause 2 of `lease.md`.", ["drafts/lease.md"]),
        ("drafts/lease.md#notice and b/notes.md", ["drafts/lease.md", "b/notes.md"]),
        ("Price list.xlsx, row 4", ["Price list.xlsx"]),
        ("report", ["report"]),
        ("https://ci.example/runs/7", ["CI run"]),
        ("", []),
        ("notes.md", []),
        ("old/lease.md", []),
        ("lease.md.bak", []),
        ("sublease.md", []),
        ("the auditor's report", []),
        ("https://ci.example/runs/71", []),
        ("https://other.example/drafts/lease.md", []),
    ],
)
def test_a_source_names_an_artifact_only_when_there_is_no_doubt(source, named):
    assert [ARTIFACTS[index].path for index in artifacts_named(source, ARTIFACTS)] == named
