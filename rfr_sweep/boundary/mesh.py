"""Cutting squares finer until the lines in them are plain to see.

A square is quartered if it is coarse, if a line bends in it, or if it has a loose half. The cuts
are searched for crossings, and those of each part are paired again. So the squares close in on
every place where lines end. All squares take each round together, in few calls of the kernels.

`crossings.py` says what a half is, and `pairing.py` when it is loose.
"""

from functools import cached_property

import numpy as np

from rfr_sweep.boundary.bisection import FLICKER, LARGE_JUMP, Accuracy, Indices, Mask
from rfr_sweep.boundary.crossings import Crossings, Stretches, crossings_on
from rfr_sweep.boundary.pairing import partners, wall_of
from rfr_sweep.boundary.points import FAINT
from rfr_sweep.boundary.probes import probed
from rfr_sweep.boundary.squares import NONE, Squares
from rfr_sweep.variables import Floats

# As shares of the page.
_COARSE = 1 / 24  # a larger square is cut even if it looks empty
_COARSE_IF_SLOW, _SLOW = 1 / 12, 1e-4  # for a picture of a model that takes these seconds a point
INVISIBLE = 1e-3  # a picture needs no smaller square
_SAG = 2.5e-4  # how far a smooth line may stray from the chord between two of its crossings

_PINNED = 2e-7  # the relative size of the square in which a triple point is taken to be found
_FOLLOWED = 1e-3  # and of that in which a faint jump is followed no further
_SHRINKAGE = 8  # how much smaller than where it enters a square a jump is still looked for
# Only noise, as where the kernels overflow, takes more rounds, or adds more crossings to a plane.
MOST_ROUNDS, _MOST_ADDED = 64, 15_000


