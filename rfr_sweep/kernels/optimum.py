"""The optimal activation on a block of points: sends each regime's rows to its kernels."""

from typing import Any

import numpy as np

from rfr_sweep.kernels import Method
from rfr_sweep.kernels.cuda import require_gpu
from rfr_sweep.kernels.minimum.curves import Curves, kind_of, regimes
from rfr_sweep.kernels.minimum.details import Details, critical_points, details
from rfr_sweep.kernels.minimum.rescale import rescale, without_noise_axes
from rfr_sweep.kernels.minimum.results import Optima
from rfr_sweep.kernels.minimum.ridgeless import (
    optima_of_long_rows,
    optima_of_short_rows,
    ridgeless_phases,
)
from rfr_sweep.kernels.minimum.scan import scanned_optima
from rfr_sweep.kernels.minimum.walk import walked_optima
from rfr_sweep.kernels.simd.batches import Settings
from rfr_sweep.kernels.simd.lanes import LANES
from rfr_sweep.kernels.simd.table import Table, wanted
from rfr_sweep.theory.curves.curve import AnyCurve, Curve
from rfr_sweep.theory.curves.fixed_shape import FixedShape
from rfr_sweep.theory.curves.ridgeless import Ridgeless
from rfr_sweep.variables import Arrays, Floats, psi1_of


def fill_optimum(inputs: Arrays, out: Arrays, device: str = "cpu", method: Method = "walk") -> None:
    """Fill `out` with the optimum. The scale is free unless `inputs` has a `variance`.

    `method` searches the curves at λ > 0 if each has one setting. With more, the scan does.
    """
    distinct = without_noise_axes(inputs)
    if distinct is None:
        _fill_distinct(inputs, out, device, method)
        return
    shape = Table.of(distinct).shape
    unscaled = {k: np.empty(shape + v.shape[len(shape) :], v.dtype) for k, v in out.items()}
    _fill_distinct(distinct, unscaled, device, method)
    rescale(inputs, unscaled, out)


def best_ridge(inputs: Arrays) -> Floats:
    """The best λ of the activations that `inputs` has as `mu1_sq` and `mu_star_sq`."""
    inputs = without_noise_axes(inputs) or inputs
    table, mu1_sq = Table.of(inputs), inputs["mu1_sq"]
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        q = inputs["mu_star_sq"] / mu1_sq
    # With no linear part t stays 0, where every risk grows as λ falls.
    has_linear_part = q < 1e150
    psi1, psi2, q = map(
        table.per_row, (psi1_of(inputs), inputs["psi2"], np.where(has_linear_part, q, 0))
    )
    curves = Curves(np.arange(len(q)), psi1, psi2, q, np.ones_like(q))
    mu1_at_unit_ridge = np.empty(table.shape)
    with table.flat({"mu1": mu1_at_unit_ridge}) as flat:
        _find_optima(kind_of(FixedShape), curves, table.settings(inputs), flat, "walk")
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(has_linear_part, mu1_sq / mu1_at_unit_ridge**2, np.inf)


def _fill_distinct(inputs: Arrays, out: Arrays, device: str, method: Method) -> None:
    table = Table.of(inputs)
    if any(name in out for name in Details._fields):
        out = {"t": np.empty(table.shape), "y": np.empty(table.shape), **out}
    optima = {name: array for name, array in out.items() if name in Optima._fields}
    if device == "cuda":
        require_gpu()
        from rfr_sweep.kernels.cuda.launch import optimum_launch, run_launch

        run_launch(optimum_launch(inputs), optima)
    elif optima:
        settings = table.settings(inputs)
        with table.flat(optima) as flat:
            for kind, curves in regimes(inputs, table):
                _find_optima(kind, curves, settings, flat, method)
    if len(optima) < len(out):
        _describe(inputs, out)


def search_curves(
    kind: AnyCurve, curves: Any, settings: Settings, flat: Arrays, method: Method, is_linear: bool
) -> None:
    """Fill `flat` for the curves of any model. `is_linear` says that all their activations are."""
    optima = Optima(*wanted(Optima._fields, flat))
    is_phase_alone = flat.keys() == {"phase"} and not is_linear
    if settings.columns > 1 or method == "scan":
        scanned_optima(kind, curves, settings, is_phase_alone, optima)
    else:
        walked_optima(kind, curves, settings, bool(settings.alpha.any()), is_phase_alone, optima)


def _find_optima(
    kind: Curve, curves: Curves, settings: Settings, flat: Arrays, method: Method
) -> None:
    optima = Optima(*wanted(Optima._fields, flat))
    if not isinstance(kind, Ridgeless):
        search_curves(kind, curves, settings, flat, method, isinstance(kind, FixedShape))
    elif flat.keys() == {"phase"}:
        ridgeless_phases(curves, settings, optima.phase)
    elif 2 * settings.columns > LANES:  # then a batch has one curve
        optima_of_long_rows(curves, settings, optima, flat.keys() == {"phase", "objective"})
    else:
        optima_of_short_rows(curves, settings, optima)


def _describe(inputs: Arrays, out: Arrays) -> None:
    """Fill the outputs that follow from the optimum's `t` and `y`, and the critical points."""
    table = Table.of(inputs)
    settings = table.settings(inputs)
    with table.flat({k: v for k, v in out.items() if k not in Optima._fields}) as flat:
        for kind, curves in regimes(inputs, table):
            if "y" in out:
                optima = table.per_point(out["t"]), table.per_point(out["y"])
                details(kind, curves, settings, optima, Details(*wanted(Details._fields, flat)))
            if "critical_t" in out:
                roots = flat["critical_t"].reshape(-1, out["critical_t"].shape[-1])
                critical_points(kind, curves, settings, roots)
