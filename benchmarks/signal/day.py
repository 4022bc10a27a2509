"""A seeded day of support chats against a real server. The shared folder has the script that plays it."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import yaml

from benchmarks.rig import installation

_HEALTHY = ("one_hop", "small_refund", "hub_and_spoke", "multi_turn", "writer_critic", "long_hub", "yen_refund")


def figures(shared: Path, *, seed: int, chats: int) -> Iterator[tuple[str, str]]:
    folder, day = shared / "signal", f"A day of {chats:,} chats with seed {seed}"
    if not (folder / "day.py").exists():
        yield day, "not measured"
        return
    with installation("") as rig, rig.serving():
        rig.person().call("PUT", "/policy", yaml.safe_load((folder / "policy.yaml").read_text()))
        options = ["--reviewer-key", rig.personal_key, "--seed", str(seed), "--chats", str(chats)]
        command = [sys.executable, str(folder / "day.py"), rig.server.url, rig.agent_key, *options]
        report = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    heading, *lines = (line.split() for line in report.partition("\nhandoffs:")[0].splitlines())
    rows = {name: dict(zip(heading, map(int, counts), strict=True)) for name, *counts in lines}
    healthy = [row for name, row in rows.items() if name in _HEALTHY]
    loops = [row for name, row in rows.items() if name not in _HEALTHY and "refund" not in name]
    [counts] = re.findall(r"healthy handoffs with a flag: (\d+) of (\d+)", report)
    yield f"{day}: healthy handoffs with a warning", _share(*map(int, counts))
    yield f"{day}: healthy chats that were held", _share(*_sums(healthy, "with_card"))
    yield f"{day}: loops that were caught", _share(*_sums(loops, "caught"))


def _sums(rows: list[dict[str, int]], column: str) -> tuple[int, int]:
    return sum(row[column] for row in rows), sum(row["chats"] for row in rows)


def _share(some: int, total: int) -> str:
    return f"{some:,} of {total:,} ({some / total:.1%})"
