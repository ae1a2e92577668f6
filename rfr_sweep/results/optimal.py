"""From a result of `optimize` to the activations that it describes."""

from math import prod

import numpy as np
import pandas as pd
import xarray as xr

from rfr_sweep.activations import Activation
from rfr_sweep.api.realising import optimal_activations
from rfr_sweep.errors import InputError
from rfr_sweep.results.agreement import confirm
from rfr_sweep.results.axes import value_labels
from rfr_sweep.results.origin import origin_of
from rfr_sweep.results.result import Result, prepared
from rfr_sweep.results.status import completed, status
from rfr_sweep.variables import PHASE_NAMES, Phase

MOST_CELLS = 2**20

_REMEDIES = {
    Phase.NOT_COMPUTED: "finish the run, or select the cells that it has",
    Phase.UNDEFINED: "λ = 0 with ψ₁ = ψ₂ has no optimum, so select the other cells",
}


def optimal_activation(best: xr.Dataset) -> Activation | xr.DataArray:
    """The activations that a result of `optimize` describes, for `evaluate` and `simulate`.

    At the same inputs, each has at most 1.001 times the optimum's objective, plus 1e-9 of the
    target's mean square. That holds also where the optimum is only a limit, with an infinite μ.
    At λ = 0, `linear` gives the exactly linear activation, which may do better.

    Parameters:
        best: a result, a store or a selection of either, with any outputs and up to 2²⁰ cells.
            The cells are solved again, so none may be `undefined` or `not_computed`.

    Returns:
        An `Activation` for one point, whose `realisation` is the function. For more, a DataArray
        of them with the result's labels, by which `evaluate` and `simulate` pair them.

    >>> import rfr_sweep as rfr
    >>> point = {"d": 12, "psi1": 1.1, "psi2": 20, "lam": 1, "f1": 1, "f2": 0.2, "tau": 0.1}
    >>> best = rfr.optimize(**point, variance="free")
    >>> found = rfr.evaluate(rfr.optimal_activation(best), **point)
    >>> float(best.mu1), round(float(best.objective), 4), round(float(found.objective), 4)
    (inf, 0.0422, 0.0422)
    """
    result = prepared(best)
    if (realisation := result.origin.kind.realisation) is None:
        raise InputError(
            f"optimal_activation needs a result of optimize, not of {result.origin.kind.name}"
        )
    sizes = {dim: best.sizes[dim] for dim in result.sizes if dim not in result.own_dims}
    if (cells := prod(sizes.values())) > MOST_CELLS:
        raise InputError(
            f"the result has {cells:,} cells, and optimal_activation takes up to {MOST_CELLS:,}: "
            "select some with sel or isel"
        )
    confirm(result)
    _require_optima(result.read({}))
    # `prepared` sorts the axes, and the answer keeps the order of the user's.
    stacked = [dim for dim in sizes if isinstance(best.indexes.get(dim), pd.MultiIndex)]
    plan = origin_of(best.reset_index(stacked)).plan
    found = xr.Variable(tuple(plan.sizes), optimal_activations(plan, realisation)).set_dims(sizes)
    if not sizes:
        return found.values.item()  # type: ignore[no-any-return]
    labels = best.drop_dims(set(best.dims) - set(sizes)).coords
    return xr.DataArray(found.values.copy(), labels, tuple(sizes), "activation")


def _require_optima(cells: Result) -> None:
    phases = status(completed(cells, ["phase"]))
    for phase, remedy in _REMEDIES.items():
        if len(places := np.argwhere(phases.values == phase)):
            first = cells.dataset.isel(dict(zip(phases.dims, places[0], strict=True)))
            place = ", ".join(f"{name} = {value_labels(first[name])[0]}" for name in cells.inputs)
            raise InputError(
                f"the result is {PHASE_NAMES[phase]} in {len(places):,} of its {phases.size:,} "
                f"cells, first at {place}: {remedy}"
            )
