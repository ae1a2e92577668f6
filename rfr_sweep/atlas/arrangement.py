"""Choosing what the figures show: the variables, the role of each axis, and which of its values."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from math import prod

import numpy as np
import xarray as xr

from rfr_sweep.errors import InputError
from rfr_sweep.results.axes import is_numeric
from rfr_sweep.results.lattice import (
    Picks,
    axis_name,
    cut_until,
    names,
    repeating_axes,
    sizes,
    spread,
)
from rfr_sweep.results.origin import origin_of
from rfr_sweep.results.reading import within_read_limit
from rfr_sweep.results.status import evidence, has_phases, phases_of
from rfr_sweep.tasks.traits import alike_values
from rfr_sweep.variables import ABSCISSAS, OWN_DIMS

_FIRST_FIGURES = ["best_lam", "objective", "test_error", "sensitivity", "excess"]
_MOST_FIGURES = 6

_WELL_RESOLVED = 16  # values, from which one axis is as good as another for x or y
_FEWEST_FOR_A_MAP = 8  # below this, values along y are easier to read as curves
_MOST_ROWS, _MOST_COLUMNS, _MOST_WRAPPED, _MOST_CURVES = 4, 5, 12, 7
_MOST_ALONG_A_MAP, _MOST_ALONG_A_CURVE, _MOST_CELLS = 1024, 4096, 6 * 10**6
_MOST_SECONDS, _COARSEST = 20, 48  # of solving, by the task's estimate; values along x and y


@dataclass(frozen=True)
class Roles:
    """The axes across a panel, up it (or from curve to curve), and from panel to panel."""

    x: str | None = None
    y: str | None = None
    rows: str | None = None
    cols: str | None = None

    def taken(self) -> list[str]:
        return [name for name in (self.x, self.y, self.rows, self.cols) if name is not None]


@dataclass(frozen=True)
class Arrangement:
    x: str
    y: str | None
    rows: str | None
    cols: str | None
    as_curves: bool
    averaged: tuple[str, ...]  # `repeat`, unless it has a role

    @property
    def plane(self) -> list[str]:
        return [self.x] if self.y is None else [self.x, self.y]

    def within(self, values: xr.Dataset) -> "Arrangement":
        """The arrangement of one variable, which may lack an axis that others have."""
        y, rows, cols = (d if d in values.dims else None for d in (self.y, self.rows, self.cols))
        return replace(self, y=y, rows=rows, cols=cols)

    def paged(self, dataset: xr.Dataset) -> list[str]:
        """The axes that are fixed within a page."""
        within = (*self.plane, self.rows, self.cols, *self.averaged)
        return [dim for dim in sizes(dataset) if dim not in within]


def figure_variables(dataset: xr.Dataset) -> list[str]:
    stored = names(dataset)
    if phases := phases_of(dataset):
        values = [name for name in stored if name != "phase"]
        return [*phases.drawn, *(values[:2] if set(values).isdisjoint(phases.drawn) else ())]
    if "objective" in stored and not np.any(dataset.coords.get("alpha", 1)):
        stored = [name for name in stored if name != "test_error"]  # the same picture
    abscissas = [name for dim, name in ABSCISSAS.items() if dim in dataset.dims]
    stored = [name for name in stored if name not in abscissas] or stored
    ordered = dict.fromkeys([*(name for name in _FIRST_FIGURES if name in stored), *stored])
    return list(ordered)[:_MOST_FIGURES]


def idle_axes(dataset: xr.Dataset) -> set[str]:
    """The axes along which every figure would repeat itself."""
    return set.intersection(*(repeating_axes(dataset, name) for name in names(dataset)))


def checked_roles(dataset: xr.Dataset, asked: Roles) -> Roles:
    given = (asked.x, asked.y, asked.rows, asked.cols)
    roles = Roles(*(name and axis_name(dataset, name) for name in given))
    for name in roles.taken():
        if roles.taken().count(name) > 1:
            raise InputError(f"{name} is given twice among --x, --y, --rows and --cols")
    return roles


def arrange(dataset: xr.Dataset, asked: Roles, listed: Collection[str] = ()) -> Arrangement:
    """Fill the roles that were not `asked` for. An axis whose values a user `listed` is shown."""
    lengths = sizes(dataset)
    averaged = ("repeat",) if "repeat" in lengths and "repeat" not in asked.taken() else ()
    idle = idle_axes(dataset) - set(listed)
    free = [d for d, n in lengths.items() if n > 1 and d not in (*asked.taken(), *averaged)]
    free.sort(key=lambda dim: (dim in idle, -_merit(dataset, dim)))
    x, y = _choose_plane(dataset, asked, free, idle)
    facets = [dim for dim in lengths if dim in free and dim not in (x, y, *idle)]
    rows, cols = asked.rows, asked.cols
    if rows is None and len(facets) > (cols is None):
        rows = facets.pop(0)
    if cols is None and facets:
        cols = facets.pop(0)
    if asked.rows is asked.cols is None and rows and cols and lengths[rows] > lengths[cols]:
        rows, cols = cols, rows  # a page is wider than it is tall
    return Arrangement(x, y, rows, cols, _as_curves(dataset, x, y), averaged)


def _merit(dataset: xr.Dataset, dim: str) -> float:
    if dim in ABSCISSAS:
        return np.inf
    return min(dataset.sizes[dim], _WELL_RESOLVED) if is_numeric(dataset[dim]) else 0


def _choose_plane(
    dataset: xr.Dataset, asked: Roles, free: list[str], idle: set[str]
) -> tuple[str, str | None]:
    spare = [dim for dim in sizes(dataset) if dim not in asked.taken()]
    if asked.x is None and not spare:
        raise InputError("no axis is left for x: give --x, or fewer of --y, --rows and --cols")
    x = asked.x or ([dim for dim in free if dim not in OWN_DIMS] or spare)[0]
    others = [dim for dim in free if dim not in (x, *OWN_DIMS, *idle)]
    if asked.y is not None or not others:
        own = (dim for dim in free if dim in OWN_DIMS)  # one panel shows all its values at once
        return x, asked.y or next(own, None)
    y = others[0]
    if _as_curves(dataset, x, y):
        return x, "activation" if "activation" in others else y
    order = list(sizes(dataset))
    return (y, x) if asked.x is None and order.index(y) < order.index(x) else (x, y)


def _as_curves(dataset: xr.Dataset, x: str, y: str | None) -> bool:
    if y is None or y in OWN_DIMS:
        return True
    coarse = dataset.sizes[y] < _FEWEST_FOR_A_MAP or not is_numeric(dataset[y])
    return not has_phases(dataset) and (coarse or x in ABSCISSAS)


def choose_values(
    dataset: xr.Dataset,
    arrangement: Arrangement,
    listed: Collection[str],
    pages: int,
    most_decoded: int,
) -> Picks:
    """The cells to draw, on at most `pages` pages a variable unless a user `listed` more values."""
    choices = {dim: _distinct(dataset, dim, arrangement, listed) for dim in sizes(dataset)}
    counts = {dim: index.size for dim, index in choices.items()}
    for dim, most in _limits(arrangement).items():
        counts[dim] = counts[dim] if dim in listed else min(counts[dim], most)
    paged = arrangement.paged(dataset)
    facets = [dim for dim in (arrangement.rows, arrangement.cols) if dim is not None]
    by_page, by_panel = ({dim: 1 for dim in dims if dim not in listed} for dims in (paged, facets))
    resolved = dict.fromkeys([arrangement.x] if arrangement.as_curves else arrangement.plane, 1)
    counts = cut_until(lambda cut: prod(cut[dim] for dim in paged) <= pages, counts, by_page)
    needed = dataset[evidence(dataset, figure_variables(dataset))]
    counts = within_read_limit(
        needed, counts, by_page, by_panel, resolved, most_decoded=most_decoded
    )
    most_cells = _most_cells(dataset)
    counts = cut_until(
        lambda cut: (
            prod(cut.values()) <= most_cells or max(map(cut.__getitem__, resolved)) <= _COARSEST
        ),
        counts,
        resolved,
    )
    return {dim: index[spread(dataset[dim][index], counts[dim])] for dim, index in choices.items()}


def _most_cells(dataset: xr.Dataset) -> float:
    """Fewer, if a figure's variable was not stored and is slow to solve."""
    if set(figure_variables(dataset)) <= set(names(dataset)):
        return _MOST_CELLS
    return min(_MOST_CELLS, _MOST_SECONDS / origin_of(dataset).seconds)


def _limits(arrangement: Arrangement) -> dict[str, int]:
    wrapped = arrangement.rows is None and arrangement.cols is not None
    limits = {
        arrangement.rows: _MOST_ROWS,
        arrangement.cols: _MOST_WRAPPED if wrapped else _MOST_COLUMNS,
        arrangement.x: _MOST_ALONG_A_CURVE if arrangement.as_curves else _MOST_ALONG_A_MAP,
        arrangement.y: _MOST_CURVES if arrangement.as_curves else _MOST_ALONG_A_MAP,
    }
    return {dim: most for dim, most in limits.items() if dim is not None}


def _distinct(
    dataset: xr.Dataset, dim: str, arrangement: Arrangement, listed: Collection[str]
) -> np.ndarray:
    """The indices along `dim` whose panels differ from each other."""
    everything = np.arange(dataset.sizes[dim])
    if dim in (*arrangement.plane, *listed):
        return everything
    origin = origin_of(dataset)
    if (alike := alike_values(origin.given).get(dim)) is not None:
        return everything[~alike | (alike.cumsum() == 1)]
    if dim in idle_axes(dataset) and dim not in (arrangement.rows, arrangement.cols):
        return spread(dataset[dim], 1)
    return everything
