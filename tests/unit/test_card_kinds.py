from dataclasses import fields

from django.template.loader import get_template

from decisions.cards.kinds import CARD_KINDS, function
from decisions.models import Review, ReviewKind
from decisions.reviews.verdicts import VerdictInput


def test_every_kind_has_a_row_whose_key_fits_its_column():
    assert set(ReviewKind) <= set(CARD_KINDS)
    assert max(map(len, CARD_KINDS)) <= Review._meta.get_field("kind").max_length


def test_every_function_template_and_field_that_a_row_names_exists():
    inputs = {field.name for field in fields(VerdictInput)}
    for kind in CARD_KINDS.values():
        assert get_template(kind.template)
        assert get_template(kind.row_template)
        paths = [kind.context, kind.questions, kind.artifacts]
        for verdict in kind.verdicts.values():
            paths += [verdict.effect, verdict.refresh, verdict.check, verdict.still_stands]
            assert {*verdict.takes, verdict.requires} - {""} <= inputs
        assert all(callable(function(path)) for path in paths if path)
