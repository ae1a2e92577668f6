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
from rfr_sweep.boundary.planes import Hit, Planes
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
_DRIFT = 0.1  # the most by which the optimum on either hand moves in one step
_DETOUR = 1.05  # the most, as a factor, by a place that a step has passed
_NODES, _DISTINCT = 4, 0.9  # of the extrapolating polynomial, and the most ratio of two nodes
_FLICKER = 1e-3  # between minima this near, rounding picks the winner, and so feigns more lines
_MOST_BRANCHES = 16  # any more are noise, as where the kernels overflow, and lead nowhere
_MOST_STEPS, _IDLE_STEPS, _IDLE_WAY = 400, 32, 1e-4


@dataclass(frozen=True)
class End:
    """Where a known line goes on, to somewhere unknown."""

    plane: int
    place: Floats
    heading: Floats
    sides: tuple[int, int]  # the phases on its left and its right
    is_jump: bool
    move: float


@dataclass
class Trail:
    hits: list[Hit] = field(default_factory=list)
    kind: str | None = None  # of the special point that it ends in
    point: Floats | None = None
    branches: list[End] = field(default_factory=list)  # the lines that leave a triple point
    meets: int | None = None  # or which of the places ahead it runs into


@dataclass
class Walk:
    planes: Planes
    end: End
    ahead: Floats  # known places that could be of this line
    trail: Trail = field(default_factory=Trail)
    _sizes: list[float] = field(default_factory=list)  # of the jump at each hit, to the power
    _hands: tuple[States, States] | None = None

    def search(self) -> Search[Trail]:
        here, heading = self.end.place, self.end.heading
        step, successes = _FIRST_STEP, 0
        for _ in range(_MOST_STEPS):
            room = _room(here, heading)
            step = min(step, room)
            target = here + step * heading
            if room < _NEAR or not self.planes.is_computed(self.end.plane, target):
                return self.trail
            if (hit := (yield from self._step(target, heading, step))) is None:
                if self._error(target, here) < ACCURACY / 100 and step < _RING / 100:
                    return (yield from self._stalled(here))
                step, successes = step / 2, 0
                continue
            if self._meets(here, hit.place):
                return self.trail
            length = np.abs(hit.place - here).max()
            here, heading = hit.place, (hit.place - here) / length
            step *= _GROWTH[min(successes, len(_GROWTH) - 1)]
            step, successes = min(step, self.planes.longest_step), successes + 1
            if len(self.trail.hits) == 1:
                step, successes = self.planes.longest_step, 1
            if (left := self._way_left(length)) < _NEAR:
                return self._critical()
            if self._is_astray:
                return (yield from self._stalled(here))
            step = min(step, _APPROACH * left)
        return self.trail

    def _step(self, target: Floats, heading: Floats, step: float) -> Search[Hit | None]:
        forward = int(np.abs(heading).argmax())
        reach = step * (_REACH if self._hands else _FIRST_REACH)
        hits = yield Probe(1 - forward, target, reach, self._least)
        for hit in sorted(hits, key=lambda hit: dist(hit.place, target)):
            hands = _hands(hit, heading)
            if hit.is_jump == self.end.is_jump and self._continues(hands):
                self._hands = hands
                self._sizes.append(self._move ** (2 if hands[0][0] == hands[1][0] else 1))
                self.trail.hits.append(hit)
                return hit
        return None

    @property
    def _move(self) -> float:
        return dist(self._hands[0][1:], self._hands[1][1:]) if self._hands else self.end.move

    @property
    def _least(self) -> float:
        return min(self._move / _SHRINKAGE, LARGE_JUMP) if self.end.is_jump else LARGE_JUMP

    def _continues(self, hands: tuple[States, States]) -> bool:
        if (hands[0][0], hands[1][0]) != self.end.sides:
            return False
        if not self._hands:
            return True
        ratio = dist(hands[0][1:], hands[1][1:]) / self._move if self.end.is_jump else 1
        drift = max(dist(*pair) for pair in zip(hands, self._hands, strict=True))
        return 1 / _SHRINKAGE < ratio < _SHRINKAGE and drift < _DRIFT

    @property
    def _is_astray(self) -> bool:
        """Whether more steps than a bisection takes have led nowhere, as they can in noise."""
        hits = self.trail.hits[-_IDLE_STEPS:]
        return len(hits) == _IDLE_STEPS and dist(hits[0].place, hits[-1].place) < _IDLE_WAY

    def _meets(self, before: Floats, after: Floats) -> bool:
        distances = [np.hypot(*(self.ahead - place).T) for place in (before, after)]
        passed = distances[0] + distances[1] < _DETOUR * dist(before, after)
        if passed.any():
            self.trail.hits.pop()
            self.trail.meets = int(np.where(passed, distances[0], np.inf).argmin())
        return bool(passed.any())

    def _way_left(self, last_step: float) -> float:
        """To where the jump vanishes, if it goes on shrinking as it did."""
        if not self.end.is_jump or len(self._sizes) < 2 or self._sizes[-1] >= self._sizes[-2]:
            return np.inf
        return last_step * self._sizes[-1] / (self._sizes[-2] - self._sizes[-1])

    def _stalled(self, here: Floats) -> Search[Trail]:
        branches = []
        for outwards in np.vstack([np.eye(2), -np.eye(2)]):
            probe = Probe(int(outwards[0] != 0), here + _RING * outwards, _RING, self._least)
            for hit in (yield probe):
                left, right = (int(state[0]) for state in _hands(hit, outwards))
                branches.append(
                    End(self.end.plane, hit.place, outwards, (left, right), hit.is_jump, hit.move)
                )
        if len(branches) > _MOST_BRANCHES:
            return self.trail
        if (
            sum(b.sides[0] != b.sides[1] or b.move > _FLICKER for b in branches) < 2
            or len(branches) < 3
        ):
            return self._critical() if self.end.is_jump else self.trail
        self.trail.kind, self.trail.point, self.trail.branches = TRIPLE, here, branches
        return self.trail

    def _critical(self) -> Trail:
        """Far from the point the polynomial errs, and near it rounding does. Take the steadiest."""
        nodes = _falling(self._sizes)
        places = np.array([self.trail.hits[at].place for at in nodes])
        sizes, least = np.array(self._sizes)[nodes], ACCURACY
        windows = [slice(at, at + _NODES) for at in range(sizes.size - _NODES + 1)]
        # Where one minimum is held by a bound, a jump inside a phase shrinks as one between two.
        for powers in (sizes, np.sqrt(sizes)):
            guesses = [_at_zero(powers[window], places[window]) for window in windows]
            for before, guess in pairwise(guesses):
                if (error := self._error(before, guess)) < least and np.all(abs(guess - 0.5) < 0.5):
                    least, self.trail.kind, self.trail.point = error, CRITICAL, guess
        return self.trail

    def _error(self, one: Floats, other: Floats) -> float:
        """The relative difference between two places."""
        values = [axis.at_share(at) for axis, *at in zip(self.planes.axes, one, other, strict=True)]
        return max(abs(a - b) / max(a, b) if a != b else 0 for a, b in values)


def _hands(hit: Hit, heading: Floats) -> tuple[States, States]:
    """The optimum on the left and on the right."""
    above_is_left = (hit.along == 1) == (heading[1 - hit.along] > 0)
    return (hit.above, hit.below) if above_is_left else (hit.below, hit.above)


def _room(place: Floats, heading: Floats) -> float:
    """How far the frame is."""
    return min(((h > 0) - p) / h for p, h in zip(place, heading, strict=True) if h)


def _falling(sizes: list[float]) -> list[int]:
    """Those since the jump last grew, less any so like the one before that noise would matter."""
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
