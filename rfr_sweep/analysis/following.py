"""Following a line from its last crossing with the lattice to where it ends.

A step goes along the line's heading and searches across it. A step that finds no line of the same
sort is halved, so the steps close in on the end. If three lines leave that place, it is a triple
point. A jump that shrinks to nothing cannot be followed all the way, but its place is a smooth
function of its size, or of the size squared inside a phase. The critical point is its value at 0.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from math import dist

import numpy as np

from rfr_sweep.analysis.axes import Axis
from rfr_sweep.analysis.bisection import LARGE_JUMP, States
from rfr_sweep.analysis.probes import Hit, Probe, Search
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
_NODES = 4  # of the extrapolating polynomial
_MOST_STEPS = 400


@dataclass(frozen=True)
class End:
    """Where a line enters a square and does not leave it."""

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
    meets: int | None = None  # or the other end that it runs into


@dataclass
class Walk:
    end: End
    axes: tuple[Axis, Axis]
    longest: float  # step
    ahead: Mapping[int, Floats]  # the places of the plane's other ends that could be of this line
    is_computed: Callable[[Floats], bool]
    trail: Trail = field(default_factory=Trail)
    _sizes: list[float] = field(default_factory=list)  # of the jump at each hit, to the power
    _hands: tuple[States, States] | None = None

    def search(self) -> Search[Trail]:
        here, heading = self.end.place, self.end.heading
        step, successes = _FIRST_STEP, 0
        for _ in range(_MOST_STEPS):
            room = _room(here, heading)
            target = here + min(step, room) * heading
            if room < _NEAR or not self.is_computed(target):
                return self.trail
            step = min(step, room)
            if (hit := (yield from self._step(target, heading, step))) is None:
                if self._error(target, here) < ACCURACY / 100:
                    return (yield from self._stalled(here))
                step, successes = step / 2, 0
                continue
            if self._meets(here, hit.place):
                return self.trail
            length = np.abs(hit.place - here).max()
            here, heading = hit.place, (hit.place - here) / length
            step *= _GROWTH[min(successes, len(_GROWTH) - 1)]
            step, successes = min(step, self.longest), successes + 1
            if len(self.trail.hits) == 1:
                step, successes = self.longest, 1
            if (left := self._way_left(length)) < _NEAR:
                return self._critical()
            step = min(step, _APPROACH * left)
        return self.trail

    def _step(self, target: Floats, heading: Floats, step: float) -> Search[Hit | None]:
        forward = int(np.abs(heading).argmax())
        reach = step * (_REACH if self._hands else _FIRST_REACH)
        hits = yield Probe(1 - forward, target, reach, self._least)
        above_is_left = (forward == 0) == (heading[forward] > 0)
        for hit in sorted(hits, key=lambda hit: dist(hit.place, target)):
            hands = (hit.above, hit.below) if above_is_left else (hit.below, hit.above)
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
        if not (self.end.is_jump and self._hands):
            return True
        ratio = dist(hands[0][1:], hands[1][1:]) / self._move
        drift = max(dist(*pair) for pair in zip(hands, self._hands, strict=True))
        return 1 / _SHRINKAGE < ratio < _SHRINKAGE and drift < _DRIFT

    def _meets(self, before: Floats, after: Floats) -> bool:
        for number, place in self.ahead.items():
            if dist(before, place) + dist(place, after) < 1.05 * dist(before, after) + _NEAR:
                self.trail.hits.pop()
                self.trail.meets = number
                return True
        return False

    def _way_left(self, last_step: float) -> float:
        """To where the jump vanishes, if it goes on shrinking as it did."""
        if not self.end.is_jump or len(self._sizes) < 2 or self._sizes[-1] >= self._sizes[-2]:
            return np.inf
        return last_step * self._sizes[-1] / (self._sizes[-2] - self._sizes[-1])

    def _stalled(self, here: Floats) -> Search[Trail]:
        lines = 0
        for along in (0, 1):
            for offset in (-_RING, _RING):
                centre = here + offset * np.eye(2)[1 - along]
                lines += len((yield Probe(along, centre, _RING, self._least)))
        if lines < 3:
            return self._critical() if self.end.is_jump else self.trail
        self.trail.kind, self.trail.point = TRIPLE, here
        return self.trail

    def _critical(self) -> Trail:
        """Far from the point the polynomial errs, and near it rounding does. Take the steadiest."""
        sizes, places = np.array(self._sizes), np.array([hit.place for hit in self.trail.hits])
        first = 1 + max(np.flatnonzero(np.diff(sizes) >= 0), default=-1)
        windows = [slice(at, at + _NODES) for at in range(first, sizes.size - _NODES + 1)]
        guesses = np.array([_at_zero(sizes[window], places[window]) for window in windows])
        if len(guesses) > 1:
            errors = [self._error(*pair) for pair in zip(guesses[1:], guesses, strict=False)]
            best = guesses[1 + np.argmin(errors)]
            if min(errors) < ACCURACY and np.all((best > 0) & (best < 1)):
                self.trail.kind, self.trail.point = CRITICAL, best
        return self.trail

    def _error(self, one: Floats, other: Floats) -> float:
        """The relative difference between two places."""
        values = [axis.at_share(at) for axis, *at in zip(self.axes, one, other, strict=True)]
        return max(abs(a - b) / max(a, b) if a != b else 0 for a, b in values)


def _room(place: Floats, heading: Floats) -> float:
    """How far the frame is."""
    return min(((h > 0) - p) / h for p, h in zip(place, heading, strict=True) if h)


def _at_zero(sizes: Floats, places: Floats) -> Floats:
    """Lagrange's polynomial through the places."""
    others = [np.delete(sizes, at) for at in range(sizes.size)]
    weights = [np.prod(rest / (rest - size)) for size, rest in zip(sizes, others, strict=True)]
    return places[-1] + weights @ (places - places[-1])
