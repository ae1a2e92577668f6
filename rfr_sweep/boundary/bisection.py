"""Finding where the optimum changes along one input, on many lines of a lattice at once.

A bracket is halved while its ends differ in phase or lie far apart on the curve of candidates. Both
halves may qualify, so several transitions between two cells are all found. A steep but continuous
change drops out as its brackets narrow, and a jump never does.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.results.axes import Axis
from rfr_sweep.results.result import Result
from rfr_sweep.variables import INPUTS, Floats, Phase

Indices = NDArray[np.intp]
States = NDArray[np.float64]  # along the first axis: the phase, then the task's order parameters

LARGE_JUMP = 0.02  # the least that is reported inside a phase, in the units of States
_TOLERANCE = 1e-11  # relative width of a finished bracket
_PROBE = 1e3  # how much longer than a bracket the way beside it is, in `are_jumps`
_NOISE = 1e-13
# A smooth change forks a bracket into a hundred at most. Rounding noise could go on for ever.
_MOST_FORKS = 256
_NUDGE = 1e-13  # relative step off the interpolation threshold, far inside any bracket

# A coarse axis is scanned more finely, so that a thin phase between two like cells is not missed.
_FEWEST_STEPS = 64
_LARGEST_RATIO = 1.5
_TAIL = 4.0 ** np.arange(1, 27)  # towards 0 and ∞. A transition beyond it is put at the limit.
_FARTHEST = 1e300  # that a tail goes, or its inverse


def scan_points(axis: Axis) -> Floats:
    """The axis's values, with more between them where they are far apart."""
    inner = axis.inner
    ends = axis.scaled(inner)
    widths = np.diff(ends)
    by_ratio = widths / np.log10(_LARGEST_RATIO) if axis.log else 0
    shares = np.divide(widths, widths.sum(), out=np.zeros_like(widths), where=widths > 0)
    steps = np.ceil(np.maximum(_FEWEST_STEPS * shares, by_ratio) - 1e-6).astype(int)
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
class Lines:
    """Lines along the input `along`. Each other input is a number, or an array with one a line."""

    along: str
    others: Mapping[str, NDArray[Any]]
    result: Result

    def inputs(self, line: Indices, values: Floats) -> dict[str, NDArray[Any]]:
        others = {name: v[line] if v.ndim else v for name, v in self.others.items()}
        return others | {self.along: values}

    def at(self, line: Indices, values: Floats) -> States:
        """The states at scattered points. The threshold ψ₁ = ψ₂ takes that of its neighbour."""
        found = self._solve(line, values)
        if (undefined := found[0] == Phase.UNDEFINED).any():
            found[:, undefined] = self._solve(line[undefined], values[undefined] * (1 - _NUDGE))
        return found

    def _solve(self, line: Indices, values: Floats) -> States:
        return self.result.states_at(self.inputs(line, values))


@dataclass(frozen=True)
class Brackets:
    """Intervals on Lines, with the states at their ends. The last axis counts the intervals."""

    line: Indices
    step: Indices  # the index of the lattice's cell below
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
    def open_ended(self) -> NDArray[np.bool_]:
        return (self.low == 0) | (self.high == np.inf)


def distance(one: States, other: States) -> Floats:
    """The largest difference between their order parameters."""
    return np.fmax.reduce(np.abs(one[1:] - other[1:]))


def may_hold_transition(
    below: States, above: States, least: Floats | float = LARGE_JUMP
) -> NDArray[np.bool_]:
    return (below[0] != above[0]) | (distance(below, above) > least)


def narrowed(
    lines: Lines, brackets: Brackets, least: Floats | None = None, parts: int = 2
) -> Brackets:
    """The finished brackets, in order along each line.

    `least` is the smallest jump to keep on each line. More `parts` take more points in fewer calls.
    """
    finished = []
    most = _MOST_FORKS * brackets.line.size
    while True:
        done = brackets.open_ended | (brackets.high - brackets.low <= _TOLERANCE * brackets.low)
        finished.append(brackets[done])
        if done.all():
            found = Brackets.joined(finished)
            return found[np.lexsort((found.low, found.line))]
        wide = brackets[~done]
        smallest = LARGE_JUMP if least is None else least[wide.line]
        brackets = _split(lines, wide, smallest, parts, may_fork=done.size < most)


def _split(
    lines: Lines, wide: Brackets, least: Floats | float, parts: int, may_fork: bool
) -> Brackets:
    inner = wide.low + (wide.high - wide.low) * (np.arange(1, parts) / parts)[:, None]
    solved = lines.at(np.tile(wide.line, parts - 1), inner.ravel()).reshape(-1, *inner.shape)
    nodes = np.vstack([wide.low, inner, wide.high])
    found = np.concatenate([wide.below[:, None], solved, wide.above[:, None]], axis=1)
    holds = may_hold_transition(found[:, :-1], found[:, 1:], least)
    part, which = np.nonzero(holds if may_fork else holds & (holds.cumsum(axis=0) == 1))
    ends = nodes[part, which], nodes[part + 1, which]
    sides = found[:, part, which], found[:, part + 1, which]
    return Brackets(wide.line[which], wide.step[which], *ends, *sides)


def are_jumps(lines: Lines, narrow: Brackets) -> NDArray[np.bool_]:
    """Whether the optimum moves more across each bracket than over a far longer way beside it.

    No threshold on the move itself would do: a jump shrinks to nothing at a critical point.
    """
    if narrow.line.size == 0:
        return np.zeros(0, bool)
    factor = np.where(narrow.open_ended, _PROBE, 1 + _PROBE * _TOLERANCE)
    high = np.minimum(narrow.high * factor, INPUTS[lines.along].domain.high)
    outer = lines.at(np.tile(narrow.line, 2), np.r_[narrow.low / factor, high])
    before, after = np.split(outer, 2, axis=1)
    beside = distance(before, narrow.below) + distance(narrow.above, after)
    jumps = distance(narrow.below, narrow.above) > beside + _NOISE
    if lines.along == "lam" and (at_zero := narrow.low == 0).any():
        jumps[at_zero] |= _objective_jumps(lines, narrow[at_zero])
    return jumps


def _objective_jumps(lines: Lines, narrow: Brackets) -> NDArray[np.bool_]:
    """From λ = 0 to λ > 0 the objective can jump, though the order parameters stay as they are."""
    below, above, beyond = (
        lines.result.objective_at(lines.inputs(narrow.line, lam))
        for lam in (narrow.low, narrow.high, narrow.high * _PROBE)
    )
    return np.abs(above - below) > np.abs(beyond - above) + _NOISE * above
