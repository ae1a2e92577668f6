"""Which activation wins in each cell of a result, and by how much."""

import numpy as np
import xarray as xr

from rfr_sweep.results.result import Result
from rfr_sweep.results.status import status_of
from rfr_sweep.variables import Phase

AXIS = "activation"
NO_WINNER, TIE = -1, -2  # in place of an activation's index

_SCORES = ("objective", "test_error")
_SAME = 1e-6  # relative. Stored floats may have no more digits.
_STANDARD_ERRORS = 2


def score_of(dataset: xr.Dataset) -> str | None:
    """The stored output by which activations compete, if there is one and they are several."""
    if dataset.sizes.get(AXIS, 1) < 2:
        return None
    return next((name for name in _SCORES if name in dataset.data_vars), None)


def winners(
    scores: xr.DataArray, draws: str | None = "repeat", digits: float = np.inf
) -> xr.Dataset:
    """The `winner`, as an index along `activation`, and the `margin`: runner-up/winner − 1.

    There is no winner where a score is NaN, because that activation might have won. Along `draws`
    the means compete, over the draws that all have. A lead within two standard errors is a tie,
    and so is one that rounding to `digits` could have made.

    >>> found = winners(xr.DataArray([[3, 2, 8], [1, 1, 2], [1, np.nan, 2]], dims=("x", AXIS)))
    >>> found.winner.values.tolist(), found.margin.values.tolist()
    ([1, -2, -1], [0.5, 0.0, nan])
    """
    if draws not in scores.dims:
        scores = scores.expand_dims(draws := "draw")
    scores = scores.transpose(..., draws, AXIS)
    values = scores.values.astype(np.float64)
    whole = ~np.isnan(values).any(axis=-1, keepdims=True)
    values, count = np.where(whole, values, 0), whole.sum(axis=-2)
    with np.errstate(divide="ignore", invalid="ignore"):
        means = values.sum(axis=-2) / count
        leaders = np.argsort(means, axis=-1, kind="stable")[..., :2]
        best, second = np.moveaxis(np.take_along_axis(means, leaders, -1), -1, 0)
        margin = np.where(second == best, 0, (second - best) / np.abs(best))
        # Activations share their random numbers, so it is the differences that vary least.
        leads = np.diff(np.take_along_axis(values, leaders[..., None, :], -1))
        squares = np.sum((leads - (second - best)[..., None, None]) ** 2, axis=-2, where=whole)
        error = np.sqrt(squares / (count * (count - 1)))[..., 0]
        is_tie = (margin <= _SAME + 10 ** (1 - digits)) | (
            second - best <= _STANDARD_ERRORS * error
        ) & (error < np.inf)
    winner = np.where(np.isnan(margin), NO_WINNER, np.where(is_tie, TIE, leaders[..., 0]))
    cells = scores.isel({draws: 0, AXIS: 0}, drop=True)
    return xr.Dataset(
        {"winner": (cells.dims, winner), "margin": (cells.dims, margin)}, cells.coords
    )


def winner_status(cells: Result, winner: xr.DataArray) -> xr.Variable:
    """Why a cell has no `winner`: a score is still to come, or it is undefined."""
    rivals = [dim for dim in cells.sizes if dim not in winner.dims]
    is_pending = (status_of(cells, str(score_of(cells.dataset))) == Phase.NOT_COMPUTED).any(rivals)
    lacking = xr.where(is_pending, Phase.NOT_COMPUTED.value, Phase.UNDEFINED.value)
    return lacking.where(winner == NO_WINNER, Phase.LINEAR.value).variable.astype(np.int8)
