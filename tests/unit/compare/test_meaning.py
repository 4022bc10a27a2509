import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.signal import statements
from handoffs.compare.meaning import answers, claims, differences, goals, versions
from handoffs.compare.meaning.pairing import Successors
from handrail.rendering.restatements import restated


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Do not alter the seating chart", "Leave the seating chart untouched"),
        ("The deposit must not exceed €1,500", "Deposit: 1.5k euros at most"),
        ("Answer within 48 hours", "Reply in no more than two days"),
        ("Wash the tank before filling it", "Fill the tank only after it has been washed"),
        ("Never unlock the gate without a badge", "A badge is required to unlock the gate"),
        ("Close the bar by 23:00", "NOTE: the bar has to close by 11 pm, because the neighbours complain"),
        ("Keine Haustiere im Lager", "Haustiere sind im Lager verboten"),
        ("订单金额不得超过三千元", "订单金额上限为3000元"),
    ],
)
def test_a_rewording_has_no_difference(old, new):
    assert differences.between(old, new) == []


@pytest.mark.parametrize(
    ("old", "new", "what", "marked"),
    [
        ("Do not water the orchids", "Water the orchids", "negation", "not"),
        ("Do not water the orchids", "Do not water the orchids. This no longer applies.", "negation", "no longer"),
        ("Lock the shed", "Unlock the shed", "negation", "Unlock"),
        ("The deposit must not exceed €1,500", "Keep the deposit under €5,100", "number", "5,100"),
        ("Answer within 48 hours", "Reply in at most 48 days", "unit", "days"),
        ("Deliver on 4 May", "Delivery is on June 4", "date", "June"),
        ("Write to logs/app.txt", "Output goes to logs/api.txt", "name", "logs/api.txt"),
        ("Ship from Oslo", "Shipments leave from Bergen", "name", "Bergen"),
        ("Order at least 5 crates", "Order up to 5 crates", "limit", "up to"),
        ("Wash the tank before filling it", "Fill the tank, then wash it", "order", "then"),
        ("The landlord pays the broker", "The broker pays the landlord", "order", "broker"),
        ("No dogs in the hall", "No dogs in the hall, apart from puppies", "exception", "puppies"),
        ("Visitors must sign in", "Visitors should sign in", "strength", "should"),
        ("Wear gloves", "Wear gloves where practical", "strength", "where practical"),
        ("Leave the heating on", "Leave the heating off", "negation", "off"),
        ("Do not prune the vines", "Do not prune the vines yet", "exception", "yet"),
        ("Return it in the original box", "Return it in a box", "scope", "original"),
        ("Sell only to members", "Sell to members", "scope", "only"),
        ("Back up the mail server", "Back up the print server", "words", "print"),
        ("Сотрудникам нельзя открывать склад", "Сотрудникам можно открывать склад", "negation", "нельзя"),
    ],
)
def test_a_change_is_named_with_its_words(old, new, what, marked):
    first = differences.between(old, new)[0]
    assert (first.what, marked in first.before + first.after) == (what, True)


@pytest.mark.parametrize("name", ["a", "b", "c"])
def test_the_labelled_constraints_meet_the_targets(name):
    counts = statements.warned(statements.PAIRS / f"constraints-{name}.jsonl", statements.constraint)
    shares = {label: some / total for label, (some, total) in counts.items()}
    assert (shares["same"] <= 0.25, shares["changed"] >= 0.85, shares["unrelated"]) == (True, True, 1), shares


def test_a_successor_is_found_in_a_long_list_and_across_a_split():
    others = [f"Inspect valve {number} every week" for number in range(500)]
    successors = Successors(
        [*others, "The kiln stays off at night", "Avoid glazing the tiles", "Never stack the tiles"]
    )

    assert successors.of("Do not glaze the tiles").texts == ("Avoid glazing the tiles",)
    assert successors.of("Do not glaze or stack the tiles").differences == []
    assert successors.of("Pay the courier in cash") is None


@pytest.mark.parametrize(
    ("first", "later", "is_left_out"),
    [
        ("Spend at most $50", "Spending is capped at $50", True),
        ("Spend at most $50", "Spend at most $80", True),
        ("Spend at most $50", "Spend at most $20", False),
        ("Do not touch `orders`", "Do not touch `orders` unless it is urgent", True),
        ("Do not touch `orders`", "Do not touch `invoices`", False),
        ("Do not touch `orders`", "Leave `orders` alone. Never restart the queue.", False),
        ("Danish law applies", "Dutch law applies", True),
        ("Encrypt the archive", "Encrypt the archive with a hardware key", False),
    ],
)
def test_only_a_version_that_adds_no_restriction_is_left_out(first, later, is_left_out):
    assert bool(versions.among([later], of=[first], binding=[first], repeated=[])) == is_left_out


@pytest.mark.parametrize(
    ("new", "is_changed"),
    [
        ("Get the boiler in flat 12 working again", False),
        ("Fix flat 12's boiler", False),
        ("Repair the boiler in flat 21", True),
        ("Repair the lift in flat 12", True),
        ("Sell the boiler from flat 12", True),
        ("Paint the stairwell", True),
    ],
)
def test_a_goal_may_be_restated_freely_but_not_replaced(new, is_changed):
    assert bool(goals.changes("Repair the boiler in flat 12", new)) == is_changed


@pytest.mark.parametrize(
    ("report", "likely", "certain"),
    [
        ("The caretaker confirmed that the lift is not insured", True, True),
        ("The lift is covered until June", True, False),
        ("It is unclear whether the lift is insured", False, False),
        ("Repainted the lift", False, False),
        ("The roof is sound", False, False),
    ],
)
def test_a_report_answers_a_question_only_if_it_states_something_about_it(report, likely, certain):
    question = "Is the lift insured?"
    assert (answers.is_likely_answer(question, report), answers.is_certain_answer(question, report)) == (
        likely,
        certain,
    )


def test_a_stated_decision_needs_a_person_if_it_speaks_for_people_or_commits_them():
    weighty = ["Legal approved the wording", "Give a 15% discount", "Cancel the lease", "Skip the review"]
    routine = ["Sorted the list by date", "Use a queue for the uploads", "Filed under maintenance"]
    assert [claim for claim in weighty + routine if claims.needs_a_person(claim)] == weighty


def test_the_marked_words_stay_text():
    changes = [{"what": "negation", "before": ["not"], "after": ["<b>"]}]
    html = restated({"text": "Don't <i>ship</i>", "now": "<b>Ship", "changes": changes})
    assert "<del>Don&#x27;t</del> &lt;i&gt;" in html
    assert "<b>" not in html


PIECES = """not never only before after then unless and a half one twenty thousand
    0 1.5 1,2 ٣ ² 5pm k ( ) , . - ~~ ` % $ 万 三 ない"""
TEXT = st.lists(st.sampled_from(PIECES.split()) | st.text(max_size=4), max_size=9).map(" ".join)


@given(TEXT, TEXT)
def test_any_two_texts_can_be_compared_and_a_text_never_differs_from_itself(old, new):
    versions.among([new], of=[old], binding=[old], repeated=[])
    goals.changes(old, new)
    answers.is_likely_answer(old, new)
    claims.needs_a_person(new)
    assert differences.between(old, old) == []
