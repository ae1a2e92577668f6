"""What a small, fixed probe of the rows shows: which scale suits them, and what rounding spoils."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from rfr_sweep.activations import Activation
from rfr_sweep.models.data.rows import Rows, drawn_rows
from rfr_sweep.simulation.user_data import SCALINGS, UserData
from rfr_sweep.tables.names import listed
from rfr_sweep.tables.sizes import spreads
from rfr_sweep.text import choice
from rfr_sweep.variables import Floats

AUTO, DEFAULT_SCALE = "auto", "global"

_PROBE_ROWS, _PROBE_WIDTH = 400, 256
_PROBE_ACTIVATIONS = ("linear", "softplus", "relu")  # straight, smoothly bent, and kinked
_CLEAR_GAIN = 0.05
_EXACT_FIT = 1e-9  # of the target's variance. Errors below it differ by rounding.
_ALIKE_COLUMNS = 1.25  # the largest size over the least. Up to it, the two scales are nearly one.
_UNEVEN_COLUMNS, _SMALL_RIDGE = 1e3, 1e-8  # beyond both, the kernel's eigenvalues are rounding


def read_scale(typed: Any) -> str | None:
    return None if typed is None else choice("scale", typed, [*SCALINGS, AUTO])


def with_scale(source: UserData, asked: str | None) -> UserData:
    """The same rows at the scale that was `asked` for, or that "auto" chooses."""
    scale = asked or DEFAULT_SCALE
    if asked == AUTO:
        scale = "columns" if _gain_by_columns(source) > 0 else "global"
    return source.at_scale(scale, asked)


def default_scale_notes(source: UserData) -> list[str]:
    """A warning, if no scale was given and the default one is clearly the worse."""
    if source.asked_scale or _unevenness(_probe(source)) <= _ALIKE_COLUMNS:
        return []
    if (gain := _gain_by_columns(source)) < _CLEAR_GAIN:
        return []
    return [
        f"The columns differ in size, and scaling each by itself predicts an error "
        f"{min(gain, 0.99):.0%} lower than the default scale does. Give --scale auto "
        "(scale='auto') or --scale columns, or --scale global to keep the default."
    ]


def small_ridge_notes(rows: Rows, least_ridge: float) -> list[str]:
    """A warning, if down to that ridge the small columns are lost in the rounding of the large."""
    if rows.source.scale == "columns" or least_ridge >= (limit := _small_ridge(rows)):
        return []
    if (ratio := _unevenness(_probe(rows.source))) <= _UNEVEN_COLUMNS:
        return []
    return [
        f"One column varies {ratio:.2g} times as much as another, so rounding makes the estimate "
        f"unreliable for lam below about {limit:.0e}. Give scale='columns', or check with simulate."
    ]


def smooth_kernel_notes(
    rows: Rows, activations: Iterable[Activation], size: float, least_ridge: float
) -> list[str]:
    """A warning, if on the probe a kernel has fewer eigenvalues above rounding than a fit uses.

    `size` is the most degrees of freedom that a model has: the lesser of its N and n.
    """
    from rfr_sweep.models.data.shelf import estimate_for  # SciPy is slow to import

    if least_ridge >= (limit := _small_ridge(rows)):
        return []
    probe = _probe(rows.source)
    size = min(size, probe.used - 1)
    lost = [
        a.name for a in activations if estimate_for(probe, a).rests_on_rounding(size, least_ridge)
    ]
    note = (
        f"The rows span too few directions for {listed(lost)}, so rounding makes the estimate "
        f"unreliable for lam below about {limit:.0e}. Raise lam, or check with simulate."
    )
    return [note] if lost else []


def _small_ridge(rows: Rows) -> float:
    x = _probe(rows.source).sample().x_train
    return float(_SMALL_RIDGE * np.sum(np.mean(x * x, axis=0)))


def _probe(source: UserData) -> Rows:
    return Rows(source, drawn_rows(source.n_unreserved, _PROBE_ROWS, seed=0), seed=0)


def _unevenness(rows: Rows) -> float:
    x = rows.source.examples().x[rows.picks].astype(float)
    widths = spreads(x)
    varying = widths > 0
    sizes: Floats = (x[:, varying] / widths[varying]).std(axis=0) * widths[varying]
    return float(sizes.max() / sizes.min()) if len(sizes) else 1.0


def _gain_by_columns(source: UserData) -> float:
    """The share of the predicted error at the scale "global" that "columns" saves."""
    from rfr_sweep.models.data.shelf import estimate_for  # SciPy is slow to import

    def least_error(scale: str) -> float:
        rows = _probe(replace(source, scale=scale))
        estimates = (estimate_for(rows, Activation.named(name)) for name in _PROBE_ACTIVATIONS)
        return min(max(e.tuned(_PROBE_WIDTH)[1], _EXACT_FIT * e.mean_square) for e in estimates)

    if not spreads(source.examples().y[_probe(source).picks]):
        return 0.0
    return 1 - least_error("columns") / least_error("global")
