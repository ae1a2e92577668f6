"""The table of transitions between neighbouring cells of a lattice."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from math import prod
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rfr_sweep.boundary import bisection
from rfr_sweep.boundary.bisection import TABLES, Accuracy, Brackets, Indices, Mask, Sections, States
from rfr_sweep.results.agreement import compare
from rfr_sweep.results.lattice import Picks
from rfr_sweep.results.reading import Track, chunk_sizes, silently
from rfr_sweep.results.result import Result, phase_and_label
from rfr_sweep.results.status import completed, status
from rfr_sweep.variables import PHASE_NAMES, Floats, Phase

# Columns that users do not get: the flat index of the cell below a transition, the regimes on its
# two sides, how far the optimum moves across it, and whether the row is one for users.
CELL, BELOW, ABOVE, SIZE, _IS_LISTED = "cell", "below", "above", "size", "is_listed"
_INTERNAL = {CELL: np.intp, BELOW: np.intp, ABOVE: np.intp, SIZE: float, _IS_LISTED: bool}
_SIDES = "below", "above"
_SECTION, _STEP = "section", "step"  # within a block

# Each block costs a round of small calls for its bisections, and is one step of the progress.
POINTS_PER_BLOCK, _SECONDS_PER_BLOCK = 2**21, 5
_BISECTIONS_PER_SECTION = 100  # about three transitions of 32 steps


def described(result: Result, regimes: Indices, is_jump: Mask) -> dict[str, NDArray[Any]]:
    """The columns that say what lies below and above each transition, and what kind it is."""
    phases, labels = phase_and_label(regimes)
    named = zip(result.regime_outputs, (np.array(PHASE_NAMES)[phases], labels), strict=False)
    sides = {f"{name}_{side}": v[:, at] for name, v in named for at, side in enumerate(_SIDES)}
    return sides | {"kind": np.where(is_jump, "jump", "continuous")}


def columns(result: Result) -> list[str]:
    outputs = result.regime_outputs if result.phases else ["phase"]
    return [*result.inputs, "along", *(f"{n}_{side}" for n in outputs for side in _SIDES), "kind"]


def listed(table: pd.DataFrame, result: Result) -> pd.DataFrame:
    """What users get: no transition beside an undefined cell, and no small jump inside a regime."""
    return table.loc[table[_IS_LISTED], columns(result)].reset_index(drop=True)


def joined(result: Result, tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    if parts := list(tables):
        return pd.concat(parts, ignore_index=True)
    return pd.DataFrame(columns=[*columns(result), *_INTERNAL]).astype(_INTERNAL)


def transitions(
    result: Result,
    axes: Sequence[str],
    picks: Picks,
    track: Track = silently,
    accuracy: Accuracy = TABLES,
    points_per_block: int = POINTS_PER_BLOCK,
    compares: bool = True,
) -> Iterator[pd.DataFrame]:
    """The transitions along each of `axes` at the `picks` of the other axes, a block at a time.

    If it `compares`, it refuses a result whose phases are not those that it finds.
    """
    scans = {name: bisection.scan_points(result.axis(name)) for name in axes}
    axes = [name for name in axes if result.sizes[name] > 1]
    picks = picks | dict.fromkeys(result.own_dims, np.arange(1))
    most = min(points_per_block, int(_SECONDS_PER_BLOCK / result.seconds_per_state)) if axes else 0
    sections = {name: max(most // scans[name].size, 1) for name in axes}
    blocks = [(a, block) for a in axes for block in _blocks(result, a, sections[a], picks)]
    for name, block in track(blocks, "Boundaries"):
        cells = result.read(block)
        phases = status(completed(cells, ["phase"])).values
        if (phases != Phase.NOT_COMPUTED).any():
            table, index = _transitions_along(name, scans[name], cells, phases, accuracy, compares)
            whole = result.sizes
            index |= {dim: block[dim][index[dim]] for dim in block}
            cell = np.ravel_multi_index([index[dim] for dim in whole], list(whole.values()))
            yield table.assign(**{CELL: cell})


def search_cost(result: Result, axes: Sequence[str], picks: Picks) -> int:
    """About how many points `transitions` will solve."""
    counts = result.sizes | {dim: index.size for dim, index in picks.items()}
    return sum(
        prod(count for dim, count in counts.items() if dim != name)
        * (bisection.scan_points(result.axis(name)).size + _BISECTIONS_PER_SECTION)
        for name in axes
    )


def _blocks(result: Result, along: str, most_sections: int, picks: Picks) -> list[Picks]:
    """Groups of whole sections: whole chunks, grown along the last axes, which share work."""
    chunks, room, groups = chunk_sizes(result.dataset), most_sections, {}
    across = [dim for dim in result.sizes if dim != along]
    room = max(room // prod(min(chunks[dim], result.sizes[dim]) for dim in across), 1)
    for dim in reversed(across):
        index = picks.get(dim, np.arange(result.sizes[dim]))
        length = min(room * chunks[dim], index.size, most_sections)
        groups[dim] = np.split(index, range(length, index.size, length))
        room = max(room // -(-length // chunks[dim]), 1)
    return [
        dict(zip(across, block, strict=True)) for block in product(*(groups[dim] for dim in across))
    ]


def _transitions_along(
    name: str,
    scan: Floats,
    cells: Result,
    phases: NDArray[np.int8],
    accuracy: Accuracy,
    compares: bool,
) -> tuple[pd.DataFrame, Picks]:
    """The transitions, and the index of the cell below each.

    An input that only rescales cannot move the optimum, so one search serves all its values.
    """
    idle = cells.crossable(sorted(cells.rescaling_axes - {name}))
    order = [*idle, *(dim for dim in cells.sizes if dim not in (*idle, name)), name]
    phases = phases.transpose([list(cells.sizes).index(dim) for dim in order])
    copies = prod(phases.shape[: len(idle)])
    known = phases.reshape(copies, -1, phases.shape[-1])  # by copy, section and cell
    pairs = (known[..., 1:] != Phase.NOT_COMPUTED) & (known[..., :-1] != Phase.NOT_COMPUTED)
    searched = cells.isel(dict.fromkeys(idle, 0))
    table = _search(name, scan, searched, pairs.any(axis=0), accuracy, compares)
    sections, steps = table.pop(_SECTION).to_numpy(), table.pop(_STEP).to_numpy()
    copy, row = np.nonzero(pairs[:, sections, steps])
    below = np.ravel_multi_index((copy, sections[row], steps[row]), known.shape)
    index = dict(zip(order, np.unravel_index(below, phases.shape), strict=True))
    defined = (known.ravel()[[below, below + 1]] != Phase.UNDEFINED).all(axis=0)
    own = {dim: cells.inputs[dim].values[index[dim]] for dim in idle}
    is_listed = defined & table[_IS_LISTED].to_numpy()[row]
    return table.iloc[row].assign(**own, **{_IS_LISTED: is_listed}), index


def _search(
    name: str, scan: Floats, cells: Result, pairs: Mask, accuracy: Accuracy, compares: bool
) -> pd.DataFrame:
    """The transitions on every section of `cells` along `name`, between `pairs` of neighbours."""
    values, tolerance = cells.inputs[name].values, accuracy.tolerance(cells.axis(name))
    sections = Sections(name, cells.flat_inputs([name]), cells, tolerance)
    # Stored order parameters may be rounded or absent, and solving is as fast as reading.
    states = cells.states_along(name, scan)
    # Another task than the result's own rounds in its own way.
    if compares and "phase" in cells.names and cells.origin.searcher is cells.origin:
        solved, _ = phase_and_label(states[0][..., np.searchsorted(scan, values)].astype(np.int16))
        compare(cells, "phase", np.moveaxis(solved, -1, list(cells.sizes).index(name)))
    states = _off_threshold(sections, scan, states.reshape(len(states), -1, scan.size))
    wide = bisection.first_brackets(scan, states)
    wide = replace(wide, step=np.searchsorted(values, wide.low, side="right") - 1)
    narrow, jumps = bisection.bisected(sections, wide[pairs[wide.section, wide.step]])
    return _table(sections, narrow, jumps, values)


def _off_threshold(sections: Sections, scan: Floats, states: States) -> States:
    """Step off ψ₁ = ψ₂. A section that runs along the threshold stays undefined."""
    section, node = np.nonzero(states[0] == Phase.UNDEFINED)
    if section.size:
        states = states.copy()
        states[:, section, node] = sections.at(section, scan[node])
    return states


def _table(sections: Sections, narrow: Brackets, jumps: Mask, cells: Floats) -> pd.DataFrame:
    # A bracket that never left a cell holds a transition at that very value, such as λ = 0.
    at_cell = [narrow.low == cells[narrow.step], narrow.high == cells[narrow.step + 1]]
    values = np.select(at_cell, [narrow.low, narrow.high], (narrow.low + narrow.high) / 2)
    is_large = bisection.distance(narrow.below, narrow.above) > bisection.LARGE_JUMP
    return pd.DataFrame(
        {
            **sections.inputs(narrow.section, values),
            "along": sections.along,
            **described(sections.result, narrow.regimes, jumps),
            BELOW: narrow.regimes[:, 0],
            ABOVE: narrow.regimes[:, 1],
            SIZE: narrow.size,
            _IS_LISTED: narrow.changes_regime | is_large,
            _STEP: narrow.step,
            _SECTION: narrow.section,
        }
    )
