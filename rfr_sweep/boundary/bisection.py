"""Finding where the optimum changes along one input, on many sections at once.

A section is a straight path on which only that input varies. A bracket is an interval of a section.
It is split while its ends differ in regime, or the optimum moves far between them. Several parts
may qualify, so all the transitions between two cells are found. A steep but continuous change drops
out as its brackets narrow, and a jump never does.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.results.axes import Axis
from rfr_sweep.results.result import Result
from rfr_sweep.variables import INPUTS, Floats, Phase

Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
States = NDArray[np.float64]  # along the first axis: the regime, then the task's order parameters

# Moves of the optimum, in order parameters, which run from 0 to about 1.
LARGE_JUMP = 0.02  # inside a regime, a jump of this size is always found
SMALLEST_JUMP = 1e-5  # and none below this is sought
_NOISE = 1e-13
_STRIKING = 8  # a jump shows beside a smooth move of up to so many times its size

# Relative distances along a section.
_FINEST = 1e-11
FLICKER = 1e-9  # within this of a boundary, rounding may pick the regime
_NUDGE = 1e-13  # the step off the interpolation threshold, far inside any bracket

# How much longer than a bracket the way is that it is held against.
_BESIDE, _CLOSE_BESIDE = 1e3, 16
# A smooth change forks a bracket into a hundred at most. Rounding noise could go on for ever.
_MOST_FORKS, _MOST_IN_A_STEP = 256, 16
# A call of the kernels costs this beside its points, so a few brackets are cut into many parts.
_SECONDS_PER_CALL, _MOST_PARTS = 1e-4, 32

# A coarse axis is scanned more finely, so that a thin phase between two like cells is not missed.
FEWEST_STEPS = 64
_LARGEST_RATIO = 1.5
_TAIL = 4.0 ** np.arange(1, 27)  # towards 0 and ∞. A transition beyond it is put at the limit.
_FARTHEST = 1e300  # that a tail goes, or its inverse


def is_signed(name: str) -> bool:
    return name in INPUTS and INPUTS[name].domain.low < 0


def magnitude(name: str, values: Floats) -> Floats:
    """What a distance at these values of an input is relative to. A signed input can pass 0."""
    return np.abs(values) + 1 if is_signed(name) else values


@dataclass(frozen=True)
class Accuracy:
    """How closely a search looks."""

    bracket: float  # the relative width of a finished bracket
    spacing: float  # the side of the largest square that may hold a line, as a share of the page
    finds_points: bool  # whether the ends of lines are pinned down, and confirmed
    probes: tuple[float, ...]  # the relative distances from a singular width at which to search

    def tolerance(self, axis: Axis) -> float:
        """The relative width of a finished bracket, which is less in a narrow window."""
        ends = axis.inner[[0, -1]] if axis.inner.any() else np.arange(2.0)
        window = np.ptp(ends) / magnitude(axis.name, ends).max()
        return min(self.bracket, max(self.bracket * window, _FINEST))


TABLES = Accuracy(_FINEST, 1 / 64, finds_points=True, probes=(1e-3, 6e-3, 3e-2))
PICTURE = Accuracy(1e-7, 1, finds_points=False, probes=(3e-2,))


def scan_points(axis: Axis) -> Floats:
    """The axis's values, with more between them where they are far apart."""
    inner = axis.inner
    ends = axis.scaled(inner)
    widths = np.diff(ends)
    by_ratio = widths / np.log10(_LARGEST_RATIO) if axis.log else 0
    shares = np.divide(widths, widths.sum(), out=np.zeros_like(widths), where=widths > 0)
    steps = np.ceil(np.maximum(FEWEST_STEPS * shares, by_ratio) - 1e-6).astype(int)
    points = [axis.values]
    for at in np.flatnonzero(steps > 1):
        between = axis.unscaled(np.linspace(ends[at], ends[at + 1], steps[at] + 1)[1:-1])
        points.append(np.clip(between, inner[at], inner[at + 1]))
    scan = np.unique(np.concatenate(points))
    finite = scan[(scan > 0) & (scan < np.inf)]
    if finite.size and scan[0] == 0:
        scan = np.union1d(scan, finite[0] / _TAIL[finite[0] > _TAIL / _FARTHEST])
    if finite.size and scan[-1] == np.inf:
        scan = np.union1d(scan, finite[-1] * _TAIL[1 / finite[-1] > _TAIL / _FARTHEST])
    return scan


