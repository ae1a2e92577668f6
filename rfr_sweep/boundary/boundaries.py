"""The table of transitions between neighbouring cells of a lattice."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from math import prod

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from rfr_sweep.boundary import bisection
from rfr_sweep.boundary.bisection import Brackets, Lines, States
from rfr_sweep.errors import InputError
from rfr_sweep.results.agreement import compare, confirm
from rfr_sweep.results.axes import Axis
from rfr_sweep.results.lattice import (
    Picks,
    axis_name,
    foreign_dims,
    inputs,
    prepared,
    rescaling_axes,
    sizes,
)
from rfr_sweep.results.origin import origin_of
from rfr_sweep.results.reading import Track, chunk_sizes, read, silently
from rfr_sweep.results.status import completed, evidence, has_phases, require_phases, status
from rfr_sweep.variables import INPUTS, PHASE_NAMES, Floats, Phase

DESCRIPTION = ["along", "phase_below", "phase_above", "kind"]
# Columns that users do not get: the flat index of the cell below a transition, whether both its
# cells are defined, and how far the optimum moves across it.
CELL, DEFINED, MOVE = "cell", "defined", "move"
_INTERNAL = {CELL: np.intp, DEFINED: bool, MOVE: float}
_LINE, _STEP = "line", "step"  # within a block

POINTS_PER_BLOCK = 2**21  # each costs a round of small calls for its bisections
_BISECTIONS_PER_LINE = 100  # about three transitions of 32 steps


def boundaries(dataset: xr.Dataset, x: str = "psi1", y: str | None = None) -> pd.DataFrame:
    """Locate every transition between neighbouring cells along `x`, and along `y` if it is given.

    Each is found by bisection with the kernels, to better than 1e-9 relative, whatever the grid's
    spacing. Cells that are undefined or not computed are left out. A dataset whose coordinates and
    attributes do not give its values is refused.

    Parameters:
        dataset: a result of `optimize` or `certify`, or its opened store.
        x, y: the names of the inputs to search along.

    Returns:
        A DataFrame. A row has every input at the transition, the axis that it lies `along`,
        `phase_below`, `phase_above`, and its `kind`: "continuous", or "jump" where the optimum
        jumps, which it can inside a phase too.

    >>> import rfr_sweep as rfr
    >>> found = rfr.boundaries(rfr.optimize(psi1=[4, 8], psi2=3, lam=0, snr=1))
    >>> found[["psi1", "phase_below", "phase_above", "kind"]].round(9)
       psi1 phase_below phase_above        kind
    0   5.0      linear   nonlinear  continuous
    """
    dataset, axes = searchable(dataset, x, y)
    return listed(joined(dataset, transitions(dataset, axes, {})), dataset)


def searchable(dataset: xr.Dataset, x: str, y: str | None) -> tuple[xr.Dataset, list[str]]:
    """A user's dataset, prepared and confirmed, and its own names for the axes to cross."""
    dataset = prepared(dataset, axes=(x, y))
    require_phases(dataset)
    axes = list(dict.fromkeys(axis_name(dataset, name) for name in (x, y) if name is not None))
    for name in axes:
        _check_crossable(dataset, name)
    confirm(dataset)
    return dataset, axes


def _check_crossable(dataset: xr.Dataset, name: str) -> None:
    if name not in dataset.dims:
        varying = ", ".join(sizes(dataset)) or "none"
        raise InputError(f"{name} is fixed in this dataset. The axes to cross are: {varying}")
    if not crossable(dataset, [name]):
        raise InputError(
            f"cannot bisect along {name}: it must be one continuous input, varying on its own"
        )


def crossable(dataset: xr.Dataset, axes: Sequence[str]) -> list[str]:
    """Those of `axes` along which there are phases to cross, and one real input varies."""
    given = inputs(dataset).items() if has_phases(dataset) else ()
    alone = [name for name in axes if [key for key, v in given if name in v.dims] == [name]]
    return [name for name in alone if not INPUTS[name].domain.whole]


