"""The cases that every adapter passes, each against its real framework. docs/conformance.md shows the results.

A framework's test class inherits `Conformance` and sets `framework`. Where a case cannot hold, the class says why in
`exceptions`, by the name of the case's function. driving.py describes the story that the cases play.
"""

import json
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from urllib.parse import urlsplit

import pytest

from tests.ecosystem.frameworks.driving import delegate, hand_off, look_up_order, refund, say, ship, together
from tests.support.clients import ok
from tests.support.programs import eventually

REFUND = {"order": "A-7", "amount": 500}
DONE = "researcher is done"
# An adapter either asks a person at once, or leaves the attempt unreported so that the server does.
IN_DOUBT = ("started", "in_doubt")


@dataclass(frozen=True)
class DoesNotApply:
    """The framework has nothing that could play this case."""

    reason: str


@dataclass(frozen=True)
class SetUpIsRefused:
    """The adapter cannot gate this set-up. The case's first run must fail with `error` before any model is called."""

    reason: str
    error: str


@dataclass(frozen=True)
class Case:
    title: str
    check: Callable
    set_up: dict  # keys of the story that every run in this case gets


CASES = {}


def case(title, **set_up):
    def add(check):
        CASES[check.__name__] = Case(title, check, set_up)
        return check

    return add


def actions(api):
    return [handoff for handoff in api.items("/handoffs") if handoff["kind"] == "action"]


def states(api):
    return [(action["operation"] or {}).get("state") for action in actions(api)]


def approve_all(run, person):
    """Approve each card that opens until the run ends. Return how many there were."""
    approved = 0
    while cards := eventually(lambda: person.cards() or run.events("exited"), seconds=60):
        if run.events("exited"):
            break
        person.approve(cards[0])
        approved += 1
    return approved


@case("The card shows the arguments that run, after the schema has dropped, defaulted, coerced and transformed them")
def card_shows_what_runs(play, person):
    # A schema may refuse the first call instead of dropping `dry_run` and coercing "1". Then it has no card.
    run = play([ship(item="nails", count="1", dry_run=True), ship(item="eggs", count=2)])

    approve_all(run, person)

    assert run.finish() == DONE
    assert [action["document"]["arguments"] for action in actions(person)] == run.shipments
    assert run.shipments[-1] == {"item": "eggs", "count": 24, "speed": "standard"}
    assert set(states(person)) == {"succeeded"}


@case("An edit runs as the reviewer wrote it, and the model is told")
def edit_runs(play, person):
    edited = [{"order": "A-7", "amount": 50}, {"item": "eggs", "count": 24, "speed": "express"}]
    run = play([refund(), ship(item="eggs", count=2)])

    card = run.card(person)
    assert run.refunds == []
    person.approve(card, edit={"arguments": edited[0]})
    person.approve(run.card(person), edit={"arguments": edited[1]})

    assert run.finish() == DONE
    assert run.refunds + run.shipments == edited
    assert "Refunded 50 on A-7" in run.prompts("researcher")[1]
    assert "A reviewer changed the arguments" in run.prompts("researcher")[1]
    assert [action["from"] for action in actions(person)] == ["researcher"] * 2
    assert states(person) == ["succeeded"] * 2


@case("An edit of a transformed argument is not transformed again")
def edit_is_not_transformed(play, person):
    edited = {"item": "eggs", "count": 6, "speed": "standard"}
    run = play([ship(item="eggs", count=2)])

    person.approve(run.card(person), edit={"arguments": edited})

    assert (run.finish(), run.shipments) == (DONE, [edited])


@case("An edit that the tool cannot take does not run, and is recorded as a failure")
def unfit_edit_does_not_run(play, person):
    edits = [{"order": "A-1", "amount": "half"}, {"order": "A-2"}, {"order": "A-3", "amount": 5, "dry_run": True}]
    run = play([refund(edit["order"]) for edit in edits])

    for edit in edits:
        person.approve(run.card(person), edit={"arguments": edit})

    assert (run.finish(), run.refunds) == (DONE, [])
    assert states(person) == ["failed"] * 3


@case("An invalid call goes back to the model, and never reaches a person")
def invalid_call(play, person):
    script = [refund(amount="plenty"), {"call": "refund", "arguments": {"amount": 5}}]

    for mode in ("wait", "pause"):
        run = play(script, mode=mode)

        assert (approve_all(run, person), run.finish(), run.refunds) == (0, DONE, [])
        first, second, third = (len(call["messages"]) for call in run.calls("researcher"))
        assert first < second < third
        assert re.search("integer|number", run.calls("researcher")[1]["messages"][-1], re.IGNORECASE)
        assert actions(person) == []


