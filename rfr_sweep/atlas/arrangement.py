"""Choosing what the figures show: the variables, the role of each axis, and which of its values."""

from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, replace
from itertools import combinations
from math import prod

import numpy as np
import xarray as xr

from rfr_sweep.errors import InputError
from rfr_sweep.results.axes import is_numeric
from rfr_sweep.results.lattice import Picks, cut_until, spread
from rfr_sweep.results.reading import within_read_limit
from rfr_sweep.results.result import Result
from rfr_sweep.tasks.traits import alike_values
from rfr_sweep.variables import ABSCISSAS, INPUTS

_FIRST_FIGURES = ["best_lam", "objective", "test_error", "sensitivity", "excess"]
_MOST_FIGURES = 6

_WELL_RESOLVED = 16  # values, from which one axis is as good as another for x or y
_FEWEST_FOR_A_MAP = 8  # below this, values along y are easier to read as curves
_MOST_ROWS, _MOST_COLUMNS, _MOST_WRAPPED, _MOST_CURVES = 4, 5, 12, 7
_PAGES, _FEW_NAMES = 3, 8
_MOST_ALONG_A_MAP, _MOST_ALONG_A_CURVE, _MOST_CELLS = 1024, 4096, 6 * 10**6
_MOST_SECONDS, _COARSEST = 20, 48  # of solving, by the task's estimate; values along x and y


@dataclass(frozen=True)
class Limits:
    """How much an atlas reads, solves and writes, however large its store."""

    cells_decoded: int = 2 * 10**8  # for one output file, over all its variables
    page_bytes: int = 29 * 10**6
    page_phases: int = 10**8  # cells, of a byte each in the browser
    # Points that are solved for boundaries.csv. A store too large to search is slow to read too.
    points_for_the_store: int = 15 * 10**7
    points_for_a_part: int = 5 * 10**7
    seconds_per_point: float = 1e-7  # by a task's estimate. A slower point counts as several.
    planes_followed: int = 256  # to their special points, unless the figures show more
    panels_drawn_here: int = 23  # more are worth a second process, on a second core


@dataclass(frozen=True)
class Roles:
    """The axes across a panel, up it (or from curve to curve), from panel to panel, and by hue."""

    x: str | None = None
    y: str | None = None
    row: str | None = None
    col: str | None = None
    hue: str | None = None

    def given(self) -> dict[str, str]:
        return {role: name for role, name in asdict(self).items() if name is not None}

    def taken(self) -> list[str]:
        return list(self.given().values())

    def checked(self, result: Result) -> "Roles":
        """With the result's own name for each axis. No axis may have two roles."""
        roles = {role: result.axis_name(name) for role, name in self.given().items()}
        for (one, name), (other, again) in combinations(roles.items(), 2):
            if name == again:
                raise InputError(f"{name} is given twice: {one} and {other} are both {name}")
        return Roles(**roles)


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

    def paged(self, dims: Iterable[str]) -> list[str]:
        """The axes that are fixed within a page."""
        within = (*self.plane, self.rows, self.cols, *self.averaged)
        return [dim for dim in dims if dim not in within]


def figure_variables(result: Result) -> list[str]:
    stored = result.names
    if phases := result.phases:
        values = [name for name in stored if name not in result.regime_outputs]
        return [*phases.drawn, *(values[:2] if set(values).isdisjoint(phases.drawn) else ())]
    if "objective" in stored and not np.any(result.dataset.coords.get("alpha", 1)):
        stored = [name for name in stored if name != "test_error"]  # the same picture
    abscissas = [name for dim, name in ABSCISSAS.items() if dim in result.sizes]
    stored = [name for name in stored if name not in abscissas] or stored
    ordered = dict.fromkeys([*(name for name in _FIRST_FIGURES if name in stored), *stored])
    return list(ordered)[:_MOST_FIGURES]


def idle_axes(result: Result) -> set[str]:
    """The axes along which every figure would repeat itself."""
    return set.intersection(*(result.repeating_axes(name) for name in result.names))


def arrange(result: Result, asked: Roles, listed: Collection[str] = ()) -> Arrangement:
    """Fill the roles that were not `asked` for. An axis whose values a user `listed` is shown."""
    lengths = result.sizes
    averaged = ("repeat",) if "repeat" in lengths and "repeat" not in asked.taken() else ()
    idle = idle_axes(result) - set(listed)
    free = [d for d, n in lengths.items() if n > 1 and d not in (*asked.taken(), *averaged)]
    free.sort(key=lambda dim: (dim in idle, -_merit(result, dim)))
    x, y = _choose_plane(result, asked, free, idle)
    facets = [dim for dim in lengths if dim in free and dim not in (x, y, *idle)]
    rows, cols = asked.row, asked.col
    if rows is None and len(facets) > (cols is None):
        rows = facets.pop(0)
    if cols is None and facets:
        cols = facets.pop(0)
    if asked.row is asked.col is None and rows and cols and lengths[rows] > lengths[cols]:
        rows, cols = cols, rows  # a page is wider than it is tall
    return Arrangement(x, y, rows, cols, _as_curves(result, x, y), averaged)


