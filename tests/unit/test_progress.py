import json
import random

import pytest

from benchmarks.signal.loops import DAYS, HEALTHY, LOOPING, is_held
from handoffs.compare.loops import Limits, Loop
from handoffs.compare.progress import steps
from handoffs.compare.progress.cues import Tone, tone_of
from handoffs.compare.progress.marks import steady
from handoffs.compare.progress.stalls import loop_of_call
from handoffs.compare.progress.trail import Trail
from handoffs.document import Document

NAMES = ["granite", "marble", "basalt", "slate", "quartz", "gneiss", "pumice", "shale"]
EXCUSES = ["I cannot open it", "That is not ours", "No luck here", "Unable to help", "It failed"] * 2
LONG = "Look through the quarry ledger and work out what the yard was charged for"


def rounds(ask, reply, kind="delegation", times=8):
    """`ask` and `reply` give the text, or the fields, of each round."""
    for n in range(times):
        there, back = ask(n), reply(n)
        there = {"allowed_next_action": there} if isinstance(there, str) else there
        back = {"summary": back} if isinstance(back, str) else back
        yield {"kind": kind, "from": "a", "to": "b", **there}
        yield {"kind": "return" if kind == "delegation" else kind, "from": "b", "to": "a", **back}


ADVANCING = {
    "items that are plain words": (lambda n: f"{LONG} {NAMES[n]}", lambda n: "Noted"),
    "items in the summary": (lambda n: {"allowed_next_action": LONG, "summary": f"Lot {n}"}, lambda n: "Noted"),
    "items in a field": (lambda n: {"allowed_next_action": LONG, "state": {"lot": n}}, lambda n: "Noted"),
    "items with random ids": (lambda n: f"{LONG} order {n}f3a9c2e-11aa-4bcd", lambda n: "Noted"),
    "items that are dates": (lambda n: f"{LONG} 2031-04-0{n + 1}", lambda n: "Noted"),
    "items that each fail": (lambda n: f"{LONG} lot {n}", lambda n: f"Cannot find lot {n}"),
    "a worker that takes the next item": (lambda n: "Take the next one", lambda n: f"Priced lot {n}"),
    "a poll that moves": (lambda n: "How far is it?", lambda n: f"Still copying, {n * 12}% so far"),
    "a growing list": (lambda n: "Go on", lambda n: {"summary": "Here", "completed": NAMES[: n + 1]}),
    "more checks that pass": (
        lambda n: "Fix the build",
        lambda n: {"summary": "Still failing", "checks": [{"claim": NAMES[n], "result": "passed"}]},
    ),
    "different jobs under one long summary": (
        lambda n: {
            "allowed_next_action": NAMES[n],
            "summary": f"{LONG}, including transport, storage, insurance, duty",
        },
        lambda n: "Noted",
    ),
    "a short draft": (
        lambda n: {"allowed_next_action": LONG, "summary": f"Built to last, cut from {NAMES[n]}"},
        lambda n: f"Still dull; {NAMES[n]} is the wrong image",
    ),
}
STUCK = {
    "a counter": (lambda n: f"Attempt {n}: {LONG}", lambda n: "Noted"),
    "a counter in a field": (lambda n: {"allowed_next_action": LONG, "state": {"retry_count": n}}, lambda n: "Noted"),
    "a counter in Chinese": (lambda n: f"第{n}次：请核对账本", lambda n: "收到"),
    "a bare number": (lambda n: f"{LONG} ({n})", lambda n: "I cannot open it"),
    "a time": (lambda n: f"{LONG}, as of 14:0{n}", lambda n: f"Nothing at 14:0{n}:30"),
    "a fresh id": (lambda n: f"{LONG} [trace_id={n}abc]", lambda n: "Noted"),
    "rephrased excuses": (lambda n: LONG, EXCUSES.__getitem__),
    "different requests that all come back": (lambda n: f"Try the {NAMES[n]} file", EXCUSES.__getitem__),
    "the same completed item": (lambda n: LONG, lambda n: {"summary": "Here", "completed": ["Read the ledger"]}),
    "a completed item with a counter": (
        lambda n: LONG,
        lambda n: {"summary": "Here", "completed": [f"Read the ledger (round {n})"]},
    ),
    "busy work around one failure": (lambda n: LONG, lambda n: {"summary": "Still locked", "completed": [NAMES[n]]}),
    "one file under new names": (
        lambda n: LONG,
        lambda n: {"summary": "Here", "artifacts": [{"path": f"v{n}.txt", "content": f"Total 40\n10:00:0{n}"}]},
    ),
    "the same job said to be done": (lambda n: LONG, lambda n: "Done"),
}


