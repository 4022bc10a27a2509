"""How well loops are found: on real runs, and on simulated days in several lines of work."""

import json
import random
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import yaml

from benchmarks.rig import installation
from handoffs.compare.loops import Counts, Limits
from handoffs.compare.progress import stalls, steps
from handoffs.compare.progress.trail import Trail
from handoffs.document import Document

Wording = dict[str, Any]
Sent = Iterator[dict[str, Any]]
Story = Callable[[Wording, random.Random], Sent]

DAYS: dict[str, Wording] = yaml.safe_load(Path(__file__).with_name("loop_days.yaml").read_text(encoding="utf-8"))
TASKS_OF_A_KIND = 20


def _hop(sender: str, to: str, ask: str = "", summary: str = "", **more: Any) -> dict[str, Any]:
    return {"from": sender, "to": to, "allowed_next_action": ask, "summary": summary, **more}


def _exchange(day: Wording, ask: str, answer: str, *, delegates: bool, **more: Any) -> Sent:
    yield _hop("lead", "worker", ask, kind="delegation" if delegates else "transfer", **more)
    yield _hop(
        "worker", "lead", "" if delegates else day["onward"], answer, kind="return" if delegates else "transfer", **more
    )


def hub(day: Wording, chance: random.Random) -> Sent:
    delegates, is_terse = chance.random() < 0.5, chance.random() < 0.3
    for ask, answer in chance.sample(day["jobs"], chance.randint(5, 8)):
        yield from _exchange(day, ask, day["ack"] if is_terse else answer, delegates=delegates)


def hub_that_lists_its_work(day: Wording, chance: random.Random) -> Sent:
    for ask, answer in chance.sample(day["jobs"], 8):
        yield _hop("lead", "worker", ask)
        yield _hop("worker", "lead", day["onward"], completed=[answer])


def batch(day: Wording, chance: random.Random) -> Sent:
    delegates, start = chance.random() < 0.5, chance.randrange(1, 5000)
    for number in range(start, start + 30):
        ask, answer = (text.format(n=number) for text in day["item"])
        yield from _exchange(day, ask, answer, delegates=delegates)


def batch_sent_at_once(day: Wording, chance: random.Random) -> Sent:
    for number in chance.sample(range(1000), 12):
        yield _hop("lead", "worker", day["item"][0].format(n=number), kind="delegation")


def _drafts(versions: list[tuple[str, list[str]]], day: Wording, chance: random.Random) -> Sent:
    is_inline, gap = chance.random() < 0.5, chance.choice([" ", "\n\n"])
    for note, lines in versions:
        text = gap.join(lines)
        attached = {} if is_inline else {"artifacts": [{"path": "draft.md", "content": text}]}
        yield _hop("writer", "critic", day["jobs"][0][0], text if is_inline else "", **attached)
        yield _hop("critic", "writer", day["onward"], note)


def _versions(day: Wording) -> list[tuple[str, list[str]]]:
    lines, versions = list(day["draft"]["lines"]), []
    for note, place, line in day["draft"]["edits"]:
        versions.append((note, list(lines)))
        lines[place] = line
    return [*versions, (day["ack"], lines)]


def improving_draft(day: Wording, chance: random.Random) -> Sent:
    return _drafts(_versions(day), day, chance)


def conversation(day: Wording, chance: random.Random) -> Sent:
    for turn, job in enumerate(chance.sample(day["jobs"] * 2, 12)):
        yield from _exchange(day, *job, delegates=False, run={"turn_id": str(turn)})


def _bounces(day: Wording, chance: random.Random) -> Iterator[tuple[str, str]]:
    return zip(chance.sample(day["there"], 7), chance.sample(day["back"], 7), strict=True)


def ping_pong_with_one_summary(day: Wording, chance: random.Random) -> Sent:
    listed = {"completed": [day["jobs"][0][1]]} if chance.random() < 0.5 else {}
    for there, back in _bounces(day, chance):
        yield _hop("a", "b", there, day["stuck"], **listed)
        yield _hop("b", "a", back, day["stuck"], **listed)


def ping_pong_all_in_fresh_words(day: Wording, chance: random.Random) -> Sent:
    for there, back in _bounces(day, chance):
        yield _hop("a", "b", there)
        yield _hop("b", "a", back)


