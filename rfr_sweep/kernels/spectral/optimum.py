"""The best activation, or the best ridge, of lists of blocks on a block of points."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.kernels import Method
from rfr_sweep.kernels.minimum.rescale import rescale, without_noise_axes
from rfr_sweep.kernels.optimum import search_curves
from rfr_sweep.kernels.simd.table import Table
from rfr_sweep.kernels.spectral.cases import SpectralCurves, kind_of
from rfr_sweep.kernels.spectral.evaluate import relative_powers, rows_by_list
from rfr_sweep.theory.curves.curve import FREE_VARIANCE
from rfr_sweep.theory.spectral.state import NULL_EIGENVALUE, Blocks
from rfr_sweep.variables import Arrays, Floats, psi1_of


def fill_optimum(
    lists: Sequence[Blocks],
    which: NDArray[Any],
    inputs: Arrays,
    out: Arrays,
    method: Method = "walk",
) -> None:
    """The lists are those of σ(x) = x. The scale is free unless `inputs` has a `variance`."""
    inputs = {**inputs, "which": which}
    if (distinct := without_noise_axes(inputs)) is None:
        _search(lists, inputs, out, method)
        return
    unscaled = {name: np.empty(Table.of(distinct).shape, a.dtype) for name, a in out.items()}
    _search(lists, distinct, unscaled, method)
    rescale(inputs, unscaled, out)


def best_ridge(lists: Sequence[Blocks], which: NDArray[Any], inputs: Arrays) -> Floats:
    """The best λ. Where the blocks hold none of the target, every risk grows as λ falls."""
    linear, quadratic, nu, _ = relative_powers(inputs)
    parts = {"linear": linear, "quadratic": quadratic} if quadratic.any() else {}
    with np.errstate(divide="ignore", invalid="ignore"):
        problems = {"psi1": psi1_of(inputs), "psi2": inputs["psi2"], "which": which, **parts}
        problems |= {"lam": np.ones((1,) * nu.ndim), "snr": 1 / nu, "alpha": inputs["alpha"]}
        size = np.empty(Table.of(problems).shape)
        _search(lists, problems, {"mu1": size}, "scan")
        mass, *reach = np.array([_reach(blocks) for blocks in lists]).T[:, which]
        return np.where(reach[0] * linear + reach[1] * quadratic > 0, mass / size**2, np.inf)


def _reach(blocks: Blocks) -> tuple[float, float, float]:
    """Σ ρ e, and how much of each part of the target lies in blocks that can be fitted."""
    fitted = blocks.table[blocks.table[:, 0] > NULL_EIGENVALUE]
    return blocks.mass * blocks.unit, fitted[:, 2].sum(), fitted[:, 7].sum()


def _search(lists: Sequence[Blocks], inputs: Arrays, out: Arrays, method: Method) -> None:
    table = Table.of(inputs)
    columns = psi1_of(inputs), inputs["psi2"], inputs["lam"], inputs.get("variance", FREE_VARIANCE)
    parts = inputs.get("linear", 1.0), inputs.get("quadratic", 0.0)
    numbers, settings = list(map(table.per_row, (*columns, *parts))), table.settings(inputs)
    keeps_shape = (table.per_row(inputs["lam"]) > 0) & ("variance" not in inputs)
    with table.flat(out) as flat:
        for blocks, rows in rows_by_list(lists, table.per_row(inputs["which"])):
            for fixed_shape in (False, True):
                if len(chosen := rows[keeps_shape[rows] == fixed_shape]):
                    curves = SpectralCurves(chosen, *numbers)
                    kind = kind_of(blocks, fixed_shape)
                    search_curves(kind, curves, settings, flat, method, fixed_shape)
