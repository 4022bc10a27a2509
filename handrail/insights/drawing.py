"""Lays out the route map: agents in a column, with routes going down on its right and up on its left.

Unlike a ring, a column keeps every name horizontal and full size on a phone, however many agents there are.
"""

import math
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field

from handoffs.text import HIDDEN
from handrail.insights.routes import Route

MOST_AGENTS, MOST_ROUTES, MOST_LANES = 12, 30, 11
WIDTH, BOX_WIDTH = 328, 116
_MIDDLE, _STUB, _PORT, _MARK = WIDTH // 2, 18, 11, 17
_ROOM = _MIDDLE - BOX_WIDTH // 2 - _STUB - 9  # the width available for one side's lanes
_WORD_END = re.compile(r"[-_ ./]|[a-z](?=[A-Z])")
_UP, _DOWN = -1, 1  # these also give the side: left and right


@dataclass
class Box:
    name: str
    lines: list[tuple[str, float]]  # each line of the name, with its vertical centre
    y: float
    height: float
    x: int = _MIDDLE - BOX_WIDTH // 2


@dataclass
class Line:
    route: Route
    top: int  # `top` and `bottom` are its agents' positions in the column
    bottom: int
    side: int
    lane: int = 0
    ports: dict[bool, float] = field(default_factory=dict)  # the y of its start (True) and its end (False)
    path: str = ""
    head: str = ""
    weight: str = ""
    marks: list[tuple[str, str]] = field(default_factory=list)  # what to draw, and its transform


@dataclass
class Drawing:
    boxes: list[Box]
    lines: list[Line]
    height: int
    agents_left_out: int
    left_out: list[Route]

    @property
    def troubled_left_out(self) -> int:
        return sum(1 for route in self.left_out if route.trouble)


def draw(routes: list[Route]) -> Drawing:
    names = {end: name for r in routes for end, name in zip(r.ends, (r.sender, r.receiver), strict=True)}
    chosen = _choose(routes)
    column = _in_order(chosen)
    lines = _in_lanes(chosen, column)
    boxes = _stack([names[agent] for agent in column], lines, column)
    _trace(lines)
    drawn = {line.route.ends for line in lines}
    return Drawing(
        boxes,
        sorted(lines, key=lambda line: bool(line.route.trouble)),
        math.ceil(boxes[-1].y + boxes[-1].height + 4) if boxes else 0,
        len(names) - len(column),
        [route for route in routes if route.ends not in drawn],
    )


def _choose(routes: list[Route]) -> list[Route]:
    """Choose as many routes as fit, preferring those with the most loops and failures, and then the busiest."""
    chosen: list[Route] = []
    agents: set[str] = set()
    for route in sorted(routes, key=lambda route: -route.trouble):
        if len(chosen) < MOST_ROUTES and len(agents | set(route.ends)) <= MOST_AGENTS:
            chosen.append(route)
            agents |= set(route.ends)
    return chosen


def _in_order(routes: list[Route]) -> list[str]:
    """Order the agents by when work first reached them, so that most routes point down."""
    first = sorted(routes, key=lambda route: min(route.handoffs.seqs))
    return list(dict.fromkeys(end for route in first for end in route.ends))


def _in_lanes(routes: list[Route], column: list[str]) -> list[Line]:
    lines: list[Line] = []
    for route in routes:
        start, end = (column.index(agent) for agent in route.ends)
        line = Line(route, min(start, end), max(start, end), _DOWN if end >= start else _UP)
        if _assign_lanes([*lines, line]) <= MOST_LANES:
            lines.append(line)
    _assign_lanes(lines)
    return lines


def _assign_lanes(lines: list[Line]) -> int:
    """Give each line a lane, with short routes innermost so that few cross.

    Return the lane count of the fuller side.
    """
    placed: list[Line] = []
    for line in sorted(lines, key=lambda line: (line.bottom - line.top, line.top)):
        beside = (other for other in placed if other.side == line.side)
        taken = {other.lane for other in beside if other.top < line.bottom and line.top < other.bottom}
        line.lane = next(lane for lane in range(len(lines)) if lane not in taken)
        placed.append(line)
    return max((line.lane + 1 for line in lines), default=0)