def columns(dataset: xr.Dataset) -> list[str]:
    return [*inputs(dataset), *DESCRIPTION]


def listed(table: pd.DataFrame, dataset: xr.Dataset) -> pd.DataFrame:
    """What users get of `transitions`: none that lies beside an undefined cell."""
    return table.loc[table[DEFINED], columns(dataset)].reset_index(drop=True)


def drawn_transitions(cells: xr.Dataset, axes: Sequence[str]) -> pd.DataFrame:
    """The transitions for a picture, whose lines carry on beside the undefined cells."""
    return joined(cells, transitions(cells, crossable(cells, axes), {}))


def joined(dataset: xr.Dataset, tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    if parts := list(tables):
        return pd.concat(parts, ignore_index=True)
    return pd.DataFrame(columns=[*columns(dataset), *_INTERNAL]).astype(_INTERNAL)


def transitions(
    dataset: xr.Dataset,
    axes: Sequence[str],
    picks: Picks,
    track: Track = silently,
    points_per_block: int = POINTS_PER_BLOCK,
) -> Iterator[pd.DataFrame]:
    """The transitions along each of `axes` at the `picks` of the other axes, a block at a time."""
    scans = {name: bisection.scan_points(Axis.of(dataset[name])) for name in axes}
    axes = [name for name in axes if dataset.sizes[name] > 1]
    picks = picks | dict.fromkeys(foreign_dims("phase"), np.arange(1))
    lines = {name: max(points_per_block // scans[name].size, 1) for name in axes}
    blocks = [(a, block) for a in axes for block in _blocks(dataset, a, lines[a], picks)]
    witnesses = dataset[evidence(dataset)]
    for name, block in track(blocks, "Boundaries"):
        cells = read(witnesses, block)
        phases = status(completed(cells, ["phase"]))
        if (phases != Phase.NOT_COMPUTED).any():
            table, index = _transitions_along(name, scans[name], cells, phases)
            whole = sizes(dataset)
            index |= {dim: block[dim][index[dim]] for dim in block}
            cell = np.ravel_multi_index([index[dim] for dim in whole], list(whole.values()))
            yield table.assign(**{CELL: cell})


def search_cost(dataset: xr.Dataset, axes: Sequence[str], picks: Picks) -> int:
    """About how many points `transitions` will solve."""
    counts = sizes(dataset) | {dim: index.size for dim, index in picks.items()}
    return sum(
        prod(count for dim, count in counts.items() if dim != name)
        * (bisection.scan_points(Axis.of(dataset[name])).size + _BISECTIONS_PER_LINE)
        for name in axes
    )


def _blocks(dataset: xr.Dataset, along: str, most_lines: int, picks: Picks) -> list[Picks]:
    """Groups of whole lines: whole chunks, grown along the last axes, whose points share work."""
    chunks, room, groups = chunk_sizes(dataset), most_lines, {}
    across = [dim for dim in sizes(dataset) if dim != along]
    room = max(room // prod(min(chunks[dim], dataset.sizes[dim]) for dim in across), 1)
    for dim in reversed(across):
        index = picks.get(dim, np.arange(dataset.sizes[dim]))
        length = min(room * chunks[dim], index.size, most_lines)
        groups[dim] = np.split(index, range(length, index.size, length))
        room = max(room // -(-length // chunks[dim]), 1)
    return [
        dict(zip(across, block, strict=True)) for block in product(*(groups[dim] for dim in across))
    ]


def _transitions_along(
    name: str, scan: Floats, cells: xr.Dataset, phases: xr.DataArray
) -> tuple[pd.DataFrame, Picks]:
    """The transitions, and the index of the cell below each.

    An input that only rescales cannot move the optimum, so one search serves all its values.
    """
    idle = crossable(cells, sorted(rescaling_axes(cells) - {name}))
    phases = phases.transpose(*idle, *(d for d in sizes(cells) if d not in (*idle, name)), name)
    copies = prod(phases.shape[: len(idle)])
    known = phases.values.reshape(copies, -1, phases.shape[-1])  # by copy, line and cell
    pairs = (known[..., 1:] != Phase.NOT_COMPUTED) & (known[..., :-1] != Phase.NOT_COMPUTED)
    table = _search(name, scan, cells.isel(dict.fromkeys(idle, 0)), pairs.any(axis=0))
    lines, steps = table.pop(_LINE).to_numpy(), table.pop(_STEP).to_numpy()
    copy, row = np.nonzero(pairs[:, lines, steps])
    below = np.ravel_multi_index((copy, lines[row], steps[row]), known.shape)
    index = dict(zip(map(str, phases.dims), np.unravel_index(below, phases.shape), strict=True))
    defined = (known.ravel()[[below, below + 1]] != Phase.UNDEFINED).all(axis=0)
    own = {dim: cells[dim].values[index[dim]] for dim in idle}
    return table.iloc[row].assign(**own, **{DEFINED: defined}), index


def _search(name: str, scan: Floats, cells: xr.Dataset, pairs: NDArray[np.bool_]) -> pd.DataFrame:
    origin = origin_of(cells)
    given = origin.inputs
    across = {dim: size for dim, size in sizes(cells).items() if dim != name}
    others = {
        key: variable.set_dims(across).values.ravel() if variable.ndim else variable.values
        for key, variable in given.items()
        if key != name
    }
    lines = Lines(name, others, origin)
    # The stored t is not used. It may be float32 or absent, and solving is as fast as reading.
    scanned = bisection.states(given | {name: xr.Variable(name, scan)}, origin)
    if "phase" in cells and origin.searcher is origin:  # another may differ within rounding
        compare(origin, "phase", scanned[0].isel({name: np.searchsorted(scan, given[name].values)}))
    states = scanned.set_dims({"state": len(scanned), **across, name: scan.size}).values
    states = _off_threshold(lines, scan, states.reshape(len(scanned), -1, scan.size))
    wide = _first_brackets(scan, states, given[name].values, pairs)
    return _table(lines, bisection.narrowed(lines, wide), given[name].values)


def _first_brackets(
    scan: Floats, states: States, cells: Floats, pairs: NDArray[np.bool_]
) -> Brackets:
    steps = np.searchsorted(cells, scan[:-1], side="right") - 1
    below, above = states[..., :-1], states[..., 1:]
    defined = (below[0] != Phase.UNDEFINED) & (above[0] != Phase.UNDEFINED)
    line, node = np.nonzero(pairs[:, steps] & defined & bisection.may_hold_transition(below, above))
    ends = below[:, line, node], above[:, line, node]
    return Brackets(line, steps[node], scan[node], scan[node + 1], *ends)


def _off_threshold(lines: Lines, scan: Floats, states: States) -> States:
    """Step off ψ₁ = ψ₂. A line that runs along the threshold stays undefined."""
    line, node = np.nonzero(states[0] == Phase.UNDEFINED)
    if line.size:
        states = states.copy()
        states[:, line, node] = lines.at(line, scan[node])
    return states


def _table(lines: Lines, narrow: Brackets, cells: Floats) -> pd.DataFrame:
    jumps = bisection.are_jumps(lines, narrow)
    real = jumps | (narrow.below[0] != narrow.above[0])
    narrow, jumps = narrow[real], jumps[real]
    # A bracket that never left a cell holds a transition at that very value, such as λ = 0.
    at_cell = [narrow.low == cells[narrow.step], narrow.high == cells[narrow.step + 1]]
    values = np.select(at_cell, [narrow.low, narrow.high], (narrow.low + narrow.high) / 2)
    phases = np.array(PHASE_NAMES)
    return pd.DataFrame(
        {
            **lines.inputs(narrow.line, values),
            "along": lines.along,
            "phase_below": phases[narrow.below[0].astype(int)],
            "phase_above": phases[narrow.above[0].astype(int)],
            "kind": np.where(jumps, "jump", "continuous"),
            MOVE: bisection.distance(narrow.below, narrow.above),
            _STEP: narrow.step,
            _LINE: narrow.line,
        }
    )
