"""Searching many short stretches of many planes for transitions, in few calls of the kernels."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.analysis import bisection
from rfr_sweep.analysis.axes import Axis
from rfr_sweep.analysis.bisection import Brackets, Lines, States
from rfr_sweep.analysis.origin import Origin
from rfr_sweep.variables import Floats

T = TypeVar("T")

_SECONDS_PER_CALL = 1e-3  # what a call costs beside its points
_MOST_PARTS = 32
_NEAREST_TO_ZERO = 1e-9  # of a stretch's upper end. At 0 itself the optimum can be another.


class Probe(NamedTuple):
    """A stretch along x (0) or y (1). Places are pairs of shares of the page."""

    along: int
    centre: Floats
    reach: float
    least: float  # the smallest jump to find


class Hit(NamedTuple):
    along: int
    place: Floats
    below: States
    above: States
    is_jump: bool


Search = Generator[Probe, list[Hit], T]  # asks for one probe after another, and concludes


@dataclass(frozen=True)
class Prober:
    origin: Origin
    axes: tuple[Axis, Axis]
    others: Mapping[str, NDArray[Any]]  # the inputs beside x and y, with a value for each search

    def run(self, searches: Sequence[Search[T]]) -> list[T]:
        """Advance all the searches side by side, and return what each concludes."""
        results: dict[int, T] = {}
        answers: dict[int, Any] = dict.fromkeys(range(len(searches)))
        while answers:
            asked: tuple[dict[int, Probe], ...] = ({}, {})
            for number, hits in answers.items():
                try:
                    probe = searches[number].send(hits)
                    asked[probe.along][number] = probe
                except StopIteration as stop:
                    results[number] = stop.value
            answers = self._answer(0, asked[0]) | self._answer(1, asked[1])
        return [results[number] for number in range(len(searches))]

    def _answer(self, along: int, probes: dict[int, Probe]) -> dict[int, list[Hit]]:
        if not probes:
            return {}
        numbers, axis, across = list(probes), self.axes[along], self.axes[1 - along]
        _, centres, reach, least = map(np.array, zip(*probes.values(), strict=True))
        others = {name: values[numbers] for name, values in self.others.items()}
        others[across.name] = across.at_share(centres[:, 1 - along])
        lines, line = Lines(axis.name, others, self.origin), np.arange(len(probes))
        low, high = axis.at_share(centres[:, along] + [-reach, reach])
        low = np.where(low == 0, _NEAREST_TO_ZERO * high, low)
        below, above = np.split(lines.at(np.tile(line, 2), np.r_[low, high]), 2, axis=1)
        parts = int(np.clip(_SECONDS_PER_CALL / self.origin.seconds / line.size, 2, _MOST_PARTS))
        found = bisection.narrowed(
            lines, Brackets(line, line, low, high, below, above), least, parts
        )
        jumps = bisection.are_jumps(lines, found)
        places = centres[found.line]
        places[:, along] = axis.share(found.low + (found.high - found.low) / 2)
        hits: dict[int, list[Hit]] = {number: [] for number in numbers}
        for at in np.flatnonzero(jumps | (found.below[0] != found.above[0])):
            hit = Hit(along, places[at], found.below[:, at], found.above[:, at], jumps[at])
            hits[numbers[found.line[at]]].append(hit)
        return hits