def _stack(names: list[str], lines: list[Line], column: list[str]) -> list[Box]:
    """Stack the agents' boxes, each tall enough to give every route that touches it a separate connection point."""
    boxes, y = [], 4.0
    for place, name in enumerate(names):
        touching = [
            (line, leaves)
            for line in lines
            for leaves, agent in zip((True, False), line.route.ends, strict=True)
            if agent == column[place]
        ]
        height = max(38, _PORT * max(Counter(line.side for line, _ in touching).values(), default=0) + 10)
        for side in (_UP, _DOWN):
            ports = sorted((_port_order(line, place, leaves), n) for n, (line, leaves) in enumerate(touching))
            own = [touching[n] for _, n in ports if touching[n][0].side == side]
            for n, (line, leaves) in enumerate(own):
                line.ports[leaves] = y + height / 2 + (n - (len(own) - 1) / 2) * _PORT
        text = _wrap_name(name)
        middles = (y + height / 2 + (n - (len(text) - 1) / 2) * 14 for n in range(len(text)))
        boxes.append(Box(name, list(zip(text, middles, strict=True)), y, height))
        y += height + (44 if len(names) <= 4 else 16)
    return boxes


def _port_order(line: Line, place: int, leaves: bool) -> tuple[int, int]:
    if line.top == line.bottom:
        return 1, int(not leaves)
    return (0, line.lane) if line.bottom == place else (2, -line.lane)


def _trace(lines: list[Line]) -> None:
    most = max((line.route.handoffs.count for line in lines), default=1)
    step = min(26, _ROOM / max(1, max((line.lane for line in lines), default=0)))
    marked: list[tuple[float, float]] = []
    for line in lines:
        side, start, end = line.side, line.ports[True], line.ports[False]
        edge = _MIDDLE + side * BOX_WIDTH / 2
        x = edge + side * (_STUB + line.lane * step)
        bend = min(8, abs(end - start) / 2)
        inner, turn = x - side * bend, math.copysign(bend, end - start)
        line.path = (
            f"M{edge:g} {start:g}H{inner:.1f}Q{x:.1f} {start:g} {x:.1f} {start + turn:g}"
            f"V{end - turn:g}Q{x:.1f} {end:g} {inner:.1f} {end:g}H{edge + side * 7:g}"
        )
        line.head = f"M{edge + side:g} {end:g}l{side * 8} -4.5v9z"
        line.weight = f"{1.25 + 2.25 * line.route.handoffs.count / most:.2f}"
        crossings = [
            y for other in lines if other.side == side and other.lane > line.lane for y in other.ports.values()
        ]
        for mark in (name for name in ("looped", "failed") if getattr(line.route, name).count):
            y = _clear_spot(x, start, end, marked, crossings)
            marked.append((x, y))
            line.marks.append((mark, f"translate({x:.1f} {y:g})"))


def _clear_spot(x: float, start: float, end: float, marked: list[tuple[float, float]], crossings: list[float]) -> float:
    """Return the y for a mark: as near the line's middle as other marks allow, and away from lines that cross it."""
    middle, reach = (start + end) / 2, int(abs(end - start) / 2) + _MARK
    spots = (middle + way * away for away in range(0, reach, 3) for way in (1, -1))
    free = [y for y in spots if all(math.dist((x, y), other) >= _MARK for other in marked)] or [middle]
    on_line = (y for y in free if min(start, end) <= y <= max(start, end))
    return next((y for y in on_line if all(abs(y - other) >= _PORT for other in crossings)), free[0])


def _wrap_name(name: str) -> list[str]:
    """Wrap a name onto one or two lines. A longer name loses its middle, since names often differ only at the end."""
    name = HIDDEN.sub("\ufffd", name)
    first = _prefix_that_fits(name)
    if first == name:
        return [name]
    word_end = max((found.end() for found in _WORD_END.finditer(name[: len(first) + 1])), default=0)
    word_end = min(word_end, len(first))
    if word_end and _prefix_that_fits(name[word_end:]) == name[word_end:]:
        first = first[:word_end]
    rest = name[len(first) :]
    return [first, rest if _prefix_that_fits(rest) == rest else "…" + _prefix_that_fits(rest[::-1])[-2::-1]]


def _prefix_that_fits(text: str) -> str:
    """Return as much of the text as fits in a box, using a generous estimate of each letter's width."""
    used = 0.0
    for n, letter in enumerate(text):
        is_wide = unicodedata.east_asian_width(letter) in "WF" or letter in "mwMW@"
        used += 12 if is_wide else 8.6 if letter.isupper() else 4.5 if letter in "fijlrt .-" else 7.4
        if used > BOX_WIDTH - 8:
            return text[:n]
    return text