@pytest.mark.parametrize("kind", ["delegation", "transfer"])
@pytest.mark.parametrize("case", ADVANCING)
def test_work_that_advances_is_not_held(case, kind):
    assert not is_held(rounds(*ADVANCING[case], kind))


@pytest.mark.parametrize("kind", ["delegation", "transfer"])
@pytest.mark.parametrize("case", STUCK)
def test_what_only_looks_like_progress_is_held(case, kind):
    assert is_held(rounds(*STUCK[case], kind))


@pytest.mark.parametrize("reply", ["Done", "The ledger does not say", "Lot 4 is on another page", "Noted"])
@pytest.mark.parametrize("ask", [LONG, f"{LONG} lot 4"])
def test_one_exchange_is_held_at_its_third_request(ask, reply):
    sent = list(rounds(lambda n: ask, lambda n: reply))
    assert (is_held(sent[:4]), is_held(sent[:5])) == (False, True)


@pytest.mark.parametrize("day", DAYS)
def test_a_simulated_day(day):
    held = [story for story in HEALTHY + LOOPING if is_held(story(DAYS[day], random.Random(0)))]
    assert held == LOOPING


def test_the_progress_of_other_agents_does_not_hide_a_loop():
    others = ({"kind": "note", "from": "c", "completed": [name]} for name in NAMES)
    stuck = rounds(lambda n: LONG, lambda n: "Noted")
    assert is_held(each for pair in zip(others, stuck, strict=False) for each in pair)


def test_a_pipeline_of_three_that_takes_item_after_item_is_not_held():
    stages = [("cut", "polish", "Polish"), ("polish", "pack", "Pack"), ("pack", "cut", "Cut the one after")]
    assert not is_held(
        {"from": sender, "to": to, "allowed_next_action": f"{verb} slab {n}"}
        for n in range(8)
        for sender, to, verb in stages
    )


def test_transfers_with_no_content_in_every_turn_are_not_held():
    bare = [lambda n: {"run": {"turn_id": str(n)}}] * 2
    assert not is_held(rounds(*bare, "transfer"))


@pytest.mark.parametrize(
    ("text", "tone"),
    [
        ("Done, no errors", Tone.DONE),
        ("It is not fixed", Tone.FAILING),
        ("This has to be fixed by a mason", Tone.NEUTRAL),
        ("Das geht immer noch nicht", Tone.AGAIN),
        ("処理できません", Tone.FAILING),
        ("Ничего нет", Tone.NEGATIVE),
    ],
)
def test_the_tone_of_a_report(text, tone):
    assert tone_of(text) == tone


@pytest.mark.parametrize(
    "noise",
    ["2031-05-06 10:00:07+02:00", "at 9:15", "1936000000", "1.5 seconds", "run_id: r7", "ref 0a1b2c", "3rd try"],
)
def test_what_differs_each_time_is_left_out(noise):
    assert steady(f"Lot 15 ({noise})") in ("Lot 15 ()", "Lot 15 (at )")


def first_flagged(calls):
    trail = Trail()
    for number, (tool, fields) in enumerate(calls, 1):
        document = Document(kind="action", tool=tool, observed=True, fields=fields)
        if loop_of_call(trail.add_call(document, number, "a", at=number), "a", document, Limits()):
            return number
    return None


@pytest.mark.parametrize(
    ("calls", "number"),
    [
        ([("read", {})] * 9, 3),
        ([("read", {}), ("list", {})] * 5, 6),
        ([("read", {"error": f"Timeout {n}"}) for n in range(9)], 6),
        ([("read", {"result": n}) for n in range(9)], None),
    ],
    ids=["the same", "two in turn", "failures", "new results"],
)
def test_when_a_repeated_call_is_flagged(calls, number):
    assert first_flagged(calls) == number


def test_a_trail_does_not_grow_with_the_task_or_with_its_texts():
    trail, text = Trail(), " ".join(f"w{n}x" for n in range(3000))
    document = Document(allowed_next_action=text, summary=text, completed=[text] * 50)
    for number in range(40):
        trail.add_step(steps.read(document), number, "a", "b")
    assert len(json.dumps(trail.as_json())) < 50_000


def test_a_loop_stored_by_an_earlier_release_reads_as_it_did():
    counts = {"repeats": 1, "transfers": 5, "unattended": 9, "incomplete": 0}
    stored = {"cause": "transfers", "counts": counts, "cycle": ["a", "b"], "first": 1, "last": 9, "holds": True}
    assert Loop.from_json(stored).message == "a has passed the task to b 5 times."
