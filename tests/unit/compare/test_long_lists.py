from handoffs.compare import changes, matching
from handoffs.document import Document
from tests.system.faults.large import statements


def test_a_card_reads_only_so_much_of_long_lists_closely_and_still_shows_each_change(monkeypatch):
    read = []
    monkeypatch.setattr(matching, "read_terms", lambda text: read.append(text) or text.split())
    before, after = (
        Document(**{name: statements(5000, f"{name}{turn}") for name in ("constraints", "decisions", "completed")})
        for turn in (0, 1)
    )

    assert [len(change.texts) for change in changes.between(before, after)] == [5000] * 6
    assert len(read) < 5000
