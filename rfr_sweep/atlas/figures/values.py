"""The numbers that the figures of one variable show."""

import numpy as np
import xarray as xr

from rfr_sweep.atlas.arrangement import Arrangement
from rfr_sweep.results.lattice import spread
from rfr_sweep.results.result import Result, regime_of
from rfr_sweep.results.status import status_of
from rfr_sweep.variables import ABSCISSAS, Phase

# Variables beside the one that is drawn.
STATUS, ERROR, DRAWS = "status", "standard_error", "draws"


def figure_values(cells: Result, arrangement: Arrangement, name: str) -> xr.Dataset:
    """One variable with what it takes to draw it, and without the panels that would repeat."""
    label = cells.phases and cells.phases.label
    kept = [key for key in cells.names if key in (name, ABSCISSAS.get(arrangement.x), label)]
    values = cells.dataset[kept].assign({STATUS: status_of(cells, name)})
    for dim in cells.repeating_axes(name) - cells.rescaling_axes:  # those, only on request
        if dim in cells.sizes and dim not in arrangement.plane:
            values = values.isel({dim: spread(cells.dataset[dim], 1)})
    foreign = cells.foreign_dims(name) - {arrangement.x}
    values = values.isel(dict.fromkeys(foreign, 0), drop=True, missing_dims="ignore")
    return _averaged(_without_blank_panels(values, arrangement, name), arrangement, name)


def _without_blank_panels(values: xr.Dataset, arrangement: Arrangement, name: str) -> xr.Dataset:
    """Leave out the rows, columns and pages in which all is undefined, as derivatives at λ = 0."""
    for dim in set(values.dims) - {*arrangement.plane, *arrangement.averaged}:
        blank = is_undefined(values, name).all(
            [other for other in values[name].dims if other != dim]
        )
        if not blank.all():
            values = values.isel({dim: ~blank.values})
    return values


def regimes_in(values: xr.Dataset, label: str | None) -> xr.DataArray:
    return regime_of(values[STATUS], values[label].fillna(0) if label else None)


def is_undefined(values: xr.Dataset, name: str) -> xr.Variable:
    status = values.variables[STATUS]
    missing = values.variables[name].isnull() | (status == Phase.UNDEFINED.value)
    return missing & (status != Phase.NOT_COMPUTED.value)


def _averaged(values: xr.Dataset, arrangement: Arrangement, name: str) -> xr.Dataset:
    for dim in arrangement.averaged:
        count = values[name].count(dim)
        mean = values[name].sum(dim) / count.where(count > 0)
        squares = ((values[name] - mean) ** 2).sum(dim)
        error = (squares / (count * (count - 1)).where(count > 1)) ** 0.5
        averages = {name: mean, ERROR: error, DRAWS: count, STATUS: values[STATUS].max(dim)}
        values = xr.Dataset(averages, attrs=values.attrs)
    return values


def draws_note(values: xr.Dataset, with_errors: bool) -> list[str]:
    """How many draws the means are of. In an unfinished run that differs from cell to cell."""
    counts = values[DRAWS].values if DRAWS in values else np.zeros(1)
    if not counts.any():
        return []
    fewest, most = counts[counts > 0].min(), counts.max()
    if most == 1:
        return ["1 draw"]
    number = f"{most}" if fewest == most else f"{fewest} to {most}"
    return [f"mean{' ± standard error' if with_errors else ''} of {number} draws"]