def _merit(result: Result, dim: str) -> float:
    if dim in ABSCISSAS:
        return np.inf
    return min(result.sizes[dim], _WELL_RESOLVED) if is_numeric(result.dataset[dim]) else 0


def _choose_plane(
    result: Result, asked: Roles, free: list[str], idle: set[str]
) -> tuple[str, str | None]:
    spare = [dim for dim in result.sizes if dim not in asked.taken()]
    if asked.x is None and not spare:
        raise InputError("no axis is left for x: give --x, or fewer of --y, --rows and --cols")
    x = asked.x or ([dim for dim in free if dim not in result.own_dims] or spare)[0]
    others = [dim for dim in free if dim not in (x, *result.own_dims, *idle)]
    if asked.y is not None or not others:
        own = (dim for dim in free if dim in result.own_dims)  # a panel shows all its values
        return x, asked.y or next(own, None)
    y = others[0]
    if _as_curves(result, x, y):
        return x, "activation" if "activation" in others else y
    order = list(result.sizes)
    return (y, x) if asked.x is None and order.index(y) < order.index(x) else (x, y)


def _as_curves(result: Result, x: str, y: str | None) -> bool:
    if y is None or y in result.own_dims:
        return True
    coarse = result.sizes[y] < _FEWEST_FOR_A_MAP or not is_numeric(result.dataset[y])
    return not result.phases and (coarse or x in ABSCISSAS)


def choose_values(
    result: Result,
    arrangement: Arrangement,
    listed: Collection[str],
    pages: int | None,
    most_decoded: int,
) -> Picks:
    """The cells to draw, on at most `pages` pages a variable unless a user `listed` more values."""
    choices = {dim: _distinct(result, dim, arrangement, listed) for dim in result.sizes}
    counts = {dim: index.size for dim, index in choices.items()}
    paged = arrangement.paged(result.sizes)
    listed = {*listed, *_few_names(result) - set(paged if pages else ())}
    for dim, most in _limits(arrangement).items():
        counts[dim] = counts[dim] if dim in listed else min(counts[dim], most)
    facets = [dim for dim in (arrangement.rows, arrangement.cols) if dim is not None]
    by_page, by_panel = ({dim: 1 for dim in dims if dim not in listed} for dims in (paged, facets))
    resolved = dict.fromkeys([arrangement.x] if arrangement.as_curves else arrangement.plane, 1)
    most_pages = pages or _PAGES
    counts = cut_until(lambda cut: prod(cut[dim] for dim in paged) <= most_pages, counts, by_page)
    needed = result.evidence(figure_variables(result))
    counts = within_read_limit(
        needed, counts, by_page, by_panel, resolved, most_decoded=most_decoded
    )
    most_cells = _most_cells(result)
    counts = cut_until(
        lambda cut: (
            prod(cut.values()) <= most_cells or max(map(cut.__getitem__, resolved)) <= _COARSEST
        ),
        counts,
        resolved,
    )
    return {
        dim: index[spread(result.dataset[dim][index], counts[dim])]
        for dim, index in choices.items()
    }


def _few_names(result: Result) -> set[str]:
    """Short axes of names, as of activations. Unlike a number, none stands for its neighbour."""
    named = (dim for dim in result.sizes if dim in INPUTS and INPUTS[dim].is_labelled)
    return {dim for dim in named if result.sizes[dim] <= _FEW_NAMES}


def _most_cells(result: Result) -> float:
    """Fewer, if a figure's variable was not stored and is slow to solve."""
    if set(figure_variables(result)) <= set(result.names):
        return _MOST_CELLS
    return min(_MOST_CELLS, _MOST_SECONDS / result.origin.seconds_per_point(result.inputs))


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
    result: Result, dim: str, arrangement: Arrangement, listed: Collection[str]
) -> np.ndarray:
    """The indices along `dim` whose panels differ from each other."""
    everything = np.arange(result.sizes[dim])
    if dim in (*arrangement.plane, *listed):
        return everything
    if (alike := alike_values(result.given).get(dim)) is not None:
        return everything[~alike | (alike.cumsum() == 1)]
    if dim in idle_axes(result) and dim not in (arrangement.rows, arrangement.cols):
        return spread(result.dataset[dim], 1)
    return everything
