"""How a lattice is cut into tiles and chunks. Nothing here depends on workers or devices."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from math import prod

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.api.plan import Plan, Region
from rfr_sweep.errors import InputError
from rfr_sweep.variables import OUTPUTS

MOST_TILES = 20_000_000

Shape = tuple[int, ...]


@dataclass(frozen=True)
class TileLimits:
    points: int = 2**21
    bytes: int = 2**27
    seconds: float = 2.0  # the most that a lost worker should cost
    chunk_cells: int = 2**14
    chunk_side: int = 128
    one_chunk_points: int = 2**16


USUAL_TILES = TileLimits()


@dataclass(frozen=True)
class StoredArray:
    """An output as it is stored. The shapes include its own trailing dimensions."""

    name: str
    dtype: str
    shape: Shape
    shard: Shape
    chunk: Shape
    digits: int | None = None  # that are kept, if its floats are rounded

    @property
    def fill(self) -> float:
        """What a reader gets for a cell that no file holds."""
        return np.nan if np.dtype(self.dtype).kind == "f" else 0

    def key(self, position: Shape) -> str:
        """The file that holds this array's part of the tile at `position`."""
        own = (0,) * (len(self.shape) - len(position))
        return "/".join(map(str, (self.name, "c", *position, *own)))


@dataclass(frozen=True)
class Tiling:
    """Tiles are numbered in C order. `arrays` are in the order of writing, the tallied one last."""

    shape: Shape
    tile: Shape
    arrays: tuple[StoredArray, ...]
    coords: tuple[str, ...]

    @cached_property
    def grid(self) -> Shape:
        return blocks_in(self.shape, self.tile)

    @property
    def tiles(self) -> int:
        return prod(self.grid)

    @property
    def names(self) -> list[str]:
        return [*(array.name for array in self.arrays), *self.coords]

    def position(self, tile: int) -> Shape:
        return tuple(map(int, np.unravel_index(tile, self.grid)))

    def region(self, tile: int) -> Region:
        cuts = zip(self.position(tile), self.tile, self.shape, strict=True)
        return tuple(slice(i * step, min((i + 1) * step, size)) for i, step, size in cuts)

    def extent(self, tile: int) -> Shape:
        return tuple(part.stop - part.start for part in self.region(tile))

    def points_in(self, tiles: NDArray[np.intp]) -> int:
        return int(self.points_of(tiles).sum())

    def points_of(self, tiles: NDArray[np.intp]) -> NDArray[np.int64]:
        points = np.ones(len(tiles), np.int64)
        for count, step, size in zip(
            *map(reversed, (self.grid, self.tile, self.shape)), strict=True
        ):
            tiles, index = np.divmod(tiles, count)
            points *= np.minimum(step, size - index * step)
        return points

    def tile_of(self, array: StoredArray, key: str) -> int | None:
        """The tile whose shard of `array` is `key`, or None for any other file."""
        try:
            position = tuple(map(int, key.split("/")[2 : 2 + len(self.grid)]))
            tile = int(np.ravel_multi_index(position, self.grid))
        except (TypeError, ValueError):
            return None
        return tile if key == array.key(position) else None

    def to_json(self) -> str:
        return json.dumps(asdict(self, dict_factory=_without_nones))

    @classmethod
    def from_json(cls, text: str) -> "Tiling":
        fields = json.loads(text, object_hook=_with_tuples)
        return cls(**fields | {"arrays": tuple(StoredArray(**a) for a in fields["arrays"])})


def _without_nones(fields: list[tuple[str, object]]) -> dict[str, object]:
    return {name: value for name, value in fields if value is not None}


def _with_tuples(fields: dict[str, object]) -> dict[str, object]:
    return {k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()}


def blocks_in(shape: Shape, block: Shape) -> Shape:
    return tuple(-(-size // step) for size, step in zip(shape, block, strict=True))


def whole_blocks(shape: Shape, block: Shape) -> Shape:
    """`shape`, rounded up to whole blocks."""
    return tuple(n * step for n, step in zip(blocks_in(shape, block), block, strict=True))


def choose_tiling(
    plan: Plan, float_dtype: str, limits: TileLimits = USUAL_TILES, digits: int | None = None
) -> Tiling:
    tile, chunk = _tile_and_chunk(plan, limits)
    names = sorted(plan.outputs, key=lambda name: name == plan.tallied)
    exact = [_stored_array(plan, name, float_dtype, tile, chunk, limits) for name in names]
    arrays = tuple(replace(a, digits=digits) if a.dtype == float_dtype else a for a in exact)
    tiling = Tiling(tuple(plan.sizes.values()), tile, arrays, tuple(plan.coords))
    if tiling.tiles > MOST_TILES:
        raise InputError(
            f"{plan.points:.3g} points of {plan.task.name} make {tiling.tiles:.3g} tiles, and "
            f"the limit is {MOST_TILES:.0e}: split the sweep into several stores"
        )
    return tiling


def _tile_and_chunk(plan: Plan, limits: TileLimits) -> tuple[Shape, Shape]:
    shape = tuple(plan.sizes.values())
    shared = [axis for axis, dim in enumerate(plan.sizes) if dim in plan.shared_dims]
    order = [*reversed(shared), *(axis for axis in range(len(shape)) if axis not in shared)]
    # Cutting a shared axis would repeat work, so only memory may force that, and time may not.
    timely = int(limits.seconds / plan.task.seconds_per_point(plan.inputs.variables))
    wanted = max(timely, prod(shape[axis] for axis in shared))
    points = max(1, min(wanted, limits.points, limits.bytes // plan.bytes_per_point))
    cells = min(prod(plan.task.own_sizes(name).values()) for name in plan.outputs)
    if points * cells <= limits.one_chunk_points:
        tile = _grown((1,) * len(shape), shape, order, points)
        return tile, tile
    chunk = _chunk(shape, min(points, limits.chunk_cells // cells), limits.chunk_side)
    return _grown(chunk, shape, order, points), chunk


def _chunk(shape: Shape, points: int, longest_side: int) -> Shape:
    """Square in the first two axes where they allow it, because that plane is what gets drawn."""
    chunk = [1] * len(shape)
    axes = [axis for axis, size in enumerate(shape) if size > 1]
    side = min(longest_side, int(points**0.5))
    for axis in axes[:2]:
        chunk[axis] = max(1, min(shape[axis], side))
    for axis in axes:
        room = points // (prod(chunk) // chunk[axis])
        chunk[axis] = max(1, min(shape[axis], room))
    return tuple(chunk)


def _grown(start: Shape, shape: Shape, axes: Iterable[int], points: int) -> Shape:
    """Multiply `start` along each axis in turn, up to `points`, cutting each axis evenly."""
    block = list(start)
    for axis in axes:
        steps = -(-shape[axis] // block[axis])
        cuts = -(-steps // max(1, points // prod(block)))
        block[axis] *= -(-steps // cuts)
    return tuple(block)


def _stored_array(
    plan: Plan, name: str, float_dtype: str, tile: Shape, chunk: Shape, limits: TileLimits
) -> StoredArray:
    own = tuple(plan.task.own_sizes(name).values())
    own_chunk = _grown((1,) * len(own), own, range(len(own)), limits.chunk_cells // prod(chunk))
    dtype = OUTPUTS[name].dtype
    return StoredArray(
        name,
        float_dtype if np.dtype(dtype).kind == "f" else dtype,
        tuple(plan.output_sizes(name).values()),
        (*tile, *whole_blocks(own, own_chunk)),
        (*chunk, *own_chunk),
    )
