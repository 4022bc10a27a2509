from django.db.models import Model

from decisions.models import Review, Verdict
from handoffs.db.compiled_queries import IsAmong
from handoffs.db.joined_rows import JoinedQuery, as_pairs, is_among_pairs
from tests.support.clients import agent_of, ok


def loaded(row):
    """Return the columns that a row holds, and the rows that it refers to."""
    columns = {name: value for name, value in vars(row).items() if name != "_state"}
    related = row._state.fields_cache.items()
    return columns, {name: loaded(other) if isinstance(other, Model) else other for name, other in related}


def test_joined_rows_equal_those_of_the_orm(project, agent, reviewer, django_assert_num_queries):
    reviewer.approve(agent.act())
    ok(agent.post("/decisions", {"text": "Refund within a week"}))  # Its card has no task and no handoff.
    seqs = list(project.reviews.values_list("seq", flat=True))
    cards = ("opened_at", "detail", "project", "task__ref", "handoff__flags", "assignee__username", "decision__number")
    verdicts = ("at", "review__title", "review__project__slug", "review__handoff__outcome", "review__decision__status")

    for model, path, fields, count in ((Review, "seq", cards, 2), (Verdict, "review__seq", verdicts, 1)):
        wanted = model.objects.order_by(path)
        query = JoinedQuery(lambda rows=wanted, path=path: rows.filter(IsAmong(path, "seqs")), *fields)
        with django_assert_num_queries(1):
            found = query.all(seqs=seqs)
        by_the_orm = wanted.select_related(*(each.rpartition("__")[0] for each in fields if "__" in each)).only(*fields)
        assert len(found) == count
        assert list(map(loaded, found)) == list(map(loaded, by_the_orm))
        assert query.all(seqs=[]) == []


def test_pairs_find_each_row_in_its_own_project(project, agent, outsider):
    for sender in (agent, agent_of(outsider.person.memberships.get().project)):
        for ref in ("SUP-1", "SUP-2"):
            sender.act(task_ref=ref)
    first, *_, last = Review.objects.order_by("project", "seq")
    query = JoinedQuery(lambda: Review.objects.filter(is_among_pairs(Review, "seq", "cards")), "title")

    pairs = [(first.project_id, first.seq), (last.project_id, last.seq), (first.project_id, 2**40)]
    assert set(query.all(cards=as_pairs(pairs))) == {first, last}