def ping_pong_across_turns(day: Wording, chance: random.Random) -> Sent:
    there, back = next(_bounces(day, chance))
    for turn in range(7):
        yield _hop("a", "b", there, day["stuck"], run={"turn_id": str(turn)})
        yield _hop("b", "a", back, day["stuck"], run={"turn_id": str(turn)})


def cycle_of_three(day: Wording, chance: random.Random) -> Sent:
    for there, back in _bounces(day, chance):
        yield _hop("a", "b", chance.choice(day["there"]), day["stuck"])
        yield _hop("b", "c", there, day["stuck"])
        yield _hop("c", "a", back, day["stuck"])


def retries_that_look_new(day: Wording, chance: random.Random) -> Sent:
    ask, style = chance.choice(day["jobs"])[0], chance.randrange(3)
    for number, (_, back) in enumerate(_bounces(day, chance), 1):
        fresh_id = uuid.UUID(int=chance.getrandbits(128))
        noise = [f"attempt {number}", f"2031-05-06T10:{number:02}:07Z", f"request id {fresh_id}"][style]
        yield from _exchange(day, f"{ask} ({noise})", back, delegates=True)


def draft_that_flips(day: Wording, chance: random.Random) -> Sent:
    return _drafts(_versions(day)[1:3] * 4, day, chance)


def deepening_chain(day: Wording, chance: random.Random) -> Sent:
    asks = chance.sample(day["there"], 7) * 2 if chance.random() < 0.5 else [chance.choice(day["jobs"])[0]] * 14
    for level, ask in enumerate(asks[:10]):
        yield _hop(f"helper {level}", f"helper {level + 1}", ask, kind="delegation")


HEALTHY: list[Story] = [hub, hub_that_lists_its_work, batch, batch_sent_at_once, improving_draft, conversation]
LOOPING: list[Story] = [
    *(ping_pong_with_one_summary, ping_pong_all_in_fresh_words, ping_pong_across_turns, cycle_of_three),
    *(retries_that_look_new, draft_that_flips, deepening_chain),
]


def is_held(sent: Sent) -> bool:
    """Play one task through the functions that judge progress, with the default limits."""
    trail, turn = Trail(), ""
    for number, fields in enumerate(sent, 1):
        document = Document.model_validate(fields)
        if document.run.turn_id != turn:
            turn = document.run.turn_id
            trail.start_turn()
        reading = steps.read(document)
        assert reading, "These runs have no actions."
        step = trail.add_step(reading, number, document.sender, document.receiver)
        if stalls.loop_of_step(step, trail, document, Counts(), Limits()):
            return True
        trail = Trail.from_json(trail.as_json())
    return False


def held_on(day: Wording, stories: list[Story]) -> Counter[str]:
    """Count the tasks of each story that are held."""
    seeds = range(TASKS_OF_A_KIND)
    return Counter(story.__name__ for story in stories for seed in seeds if is_held(story(day, random.Random(seed))))


def _real_runs(folder: Path) -> Iterator[tuple[str, str]]:
    """Import the runs into a new installation, and compare the tasks that it marks with the labels."""
    left_out = {"Loops in real runs": "", "The same, without long runs": "unattended"}
    if not (folder / "runs.jsonl").exists():
        yield from ((label, "not measured") for label in left_out)
        return
    with installation("") as rig:
        rig.command("import", str(folder / "runs.jsonl"), "--project", "bench")
        with rig.serving():
            tasks = rig.agent().call("GET", "/tasks?limit=500")["items"]
    looped = {ref for ref, label in json.loads((folder / "labels.json").read_text()).items() if label}
    for label, cause in left_out.items():
        marked = {task["ref"] for task in tasks if task["loop"] and task["loop"]["cause"] != cause}
        found = len(marked & looped)
        f1 = 2 * found / (len(marked) + len(looped))
        yield label, f"F1 {f1:.3f} ({found} of {len(looped)} found, {len(marked - looped)} false)"


def figures(shared: Path) -> Iterator[tuple[str, str]]:
    yield from _real_runs(shared / "loops")
    for name, day in DAYS.items():
        held, caught = held_on(day, HEALTHY).total(), held_on(day, LOOPING).total()
        healthy, looping = len(HEALTHY) * TASKS_OF_A_KIND, len(LOOPING) * TASKS_OF_A_KIND
        yield f"Simulated day, {name}", f"{held} of {healthy} healthy tasks held, {caught} of {looping} loops caught"
