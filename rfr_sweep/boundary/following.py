"""Following a line from its last crossing with the lattice to where it ends.

A step goes along the line's heading and searches across it. A step that finds no line of the same
sort is halved, so the steps close in on the end. If three lines leave that place, it is a triple
point. A jump that shrinks to nothing cannot be followed all the way, but its place is a smooth
function of its size, or of the size squared inside a phase. The critical point is its value at 0.
"""

from dataclasses import dataclass, field
from itertools import pairwise
from math import dist

import numpy as np

from rfr_sweep.boundary.bisection import LARGE_JUMP, States
from rfr_sweep.boundary.planes import Planes, Transition
from rfr_sweep.boundary.probes import Probe, Search
from rfr_sweep.variables import Floats

TRIPLE, CRITICAL = "triple", "critical"
ACCURACY = 1e-6  # relative, of a special point

# As shares of the page.
_FIRST_STEP, _FIRST_REACH = 1e-6, 1e3  # the heading is not known yet, so the search is wide
_NEAR = 1e-6  # to the frame, or to a critical point
_RING = 1e-5  # half the side of the square on which the lines of a triple point are counted

_REACH = 2  # of the search across, in steps
_GROWTH = (0.5, 1, 2)  # of the step, by the successes since a failure: first it bisects
_APPROACH = 0.6  # the share of the way to a critical point that one step may take
_SHRINKAGE = 4  # the most by which a jump changes in one step
_DRIFT = 0.1  # the most by which the optimum on either side moves in one step
_DETOUR = 1.05  # the most, as a factor, by way of a place that a step has passed
_NODES, _DISTINCT = 4, 0.9  # of the extrapolating polynomial, and the most ratio of two nodes
_FLICKER = 1e-3  # between minima this near, rounding picks the winner, and so feigns more lines
_MOST_BRANCHES = 16  # any more are noise, as where the kernels overflow, and lead nowhere
_MOST_STEPS, _IDLE_STEPS, _IDLE_WAY = 400, 32, 1e-4


@dataclass(frozen=True)
class LooseEnd:
    """The last known place of a line, and the direction in which it goes on."""

    plane: int
    place: Floats
    heading: Floats
    sides: tuple[int, int]  # the phases on its left and its right
    is_jump: bool
    move: float


@dataclass
class Continuation:
    """How a line goes on from a LooseEnd: the transitions on it, and where it stops."""

    transitions: list[Transition] = field(default_factory=list)
    kind: str | None = None  # of the special point that it ends in
    point: Floats | None = None
    branches: list[LooseEnd] = field(default_factory=list)  # the lines that leave a triple point
    meets: int | None = None  # or which of the places ahead it runs into