class Mesh:
    """The squares of some planes, and their crossings. Each half has a `square` and a `partner`."""

    def __init__(self, squares: Squares, crossings: Crossings, accuracy: Accuracy) -> None:
        self.squares, self.planes, self.accuracy = squares, squares.planes, accuracy
        self.crossings, self._given = crossings[:0], len(crossings)
        self.square, self.partner = np.zeros(0, np.intp), np.zeros(0, np.intp)
        crossings = Crossings.joined([crossings, *probed(squares, accuracy)])
        self._changed = self._add(crossings)  # the squares whose halves are still to be paired
        if self.planes.have_area:
            self._changed = np.union1d(self._changed, squares.larger_than(self.coarse))

    @property
    def coarse(self) -> float:
        is_slow = self.planes.result.seconds_per_state > _SLOW
        return _COARSE_IF_SLOW if is_slow and not self.accuracy.finds_points else _COARSE

    @property
    def loose(self) -> Indices:
        """The halves that lead into a square, and not out of it again. Noise is left out."""
        halves = np.flatnonzero((self.square != NONE) & (self.partner == NONE))
        return halves[~self.is_tangled[self.crossings.plane[halves // 2]]]

    @property
    def is_tangled(self) -> Mask:
        """For each plane, whether cutting it has been given up."""
        added = self.crossings.plane[self._given :]
        return np.bincount(added, minlength=self.planes.count) > _MOST_ADDED

    def _add(self, crossings: Crossings) -> Indices:
        """Return the squares that the new crossings lead into."""
        halves = np.arange(2 * len(crossings))
        square = self.squares.at(crossings.plane[halves // 2], crossings.spots(halves))
        self.crossings = Crossings.joined([self.crossings, crossings])
        self.square = np.concatenate([self.square, square])
        self.partner = np.concatenate([self.partner, np.full(halves.size, NONE)])
        return np.unique(square[square != NONE])

    def refine(self, is_last: bool) -> None:
        """Take one round, if there is anything left to do. The last one only pairs."""
        if not (changed := self._changed).size:
            return
        review = _Review(self, changed)
        self.partner[review.halves] = review.partner
        if is_last:
            return
        parts, cuts = self._quartered(changed[review.to_cut], review.least[review.to_cut])
        moved = review.halves[review.to_cut[review.owner]]
        self.square[moved] = self.squares.parts_at(self.square[moved], self.crossings.spots(moved))
        walls = self._walls(changed[review.to_search], review.least[review.to_search])
        self._changed = np.union1d(parts, self._search([*cuts, *walls]))

    def _quartered(self, squares: Indices, least: Floats) -> tuple[Indices, list[Stretches]]:
        """The parts, and the cuts between them. An oblong is only halved."""
        sides, cuts = self.squares.sides(squares), []
        is_long = sides > sides.max(axis=1, keepdims=True) / 2
        for side in (0, 1):
            cut = is_long[:, side]
            first = self.squares.halve(squares[cut], side)
            ends = self.squares.low[first + 1], self.squares.high[first]
            cuts.append(Stretches(self.squares.plane[first], *ends, least[cut]))
            squares = np.concatenate([squares[~cut], first, first + 1])
            is_long, least = (np.concatenate([a[~cut], a[cut], a[cut]]) for a in (is_long, least))
        return squares, cuts

    def _walls(self, squares: Indices, least: Floats) -> list[Stretches]:
        plane = self.squares.plane[squares]
        low, high = self.squares.low[squares], self.squares.high[squares]
        others = np.c_[high[:, 0], low[:, 1]], np.c_[low[:, 0], high[:, 1]]
        ends = [pair for corner in others for pair in [(low, corner), (corner, high)]]
        return [Stretches(plane, start, stop, least) for start, stop in ends]

    def _search(self, lists: list[Stretches]) -> Indices:
        """Add what is new on the stretches, and return the squares that it leads into."""
        stretches, found = Stretches(*map(np.concatenate, zip(*lists, strict=True))), []
        for along in np.flatnonzero((stretches.start < stretches.stop).any(axis=0)).tolist():
            same = max(2 * self.accuracy.tolerance(self.planes.axes[along]), FLICKER)
            crossings = crossings_on(self.planes, stretches, along, self.accuracy)
            found.append(crossings.unknown_to(self.crossings, self.planes, same))
        return self._add(Crossings.joined([self.crossings[:0], *found]))


class _Review:
    """Pairs the halves in some ascending `squares` of a mesh, and says what each square needs."""

    def __init__(self, mesh: Mesh, squares: Indices) -> None:
        self.mesh, self.squares = mesh, squares
        self.halves = np.flatnonzero(np.isin(mesh.square, squares))
        self.owner = np.searchsorted(squares, mesh.square[self.halves])  # an index into `squares`
        self.side = mesh.squares.sides(squares).max(axis=1)  # the longer one, on the page
        self._crossings = mesh.crossings[self.halves // 2]
        is_final = self.side[self.owner] <= INVISIBLE
        self.partner = partners(mesh.planes, mesh.crossings, self.halves, self.owner, is_final)
        self._is_loose = self.partner == NONE
        self._loose = np.bincount(self.owner[self._is_loose], minlength=squares.size)
        if mesh.planes.are_continuous:  # lines that pass so near to a loose end meet it there
            self.partner[((self._loose > 0) & self._is_pinned)[self.owner]] = NONE

    @cached_property
    def to_cut(self) -> Mask:
        return self._has_open_end | self._is_sane & (self._is_coarse() | self._bends())

    @cached_property
    def to_search(self) -> Mask:
        """Where to search the walls again, for a line that leaves where a scan overlooked it.

        Three loose ends explain each other.
        """
        return self._has_open_end & (self._loose != 3) & self.mesh.planes.are_continuous

    @cached_property
    def least(self) -> Floats:
        """The smallest jump to look for. Only its size shows a jump that is inside a regime."""
        crossings, least = self._crossings, np.full(self.squares.size, LARGE_JUMP)
        may_hide = crossings.is_jump & (self._is_loose | np.equal(*crossings.regimes.T))
        np.minimum.at(least, self.owner[may_hide], crossings.size[may_hide] / _SHRINKAGE)
        return least

    @cached_property
    def _is_sane(self) -> Mask:
        return ~self.mesh.is_tangled[self.mesh.squares.plane[self.squares]]

    @cached_property
    def _has_open_end(self) -> Mask:
        """Whether a line ends in it, at a place that is still to be closed in on."""
        return (self._loose > 0) & self._is_sane & ~self._is_pinned & ~self._has_faint_end()

    def _has_any(self, flags: Mask) -> Mask:
        return np.bincount(self.owner[flags], minlength=self.squares.size) > 0

    @cached_property
    def _is_pinned(self) -> Mask:
        """Whether it is as small as the accuracy asks for."""
        if not self.mesh.accuracy.finds_points or not self.mesh.planes.are_continuous:
            return self.side <= INVISIBLE
        return (self.side == 0) | (self.mesh.squares.relative_size(self.squares) <= _PINNED)

    def _has_faint_end(self) -> Mask:
        is_faint = self._is_loose & self._crossings.is_jump & (self._crossings.size < FAINT)
        has_faint = self._has_any(is_faint) & (self._loose < 3)
        return has_faint & (self.mesh.squares.relative_size(self.squares) <= _FOLLOWED)

    def _is_coarse(self) -> Mask:
        """Small features hide along lines, and most of all along jumps."""
        largest = np.full(self.squares.size, self.mesh.coarse)
        spacing = self.mesh.accuracy.spacing / (1 + self._crossings.is_jump)
        np.minimum.at(largest, self.owner, spacing)
        return self.side > largest

    def _bends(self) -> Mask:
        """Whether a line turns back, or turns so much that it strays from its chord."""
        mesh, partner = self.mesh, self.mesh.partner.copy()
        partner[self.halves] = self.partner
        rows = partner[self.halves ^ 1] // 2, self.halves // 2, self.partner // 2
        with np.errstate(divide="ignore", invalid="ignore"):  # NONE may point into a band
            before, here, after = (mesh.planes.on_page(mesh.crossings.place[r]) for r in rows)
            way_in, chord = (here - before) @ [1, 1j], (after - here) @ [1, 1j]
            sag = abs(chord) ** 2 * abs(np.angle(chord / way_in)) / (abs(way_in) + abs(chord)) / 4
        turns_back = wall_of(mesh.crossings, self.halves) == wall_of(mesh.crossings, self.partner)
        bends = (self.partner != NONE) & (turns_back | (rows[0] != NONE) & (sag > _SAG))
        return self._has_any(bends) & (self.side > INVISIBLE)