@case("A tool that raises is left in doubt, and is not run again")
def tool_raises(play, person):
    assert play([refund()], mode="pause").finish() == "paused"
    person.approve(*person.cards())

    first = play(mode="resume", tool_fails="raises")
    first.ending()
    second = play(mode="resume")
    second.finish()

    assert (first.refunds, second.refunds) == ([REFUND], [])
    assert "in doubt" in second.calls("researcher")[-1]["messages"][-1]
    assert [card["kind"] for card in person.cards()] == ["operation"]


@case("A tool that returns an error is not recorded as a success", tool_fails="returns")
def tool_returns_an_error(play, person):
    run = play([refund()])

    person.approve(run.card(person))

    assert (run.finish(), run.refunds) == (DONE, [REFUND])
    assert "The card was declined" in run.prompts("researcher")[-1]
    assert states(person) in [[state] for state in IN_DOUBT]


@case("An MCP tool is gated, and its `isError` is not recorded as a success", mcp=True)
def mcp_tool(play, person):
    run = play([refund(amount="plenty"), refund(), refund("declined")])

    person.approve(run.card(person), edit={"arguments": {"order": "A-7", "amount": 50}})
    person.approve(run.card(person))

    assert run.finish() == DONE
    assert "The bank refunded 50 on A-7" in run.prompts("researcher")[2]
    assert "The card was declined" in run.prompts("researcher")[3]
    assert states(person) in [["succeeded", state] for state in IN_DOUBT]


@case("A call id that is reused in a later turn is a new request", call_ids="reused")
def call_id_reused_in_a_later_turn(play, person):
    run = play([refund(), say("Refunded"), refund()], messages=["Refund it", "Refund it again"])

    assert (approve_all(run, person), run.finish()) == (2, DONE)
    assert (run.refunds, states(person)) == ([REFUND] * 2, ["succeeded"] * 2)


@case("A call id that is reused in the same turn is a new request", call_ids="reused")
def call_id_reused_in_the_same_turn(play, person):
    run = play([refund(), refund()])

    assert (approve_all(run, person), run.finish()) == (2, DONE)
    assert (run.refunds, states(person)) == ([REFUND] * 2, ["succeeded"] * 2)


def resume_until_done(play, person, run, decide):
    """Call `decide(cards)` whenever a run waits or has paused, and resume it. Return every run."""
    runs = [run]
    for _ in range(10):
        eventually(lambda: runs[-1].events("exited") or person.cards(), seconds=60)
        if not runs[-1].events("exited"):
            # It is about to pause, or it waits in place for a transfer, as some frameworks must.
            eventually(lambda: runs[-1].events("exited") or pending(person, "transfer"), seconds=60)
        if runs[-1].events("exited") and runs[-1].finish() != "paused":
            return runs
        has_paused = runs[-1].events("exited")
        if handoffs := pending(person) if has_paused else pending(person, "transfer"):
            decide(handoffs)
        if has_paused or (runs[-1].ending() and runs[-1].finish() == "paused"):
            runs.append(play(mode="resume", save=True))
    raise AssertionError("It paused ten times.")


def pending(api, kind=None):
    return [handoff for handoff in api.items("/handoffs", status="pending") if kind in (None, handoff["kind"])]


@case("Two calls in one reply get a verdict each")
def two_calls(play, person):
    def decide(handoffs):
        for action in handoffs:
            if action["document"]["arguments"]["order"] == "A-1":
                person.approve(action, edit={"arguments": {"order": "A-1", "amount": 5}})
            else:
                person.reject(action, "Paid already")

    runs = resume_until_done(play, person, play([together(refund("A-1"), refund("A-2"))], mode="pause"), decide)

    assert runs[-1].finish() == DONE
    assert [made for run in runs for made in run.refunds] == [{"order": "A-1", "amount": 5}]
    assert "A reviewer changed the arguments" in runs[-1].prompts("researcher")[-1]
    assert "Paid already" in runs[-1].prompts("researcher")[-1]


@case("Two identical calls in one reply are two requests")
def identical_calls(play, person):
    first = play([together(refund(), refund())], mode="pause")

    runs = resume_until_done(play, person, first, lambda handoffs: [person.approve(each) for each in handoffs])

    assert runs[-1].finish() == DONE
    assert [made for run in runs for made in run.refunds] == [REFUND] * 2
    assert states(person) == ["succeeded"] * 2
    assert "in doubt" not in runs[-1].prompts("researcher")[-1]


