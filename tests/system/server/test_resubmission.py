"""A form that is sent several times at once has one effect."""

from handoffs.models import Key
from tests.app.administration.steps import KEYS, shown_once
from tests.support.forms import form_with
from tests.support.races import at_once


def test_sendings_that_arrive_together_have_one_effect_and_one_answer(server, admin):
    form, before = form_with("label", admin.browser, KEYS), Key.objects.count()

    answers = at_once(*[lambda: form.send(label="Build server")] * 4)

    assert len({shown_once(answer) for answer in answers}) == 1
    assert Key.objects.count() == before + 1
