"""The table of transitions between neighbouring cells of a lattice."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from math import prod

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rfr_sweep.boundary import bisection
from rfr_sweep.boundary.bisection import Brackets, Lines, States
from rfr_sweep.results.agreement import compare
from rfr_sweep.results.lattice import (
    Picks,
    foreign_dims,
)
from rfr_sweep.results.reading import Track, chunk_sizes, silently
from rfr_sweep.results.result import Result
from rfr_sweep.results.status import completed, status
from rfr_sweep.variables import PHASE_NAMES, Floats, Phase

DESCRIPTION = ["along", "phase_below", "phase_above", "kind"]
# Columns that users do not get: the flat index of the cell below a transition, whether both its
# cells are defined, and how far the optimum moves across it.
CELL, DEFINED, MOVE = "cell", "defined", "move"
_INTERNAL = {CELL: np.intp, DEFINED: bool, MOVE: float}
_LINE, _STEP = "line", "step"  # within a block

POINTS_PER_BLOCK = 2**21  # each costs a round of small calls for its bisections
_BISECTIONS_PER_LINE = 100  # about three transitions of 32 steps


def columns(result: Result) -> list[str]:
    return [*result.inputs, *DESCRIPTION]


def listed(table: pd.DataFrame, result: Result) -> pd.DataFrame:
    """What users get of `transitions`: none that lies beside an undefined cell."""
    return table.loc[table[DEFINED], columns(result)].reset_index(drop=True)


def joined(result: Result, tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    if parts := list(tables):
        return pd.concat(parts, ignore_index=True)
    return pd.DataFrame(columns=[*columns(result), *_INTERNAL]).astype(_INTERNAL)


def transitions(
    result: Result,
    axes: Sequence[str],
    picks: Picks,
    track: Track = silently,
    points_per_block: int = POINTS_PER_BLOCK,
) -> Iterator[pd.DataFrame]:
    """The transitions along each of `axes` at the `picks` of the other axes, a block at a time."""
    scans = {name: bisection.scan_points(result.axis(name)) for name in axes}
    axes = [name for name in axes if result.sizes[name] > 1]
    picks = picks | dict.fromkeys(foreign_dims("phase"), np.arange(1))
    lines = {name: max(points_per_block // scans[name].size, 1) for name in axes}
    blocks = [(a, block) for a in axes for block in _blocks(result, a, lines[a], picks)]
    for name, block in track(blocks, "Boundaries"):
        cells = result.read(block)
        phases = status(completed(cells, ["phase"])).values
        if (phases != Phase.NOT_COMPUTED).any():
            table, index = _transitions_along(name, scans[name], cells, phases)
            whole = result.sizes
            index |= {dim: block[dim][index[dim]] for dim in block}
            cell = np.ravel_multi_index([index[dim] for dim in whole], list(whole.values()))
            yield table.assign(**{CELL: cell})


def search_cost(result: Result, axes: Sequence[str], picks: Picks) -> int:
    """About how many points `transitions` will solve."""
    counts = result.sizes | {dim: index.size for dim, index in picks.items()}
    return sum(
        prod(count for dim, count in counts.items() if dim != name)
        * (bisection.scan_points(result.axis(name)).size + _BISECTIONS_PER_LINE)
        for name in axes
    )


def _blocks(result: Result, along: str, most_lines: int, picks: Picks) -> list[Picks]:
    """Groups of whole lines: whole chunks, grown along the last axes, whose points share work."""
    chunks, room, groups = chunk_sizes(result.dataset), most_lines, {}
    across = [dim for dim in result.sizes if dim != along]
    room = max(room // prod(min(chunks[dim], result.sizes[dim]) for dim in across), 1)
    for dim in reversed(across):
        index = picks.get(dim, np.arange(result.sizes[dim]))
        length = min(room * chunks[dim], index.size, most_lines)
        groups[dim] = np.split(index, range(length, index.size, length))
        room = max(room // -(-length // chunks[dim]), 1)
    return [
        dict(zip(across, block, strict=True)) for block in product(*(groups[dim] for dim in across))
    ]


def _transitions_along(
    name: str, scan: Floats, cells: Result, phases: NDArray[np.int8]
) -> tuple[pd.DataFrame, Picks]:
    """The transitions, and the index of the cell below each.

    An input that only rescales cannot move the optimum, so one search serves all its values.
    """
    idle = cells.crossable(sorted(cells.rescaling_axes - {name}))
    order = [*idle, *(dim for dim in cells.sizes if dim not in (*idle, name)), name]
    phases = phases.transpose([list(cells.sizes).index(dim) for dim in order])
    copies = prod(phases.shape[: len(idle)])
    known = phases.reshape(copies, -1, phases.shape[-1])  # by copy, line and cell
    pairs = (known[..., 1:] != Phase.NOT_COMPUTED) & (known[..., :-1] != Phase.NOT_COMPUTED)
    table = _search(name, scan, cells.isel(dict.fromkeys(idle, 0)), pairs.any(axis=0))
    lines, steps = table.pop(_LINE).to_numpy(), table.pop(_STEP).to_numpy()
    copy, row = np.nonzero(pairs[:, lines, steps])
    below = np.ravel_multi_index((copy, lines[row], steps[row]), known.shape)
    index = dict(zip(order, np.unravel_index(below, phases.shape), strict=True))
    defined = (known.ravel()[[below, below + 1]] != Phase.UNDEFINED).all(axis=0)
    own = {dim: cells.inputs[dim].values[index[dim]] for dim in idle}
    return table.iloc[row].assign(**own, **{DEFINED: defined}), index


def _search(name: str, scan: Floats, cells: Result, pairs: NDArray[np.bool_]) -> pd.DataFrame:
    """The transitions on every line of `cells` along `name`, between the `pairs` of neighbours."""
    lines, values = Lines(name, cells.flat_inputs([name]), cells), cells.inputs[name].values
    # Stored order parameters may be rounded or absent, and solving is as fast as reading.
    states = cells.states_along(name, scan)
    if "phase" in cells.names and cells.origin.searcher is cells.origin:  # another rounds its way
        solved = states[0][..., np.searchsorted(scan, values)]
        compare(cells, "phase", np.moveaxis(solved, -1, list(cells.sizes).index(name)))
    states = _off_threshold(lines, scan, states.reshape(len(states), -1, scan.size))
    wide = _first_brackets(scan, states, values, pairs)
    return _table(lines, bisection.narrowed(lines, wide), values)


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