@dataclass(frozen=True)
class Sections:
    """Numbered sections along one input. Each of the `others` is a number, or has one a section."""

    along: str
    others: Mapping[str, NDArray[Any]]
    result: Result
    tolerance: float  # the relative width of a finished bracket

    def inputs(self, section: Indices, values: Floats) -> dict[str, NDArray[Any]]:
        others = {name: v[section] if v.ndim else v for name, v in self.others.items()}
        return others | {self.along: values}

    def are_open_ended(self, brackets: "Brackets") -> Mask:
        """Whether they reach 0 or ∞, where no relative distance is left to narrow."""
        return (magnitude(self.along, brackets.low) == 0) | (brackets.high == np.inf)

    def at(self, section: Indices, values: Floats) -> States:
        """The states at scattered points. The threshold ψ₁ = ψ₂ takes that of its neighbour."""
        found = self.result.states_at(self.inputs(section, values))
        if (undefined := found[0] == Phase.UNDEFINED).any():
            beside = self.inputs(section[undefined], values[undefined] * (1 - _NUDGE))
            found[:, undefined] = self.result.states_at(beside)
        return found


@dataclass(frozen=True)
class Brackets:
    """Intervals on Sections, with the states at their ends. The last axis counts the intervals."""

    section: Indices
    step: Indices  # between which two nodes of the first scan it lies
    least: Floats  # the smallest move that keeps a part of it in the search
    low: Floats
    high: Floats
    below: States
    above: States

    def __getitem__(self, which: NDArray[Any]) -> "Brackets":
        return Brackets(*(getattr(self, field.name)[..., which] for field in fields(self)))

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts], -1) for f in fields(cls)))

    @property
    def regimes(self) -> Indices:
        """A row for each, with the regimes below and above."""
        return np.column_stack([self.below[0], self.above[0]]).astype(np.intp)

    @property
    def changes_regime(self) -> Mask:
        return self.below[0] != self.above[0]

    @property
    def size(self) -> Floats:
        """How far the optimum moves across each. Unlike `distance`, it is smooth along a line."""
        return np.sqrt(np.nansum((self.below[1:] - self.above[1:]) ** 2, axis=0))


def distance(one: States, other: States) -> Floats:
    """The largest difference between their order parameters."""
    return np.fmax.reduce(np.abs(one[1:] - other[1:]))


def first_brackets(nodes: Floats, states: States, least: Floats | float = LARGE_JUMP) -> Brackets:
    """The steps of a scan that may hold a transition. `states` is by section and node.

    A step that moves the optimum by over `least` may, and so may one whose move is unlike those
    beside it: that is how a small jump shows.
    """
    below, above = states[..., :-1], states[..., 1:]
    moves, surprises = distance(below, above), _surprises(states)
    stands_out = surprises > np.maximum(moves / _STRIKING, SMALLEST_JUMP)
    at = section, step = np.nonzero((below[0] != above[0]) | (moves > least) | stands_out)
    least = np.broadcast_to(least, moves.shape)[at]
    least = np.where(stands_out[at], np.minimum(surprises[at] / 2, least), least)
    nodes = np.broadcast_to(nodes, states.shape[1:])
    ends = nodes[at], nodes[section, step + 1], below[:, section, step], above[:, section, step]
    found = Brackets(section, step, least, *ends)
    return found[(found.below[0] != Phase.UNDEFINED) & (found.above[0] != Phase.UNDEFINED)]


def _surprises(states: States) -> Floats:
    """How far the move of each step lies outside those of the two steps beside it."""
    moves = np.diff(states[1:])
    beside = np.pad(moves, [(0, 0), (0, 0), (1, 1)], "reflect")
    before, after = beside[..., :-2], beside[..., 2:]
    outside = np.maximum(moves - np.maximum(before, after), np.minimum(before, after) - moves)
    return np.fmax.reduce(outside)


def bisected(sections: Sections, wide: Brackets, is_cut: bool = False) -> tuple[Brackets, Mask]:
    """The transitions in the brackets, in order along each section, and which of them are jumps.

    The search `is_cut` if it only adds detail to the lattice's. It then takes more points to need
    fewer calls, and leaves noise out.
    """
    spare = _SECONDS_PER_CALL / sections.result.seconds_per_state / max(wide.step.size, 1)
    parts = min(2 + int(spare**0.8), _MOST_PARTS) if is_cut else 2
    narrow = _narrowed(sections, wide, parts)
    narrow = _without_flicker(sections, narrow, _MOST_IN_A_STEP if is_cut else np.inf)
    jumps = _are_jumps(sections, narrow)
    real = jumps | narrow.changes_regime
    return narrow[real], jumps[real]