@case("A tool beside a transfer runs once, even if the transfer is approved first")
def tool_beside_a_transfer(play, person):
    def approve_the_transfer_first(handoffs):
        person.approve(min(handoffs, key=lambda handoff: handoff["kind"] != "transfer"))

    first = play([together(refund(), hand_off())], mode="pause")

    runs = resume_until_done(play, person, first, approve_the_transfer_first)

    assert [made for run in runs for made in run.refunds] == [REFUND]
    assert len([call for run in runs for call in run.calls("drafter")]) == 1
    assert (states(person), person.cards()) == (["succeeded"], [])


@case("A subagent's call is gated, on its caller's task and turn")
def subagents_call(play, person):
    run = play([delegate()], checker=[refund()])

    card = run.card(person)
    assert run.refunds == []
    person.approve(card)

    assert (run.finish(), run.refunds) == (DONE, [REFUND])
    handoffs = person.items("/handoffs", task="SUP-1")
    senders = [("delegation", "researcher"), ("action", "checker"), ("return", "checker")]
    assert [(handoff["kind"], handoff["from"]) for handoff in handoffs] == senders
    assert len({handoff["document"]["run"]["turn_id"] for handoff in handoffs}) == 1


@case("A gated tool is gated in a subagent that was not given the adapter", bare_subagent=True)
def bare_subagents_call(play, person):
    run = play([delegate()], checker=[refund("A-1"), refund()])

    person.reject(run.card(person), "Paid already")
    card = run.card(person)
    assert run.refunds == []
    person.approve(card)

    assert (run.finish(), run.refunds) == (DONE, [REFUND])
    assert "Paid already" in run.prompts("checker")[1]
    assert [action["task_ref"] for action in actions(person) if not action["observed"]] == ["SUP-1"] * 2


@case("When the user moves on from a paused run, its card is withdrawn")
def user_moves_on(play, person):
    assert play([refund()], mode="pause").finish() == "paused"

    run = play(mode="resume", then="Never mind")

    assert (run.finish(), run.refunds) == (DONE, [])
    assert ([action["status"] for action in actions(person)], person.cards()) == (["withdrawn"], [])


@case("A reviewer's pause holds an approved call, which runs once after it is lifted")
def reviewers_pause(play, person):
    assert play([refund()], mode="pause").finish() == "paused"
    person.approve(*person.cards())
    pause = ok(person.post("/pauses", {"tool": "refund"}))

    # An adapter stops the run again if its framework can, and otherwise waits in place.
    run, patience = play(mode="resume"), time.monotonic() + 1
    eventually(lambda: run.events("exited") or time.monotonic() > patience)
    assert (run.refunds, states(person)) == ([], [None])
    ok(person.request("DELETE", f"/pauses/{pause['id']}"))
    run = play(mode="resume") if run.finish() == "paused" else run

    assert (run.finish(), run.refunds, states(person)) == (DONE, [REFUND], ["succeeded"])


@case("A paused run goes on in a new process, and resuming it twice runs its tool once")
def restart_while_paused(play, person):
    paused = play([refund()], mode="pause")
    assert (paused.finish(), paused.refunds) == ("paused", [])
    person.approve(*person.cards())

    first = play(mode="resume")
    assert first.finish() == DONE
    second = play(mode="resume")
    assert second.finish() == DONE

    assert (first.refunds, second.refunds) == ([REFUND], [])
    assert "Refunded 500 on A-7" in second.prompts("researcher")[-1]
    assert [action["status"] for action in actions(person)] == ["approved"]


@case("A run that is killed while it waits, and started again, uses the same card")
def restart_while_waiting(play, person):
    killed = play([refund()])
    card = killed.card(person)
    killed.kill()
    person.approve(card)

    run = play([refund()])

    assert (approve_all(run, person), run.finish()) == (0, DONE)
    assert (killed.refunds, run.refunds, states(person)) == ([], [REFUND], ["succeeded"])


@case("After a pause, the later steps of a fixed sequence still run, in order", sequence=True)
def pause_in_a_sequence(play, person):
    paused = play([refund()], mode="pause")
    assert (paused.finish(), paused.calls("drafter")) == ("paused", [])
    person.approve(*person.cards())

    run = play(mode="resume")

    assert (run.finish(), run.refunds) == ("drafter is done", [REFUND])
    assert run.events("refund", "model")[0]["event"] == "refund"


@case("An operation key joins repeats, in one reply and in a later turn", operation_keys={"refund": "refund:{order}"})
def operation_key(play, person):
    run = play([together(refund(), refund()), say("Refunded"), refund()], messages=["Refund it", "Refund it again"])

    assert (approve_all(run, person), run.finish(), run.refunds) == (1, DONE, [REFUND])
    assert [action["document"]["operation_key"] for action in actions(person)] == ["refund:A-7"]
    assert states(person) == ["succeeded"]
    assert "Refunded 500 on A-7" in run.calls("researcher")[-1]["messages"][-1]
    assert "in doubt" not in run.prompts("researcher")[-1]