@dataclass
class Follower:
    """Follows one line from its loose `end`. `search` asks for probes, and returns the `rest`."""

    planes: Planes
    end: LooseEnd
    ahead: Floats  # known places that could be of this line
    rest: Continuation = field(default_factory=Continuation)
    _sizes: list[float] = field(
        default_factory=list
    )  # of the jump at each step; squared inside a phase
    _optima: tuple[States, States] | None = None

    def search(self) -> Search[Continuation]:
        here, heading = self.end.place, self.end.heading
        step, successes = _FIRST_STEP, 0
        for _ in range(_MOST_STEPS):
            room = _room(here, heading)
            step = min(step, room)
            target = here + step * heading
            if room < _NEAR or not self.planes.is_computed(self.end.plane, target):
                return self.rest
            if (found := (yield from self._step(target, heading, step))) is None:
                if self._error(target, here) < ACCURACY / 100 and step < _RING / 100:
                    return (yield from self._stalled(here))
                step, successes = step / 2, 0
                continue
            if self._meets(here, found.place):
                return self.rest
            length = np.abs(found.place - here).max()
            here, heading = found.place, (found.place - here) / length
            step *= _GROWTH[min(successes, len(_GROWTH) - 1)]
            step, successes = min(step, self.planes.longest_step), successes + 1
            if len(self.rest.transitions) == 1:
                step, successes = self.planes.longest_step, 1
            if (left := self._way_left(length)) < _NEAR:
                return self._critical()
            if self._is_astray:
                return (yield from self._stalled(here))
            step = min(step, _APPROACH * left)
        return self.rest

    def _step(self, target: Floats, heading: Floats, step: float) -> Search[Transition | None]:
        forward = int(np.abs(heading).argmax())
        reach = step * (_REACH if self._optima else _FIRST_REACH)
        transitions = yield Probe(1 - forward, target, reach, self._least)
        for found in sorted(transitions, key=lambda found: dist(found.place, target)):
            optima = _left_and_right(found, heading)
            if found.is_jump == self.end.is_jump and self._continues(optima):
                self._optima = optima
                self._sizes.append(self._move ** (2 if optima[0][0] == optima[1][0] else 1))
                self.rest.transitions.append(found)
                return found
        return None

    @property
    def _move(self) -> float:
        return dist(self._optima[0][1:], self._optima[1][1:]) if self._optima else self.end.move

    @property
    def _least(self) -> float:
        return min(self._move / _SHRINKAGE, LARGE_JUMP) if self.end.is_jump else LARGE_JUMP

    def _continues(self, optima: tuple[States, States]) -> bool:
        if (optima[0][0], optima[1][0]) != self.end.sides:
            return False
        if not self._optima:
            return True
        ratio = dist(optima[0][1:], optima[1][1:]) / self._move if self.end.is_jump else 1
        drift = max(dist(*pair) for pair in zip(optima, self._optima, strict=True))
        return 1 / _SHRINKAGE < ratio < _SHRINKAGE and drift < _DRIFT

    @property
    def _is_astray(self) -> bool:
        """Whether more steps than a bisection takes have led nowhere, as they can in noise."""
        transitions = self.rest.transitions[-_IDLE_STEPS:]
        return (
            len(transitions) == _IDLE_STEPS
            and dist(transitions[0].place, transitions[-1].place) < _IDLE_WAY
        )

    def _meets(self, before: Floats, after: Floats) -> bool:
        distances = [np.hypot(*(self.ahead - place).T) for place in (before, after)]
        passed = distances[0] + distances[1] < _DETOUR * dist(before, after)
        if passed.any():
            self.rest.transitions.pop()
            self.rest.meets = int(np.where(passed, distances[0], np.inf).argmin())
        return bool(passed.any())

    def _way_left(self, last_step: float) -> float:
        """How far it is to where the jump vanishes, if it goes on shrinking as it did."""
        if not self.end.is_jump or len(self._sizes) < 2 or self._sizes[-1] >= self._sizes[-2]:
            return np.inf
        return last_step * self._sizes[-1] / (self._sizes[-2] - self._sizes[-1])

    def _stalled(self, here: Floats) -> Search[Continuation]:
        branches = []
        for outwards in np.vstack([np.eye(2), -np.eye(2)]):
            probe = Probe(int(outwards[0] != 0), here + _RING * outwards, _RING, self._least)
            for found in (yield probe):
                left, right = (int(state[0]) for state in _left_and_right(found, outwards))
                branches.append(
                    LooseEnd(
                        self.end.plane,
                        found.place,
                        outwards,
                        (left, right),
                        found.is_jump,
                        found.move,
                    )
                )
        if len(branches) > _MOST_BRANCHES:
            return self.rest
        if (
            sum(b.sides[0] != b.sides[1] or b.move > _FLICKER for b in branches) < 2
            or len(branches) < 3
        ):
            return self._critical() if self.end.is_jump else self.rest
        self.rest.kind, self.rest.point, self.rest.branches = TRIPLE, here, branches
        return self.rest

    def _critical(self) -> Continuation:
        """Far from the point the polynomial errs, and near it rounding does. Take the steadiest."""
        nodes = _falling(self._sizes)
        places = np.array([self.rest.transitions[at].place for at in nodes])
        sizes, least = np.array(self._sizes)[nodes], ACCURACY
        windows = [slice(at, at + _NODES) for at in range(sizes.size - _NODES + 1)]
        # Where one minimum is held by a bound, a jump inside a phase shrinks as one between two.
        for powers in (sizes, np.sqrt(sizes)):
            guesses = [_at_zero(powers[window], places[window]) for window in windows]
            for before, guess in pairwise(guesses):
                if (error := self._error(before, guess)) < least and np.all(abs(guess - 0.5) < 0.5):
                    least, self.rest.kind, self.rest.point = error, CRITICAL, guess
        return self.rest

    def _error(self, one: Floats, other: Floats) -> float:
        """The relative difference between two places."""
        values = [axis.at_share(at) for axis, *at in zip(self.planes.axes, one, other, strict=True)]
        return max(abs(a - b) / max(a, b) if a != b else 0 for a, b in values)


def _left_and_right(found: Transition, heading: Floats) -> tuple[States, States]:
    """The optimum on the left and on the right."""
    above_is_left = (found.along == 1) == (heading[1 - found.along] > 0)
    return (found.above, found.below) if above_is_left else (found.below, found.above)


def _room(place: Floats, heading: Floats) -> float:
    """How far the frame is."""
    return min(((h > 0) - p) / h for p, h in zip(place, heading, strict=True) if h)


def _falling(sizes: list[float]) -> list[int]:
    """The indices of the sizes since the jump last grew, less any too like the one before."""
    kept: list[int] = []
    for at, size in enumerate(sizes):
        if not kept or size > sizes[kept[-1]] / _DISTINCT:
            kept = [at]
        elif size < sizes[kept[-1]] * _DISTINCT:
            kept.append(at)
    return kept


def _at_zero(sizes: Floats, places: Floats) -> Floats:
    """Lagrange's polynomial through the places."""
    others = [np.delete(sizes, at) for at in range(sizes.size)]
    weights = [np.prod(rest / (rest - size)) for size, rest in zip(sizes, others, strict=True)]
    return places[-1] + weights @ (places - places[-1])
