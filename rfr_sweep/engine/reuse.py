"""A run with `reuse`: a tile's points come from an earlier store, and the others are computed."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.api.plan import Plan
from rfr_sweep.engine.boxes import Picks, boxes_of, picked, put, unrepeated
from rfr_sweep.engine.computing import compute_part, guessed_seconds
from rfr_sweep.engine.copying import COPIED, NEW, UNFINISHED, Copying, copy_held
from rfr_sweep.errors import InputError
from rfr_sweep.spec.reading import Spec
from rfr_sweep.store.files import Storage
from rfr_sweep.store.overlap import NoOverlapError, Overlap
from rfr_sweep.store.rounding import round_in_place
from rfr_sweep.store.scratch import Scratch
from rfr_sweep.store.shards import blank_shard
from rfr_sweep.store.store import Store
from rfr_sweep.store.tiling import Tiling
from rfr_sweep.text import counted
from rfr_sweep.variables import Arrays


@dataclass(frozen=True)
class Reuse:
    """What a sweep can take from the store `old`: an overlap, or else the reason for none."""

    old: Storage
    overlap: Overlap | None
    obstacle: str = ""

    @classmethod
    def of(cls, old: Storage, spec: Spec, new: Storage | None) -> "Reuse":
        if new is not None and _is_nested(old.address, new.address):
            raise InputError(
                f"the store to reuse, {old}, is only read: write the new one elsewhere than {new}. "
                "To resume a store, leave out --reuse."
            )
        try:
            return cls(old, Overlap.of(Store.find(old), spec))
        except NoOverlapError as obstacle:
            return cls(old, None, str(obstacle))
        except (InputError, OSError) as error:
            raise InputError(f"cannot reuse {old}: {error}") from None

    def __str__(self) -> str:
        if self.overlap is None:
            return f"Nothing is reused from {self.old}: {self.obstacle}."
        return f"Reusing {self.old}, whose lattice has {self.overlap.points:,} of these points"

    def forecast(self, points: int) -> str:
        """How many of the sweep's `points` the old store holds, by a listing of it."""
        if self.overlap is None:
            return f"none from {self.old}: {self.obstacle}"
        held, done = self.overlap.points, self.overlap.points_done()
        rest = _listed({NEW: points - held, UNFINISHED: held - done})
        return f"{done:,} of {counted(points, 'point')} from {self.old}{rest}"

    def summary(self, points: Counter[str]) -> str:
        """`points` are those of the tiles that a run wrote, by what became of them."""
        if self.overlap is None:
            return str(self)
        total, rest = counted(points.total(), "point"), _listed(points)
        return f"Reused {points[COPIED]:,} of {total} from {self.old}{rest}."


def _listed(points: Mapping[str, int]) -> str:
    rest = [f"{count:,} {fate}" for fate, count in points.items() if count and fate != COPIED]
    return f". The rest: {'; '.join(rest)}" if rest else ""


def _is_nested(one: str, other: str) -> bool:
    return f"{one}/".startswith(f"{other}/") or f"{other}/".startswith(f"{one}/")


def reuse_part(
    part: Plan, overlap: Overlap, tiling: Tiling, scratch: Scratch
) -> tuple[Arrays, Copying]:
    """The values of the tile `part`, padded to whole chunks, and how many of them were copied.

    Where the old store's floats are rounded, all of these are.
    """
    shape, out, padded = tuple(part.sizes.values()), {}, {}
    for array in tiling.arrays:
        extent = tuple(part.output_sizes(array.name).values())
        padded[array.name], out[array.name] = blank_shard(array, extent, scratch)
    is_left, copying = copy_held(overlap, out, shape, guessed_seconds(part))
    order = sorted(range(len(shape)), key=lambda axis: [*part.sizes][axis] in part.shared_dims)
    for box in _cheapest_boxes(part, is_left, order):
        values = compute_part(part.part(box), scratch)
        for array in overlap.arrays:
            if array.digits:  # here, because rounding the copied values again could move them
                round_in_place(values[array.name], array.digits)
        for inner in boxes_of(picked(is_left, box), order):
            places = tuple(picks[among] for picks, among in zip(box, inner, strict=True))
            for name in out:
                put(out[name], places, picked(values[name], inner))
    return padded, copying


def _cheapest_boxes(part: Plan, is_left: NDArray[np.bool_], order: list[int]) -> list[Picks]:
    """Boxes with all the points that are left. `order` ends with the axes that share work.

    Each box does the shared work anew, such as training a model. So where two such axes have
    grown, one box that spans them can cost less than two that avoid the copied points.
    """
    shared = tuple(order[len(order) - len(part.shared_dims) :])
    left = unrepeated(is_left)
    if ((spanning := left.any(axis=shared, keepdims=True)) == left).all():
        return boxes_of(np.broadcast_to(spanning, is_left.shape), order)
    choices = [boxes_of(np.broadcast_to(mask, is_left.shape), order) for mask in (left, spanning)]
    return min(choices, key=lambda boxes: sum(guessed_seconds(part.part(box)) for box in boxes))