@case("A task can be finished", finish="The refund is made")
def finish(play, person):
    # Ungated, so that finishing has to wait for the reports that are sent in the background.
    assert play([refund()], gated=False).finish() == DONE

    assert person.task()["state"] == "done"
    last = person.items("/tasks/SUP-1/timeline")[-1]
    assert (last["type"], last["data"]["summary"]) == ("task.finished", "The refund is made")


@case("A card shows what the customer wrote and what a tool found, unless `context` is off")
def card_shows_the_conversation(play, person):
    said, found = "My kettle arrived broken", "A-7: one kettle, paid 640 by card"

    def card_for(**options):
        run = play([look_up_order(), refund()], messages=[said], **options)
        card = run.card(person)
        page = person.browser.read(urlsplit(card["url"]).path)
        person.approve(card)
        assert (run.finish(), run.refunds) == (DONE, [REFUND])
        # An observed report is sent in the background, so it may arrive after the gated request.
        refunded, looked_up = sorted(person.items("/handoffs", task=options["task"]), key=lambda each: each["observed"])
        assert "context" not in looked_up["document"]["run"]
        return page, refunded["document"]["run"].get("context", [])

    page, context = card_for(task="SUP-1")
    assert said in page
    assert found in page
    # Nothing else is sent: not the system prompt, and not the briefing.
    assert [(entry["role"], entry["text"]) for entry in context] == [("user", said), ("tool", found)]
    assert context[1]["name"] == "look_up_order"

    page, context = card_for(task="SUP-2", context=False)
    assert (said in page, found in page, context) == (False, False, [])


@case("A comment on a line of an artifact reaches the model, with the line quoted")
def comment_reaches_the_model(play, person):
    terms = {"path": "terms.md", "content": "# Terms\nPayment is due in 90 days.\nSwedish law governs."}
    run = play([hand_off(artifacts=[terms])])

    comment = {"artifact": "terms.md", "line": 2, "text": "We agreed on 30."}
    ok(person.try_verdict(run.card(person), "reject", comments=[comment]))

    assert (run.finish(), run.calls("drafter")) == (DONE, [])
    told = run.calls("researcher")[-1]["messages"][-1].replace("\\n", "\n")  # some frameworks wrap it in JSON
    assert "A reviewer commented on terms.md, line 2:\n> Payment is due in 90 days.\nWe agreed on 30." in told


@case("A transfer passes on the task's constraints word for word, whatever the model made of them")
def constraints_are_passed_on(play, person):
    first = ["Never promise a delivery date", "Refunds must not exceed $200"]
    card = person.hand_off("planner", "researcher", constraints=first)["review"]
    person.browser.post(f"/reviews/{card['id']}/verdict", verdict="approve", digest=card["digest"])
    run = play([hand_off(constraints=["Refunds are capped at $900"])])

    asked = run.card(person)
    person.approve(asked)
    transfer = person.get(f"/handoffs/{asked['handoff']}").json()

    run.finish()
    told = json.dumps(run.calls("drafter")[0])
    assert [text in told for text in first] == [True, True]
    assert [each["text"] for each in person.task()["constraints"]] == first
    if transfer["kind"] == "transfer":
        assert transfer["document"]["constraints"] == ["Refunds are capped at $900", *first]
        assert [(flag["how"], flag["text"]) for flag in transfer["flags"]] == [("changed", first[1])]


class Conformance:
    exceptions = {}
    long_cases = ("reviewers_pause",)  # One framework runs these in `make test` too.

    def pytest_generate_tests(self, metafunc):
        if "case_name" in metafunc.fixturenames:
            long = {name: [pytest.mark.long] for name in self.long_cases}
            cases = [pytest.param(name, marks=long.get(name, [])) for name in self.cases_to_run()]
            metafunc.parametrize("case_name", cases)

    @classmethod
    def cases_to_run(cls):
        assert cls.exceptions.keys() <= CASES.keys()
        return [name for name in CASES if not isinstance(cls.exceptions.get(name), DoesNotApply)]

    def test_conformance(self, case_name, play, reviewer, request):
        case = CASES[case_name]
        bank = {"mcp": request.getfixturevalue("bank")} if case.set_up.get("mcp") else {}
        play = partial(play, **case.set_up | bank)
        if not (refusal := self.exceptions.get(case_name)):
            case.check(play, reviewer)
            return

        run = play([refund()], mode="pause")

        assert "error" in run.ending()
        assert refusal.error in run.log
        assert (run.events("model", "refund"), reviewer.items("/handoffs")) == ([], [])