def _narrowed(sections: Sections, brackets: Brackets, parts: int) -> Brackets:
    finished, most = list[Brackets](), _MOST_FORKS * brackets.step.size
    while True:
        allowed = sections.tolerance * magnitude(sections.along, brackets.low)
        done = sections.are_open_ended(brackets) | (brackets.high - brackets.low <= allowed)
        if done.all():
            found = Brackets.joined([*finished, brackets])
            return found[np.lexsort((found.low, found.section))]
        if done.any():
            finished.append(brackets[done])
            brackets = brackets[~done]
        brackets = _split(sections, brackets, parts, may_fork=done.size < most)


def _split(sections: Sections, wide: Brackets, parts: int, may_fork: bool) -> Brackets:
    inner = wide.low + (wide.high - wide.low) * (np.arange(1, parts) / parts)[:, None]
    solved = sections.at(np.tile(wide.section, parts - 1), inner.ravel()).reshape(-1, *inner.shape)
    nodes = np.concatenate([wide.low[None], inner, wide.high[None]])
    found = np.concatenate([wide.below[:, None], solved, wide.above[:, None]], axis=1)
    below, above = found[:, :-1], found[:, 1:]
    holds = (below[0] != above[0]) | (distance(below, above) > wide.least)
    part, which = np.nonzero(holds if may_fork else holds & (holds.cumsum(axis=0) == 1))
    ends = nodes[part, which], nodes[part + 1, which], below[:, part, which], above[:, part, which]
    return Brackets(wide.section[which], wide.step[which], wide.least[which], *ends)


def _without_flicker(sections: Sections, narrow: Brackets, most: float) -> Brackets:
    """One bracket for each run of them that lie too close together, or over `most` in a step."""
    is_first = (np.diff(narrow.section, prepend=-1) != 0) | (np.diff(narrow.step, prepend=-1) != 0)
    step = is_first.cumsum()
    are_few = np.bincount(step)[step] <= most
    reach = narrow.high + FLICKER * magnitude(sections.along, narrow.high)
    is_first[1:] |= are_few[1:] & (narrow.low[1:] > reach[:-1])
    last = narrow[np.roll(is_first, -1)]
    return replace(narrow[is_first], high=last.high, above=last.above)


def _are_jumps(sections: Sections, narrow: Brackets) -> Mask:
    """Whether the optimum moves more across each bracket than over a far longer way beside it.

    No threshold on the move itself would do: a jump shrinks to nothing at a critical point.
    """
    if narrow.step.size == 0:
        return np.zeros(0, bool)
    moves = distance(narrow.below, narrow.above)
    jumps = moves > _move_beside(sections, narrow, _BESIDE) + _NOISE
    # Near a critical point the optimum also moves steeply beside a jump, so look more closely.
    if (steep := ~jumps & (moves > SMALLEST_JUMP) & ~sections.are_open_ended(narrow)).any():
        jumps[steep] = moves[steep] > _move_beside(sections, narrow[steep], _CLOSE_BESIDE)
    if sections.along == "lam" and (at_zero := narrow.low == 0).any():
        jumps[at_zero] |= _objective_jumps(sections, narrow[at_zero])
    return jumps


def _move_beside(sections: Sections, narrow: Brackets, factor: float) -> Floats:
    """How far the optimum moves on the two sides of each bracket, over `factor` times its width."""
    ends, domain = np.array([narrow.low, narrow.high]), INPUTS[sections.along].domain
    ways = factor * sections.tolerance * magnitude(sections.along, ends) * [[-1], [1]]
    far = np.where(sections.are_open_ended(narrow), ends * [[1 / factor], [factor]], ends + ways)
    outer = sections.at(np.tile(narrow.section, 2), far.clip(domain.low, domain.high).ravel())
    before, after = np.split(outer, 2, axis=1)
    return distance(before, narrow.below) + distance(narrow.above, after)


def _objective_jumps(sections: Sections, narrow: Brackets) -> Mask:
    """From λ = 0 to λ > 0 the objective can jump, though the order parameters stay as they are."""
    below, above, beyond = (
        sections.result.objective_at(sections.inputs(narrow.section, lam))
        for lam in (narrow.low, narrow.high, narrow.high * _BESIDE)
    )
    return np.abs(above - below) > np.abs(beyond - above) + _NOISE * above
