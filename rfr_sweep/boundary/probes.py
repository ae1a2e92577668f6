"""Searching many short stretches of many planes for transitions, in few calls of the kernels."""

from collections.abc import Generator, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from rfr_sweep.boundary import bisection
from rfr_sweep.boundary.bisection import Brackets, Lines
from rfr_sweep.boundary.planes import Planes, Transition
from rfr_sweep.variables import Floats

T = TypeVar("T")

_SECONDS_PER_CALL = 5e-5  # what a call costs beside its points, on the scale of a task's estimate
_MOST_PARTS = 32
_SMALL_PART, _SMALLEST_JUMP = 1 / 8, 1e-4
_NEAREST_TO_ZERO = 1e-9  # of a stretch's upper end. At 0 itself the optimum can be another.


class Probe(NamedTuple):
    """A stretch along x (0) or y (1), in shares of the page."""

    along: int
    centre: Floats
    reach: float
    least: float  # the smallest jump to find; NaN for a small part of the move along the stretch


Search = Generator[Probe, list[Transition], T]  # asks for one probe after another, and concludes


def run_searches(planes: Planes, searches: Sequence[tuple[int, Search[T]]]) -> list[T]:
    """Advance the searches, each in its plane, side by side. Return what each concludes."""
    results: dict[int, T] = {}
    answers: dict[int, Any] = dict.fromkeys(range(len(searches)))
    while answers:
        asked = {}
        for number, transitions in answers.items():
            try:
                asked[number] = searches[number][0], searches[number][1].send(transitions)
            except StopIteration as stop:
                results[number] = stop.value
        answers = dict(zip(asked, probed(planes, list(asked.values())), strict=True))
    return [results[number] for number in range(len(searches))]


def probed(planes: Planes, probes: Sequence[tuple[int, Probe]]) -> list[list[Transition]]:
    """The transitions on each stretch, which comes with its plane."""
    transitions: list[list[Transition]] = [[] for _ in probes]
    for along in (0, 1):
        if numbers := [at for at, (_, probe) in enumerate(probes) if probe.along == along]:
            for line, found in _probed_along(planes, along, [probes[number] for number in numbers]):
                transitions[numbers[line]].append(found)
    return transitions


def _probed_along(
    planes: Planes, along: int, probes: list[tuple[int, Probe]]
) -> Iterator[tuple[int, Transition]]:
    axis, across = planes.axes[along], planes.axes[1 - along]
    _, centres, reach, least = map(np.array, zip(*(probe for _, probe in probes), strict=True))
    others = planes.inputs(np.array([plane for plane, _ in probes]))
    others[across.name] = across.at_share(centres[:, 1 - along])
    lines, line = Lines(axis.name, others, planes.result), np.arange(len(probes))
    low, high = axis.at_share(centres[:, along] + [-reach, reach])
    low = np.where(low == 0, _NEAREST_TO_ZERO * high, low)
    below, above = np.split(lines.at(np.tile(line, 2), np.r_[low, high]), 2, axis=1)
    relative = np.fmax(bisection.distance(below, above) * _SMALL_PART, _SMALLEST_JUMP)
    least = np.where(np.isnan(least), np.fmin(relative, bisection.LARGE_JUMP), least)
    parts = min(
        2 + int(_SECONDS_PER_CALL / planes.result.seconds_per_state / line.size), _MOST_PARTS
    )
    narrow = bisection.narrowed(lines, Brackets(line, line, low, high, below, above), least, parts)
    jumps = bisection.are_jumps(lines, narrow)
    places = centres[narrow.line]
    places[:, along] = axis.share(narrow.low + (narrow.high - narrow.low) / 2)
    for at in np.flatnonzero(jumps | (narrow.below[0] != narrow.above[0])):
        states = narrow.below[:, at], narrow.above[:, at]
        yield narrow.line[at], Transition(along, places[at], *states, bool(jumps[at]))
