"""A seeded day of support chats against a real server. The shared folder has the script that plays it.

The day is played twice from the support preset. In one the admin types the shop's refund limits into the Policy page.
In the other the admin types nothing, and accepts whatever the Suggestions page offers.
"""

import re
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.rig import Rig, installation
from benchmarks.signal.admin import Admin

_HEALTHY = ("one_hop", "small_refund", "hub_and_spoke", "multi_turn", "writer_critic", "long_hub", "yen_refund")
# The script says that more than 200 dollars or euros on one order needs a person. 30,000 yen is about as much.
_LIMITS = ((200, "USD, EUR"), (30_000, "JPY"))
_LOOKS = 32  # at the Suggestions page: every quarter of an hour in a day of eight hours


@dataclass
class _Day:
    rig: Rig
    script: Path
    seed: int
    chats: int
    by_kind: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    warned: Counter[str] = field(default_factory=Counter)

    def play(self, start: int, end: int) -> None:
        rig = self.rig
        options = ["--seed", str(self.seed), "--chats", str(self.chats), "--part", f"{start}:{end}"]
        command = [sys.executable, str(self.script), rig.server.url, rig.agent_key, "--reviewer-key", rig.personal_key]
        report = subprocess.run([*command, *options], stdout=subprocess.PIPE, text=True, check=True).stdout
        heading, *lines = (line.split() for line in report.partition("\nhandoffs:")[0].splitlines())
        for kind, *counts in lines:
            self.by_kind[kind].update(dict(zip(heading, map(int, counts), strict=True)))
        [(some, total)] = re.findall(r"healthy handoffs with a flag: (\d+) of (\d+)", report)
        self.warned.update(some=int(some), total=int(total))

    def share(self, column: str, kinds: list[str]) -> str:
        return _share(*(sum(self.by_kind[kind][name] for kind in kinds) for name in (column, "chats")))

    def outcome(self) -> str:
        cards = sum(row["cards"] for row in self.by_kind.values())
        checks = len(self.rig.person().call("GET", "/spot-checks?limit=500")["items"])
        reached = self.share("caught", [kind for kind in self.by_kind if kind not in _HEALTHY])
        return f"{cards + checks} decisions ({cards} cards, {checks} spot checks), problems seen: {reached}"


def figures(shared: Path, *, seed: int, chats: int) -> Iterator[tuple[str, str]]:
    script, title = shared / "signal" / "day.py", f"A day of {chats:,} chats with seed {seed}"
    if not script.exists():
        yield title, "not measured"
        return
    with installation("", preset="support") as rig, rig.serving():
        day, admin = _Day(rig, script, seed, chats), Admin(rig)
        for limit, currency in _LIMITS:
            admin.allow_small_refunds(limit, currency)
        day.play(0, chats)
        yield f"{title}, with the limits typed in", day.outcome()
    loops = [kind for kind in day.by_kind if kind not in _HEALTHY and "refund" not in kind]
    yield f"{title}: healthy handoffs with a warning", _share(day.warned["some"], day.warned["total"])
    yield f"{title}: healthy chats that were held", day.share("with_card", list(_HEALTHY))
    yield f"{title}: loops that were caught", day.share("caught", loops)

    with installation("", preset="support") as rig, rig.serving():
        day, admin, accepted = _Day(rig, script, seed, chats), Admin(rig), 0
        for look in range(_LOOKS):
            day.play(chats * look // _LOOKS, chats * (look + 1) // _LOOKS)
            accepted += admin.accept_suggestions()
        yield f"{title}, with only suggested rules ({accepted} accepted)", day.outcome()


def _share(some: int, total: int) -> str:
    return f"{some:,} of {total:,} ({some / total:.1%})"
