"""The range of inputs in which results hold, and the warning outside it. It needs no xarray.

The kernels take a risk beyond 1e±35 for a limit, 0 or ∞. Inside these bounds no product of the
inputs gets there by itself, which `scripts/trial --wide` checks against proofs.
"""

import warnings
from collections.abc import Iterator, Mapping
from math import hypot, inf
from typing import Any

import numpy as np

from rfr_sweep.variables import FREE

WIDEST_RATIO = 1e15  # of a width or an SNR to 1, either way
WIDEST_SCALE = 1e100  # of the inputs that have units, and are squared
LEAST_RIDGE_AT_THRESHOLD = 1e-30  # per unit of variance. At ψ₁ = ψ₂ the risks diverge as λ → 0.

_REACH = {
    **dict.fromkeys(("psi1", "ratio", "psi2", "snr"), WIDEST_RATIO),
    **dict.fromkeys(("f1", "tau", "f_star", "variance"), WIDEST_SCALE),
}

Span = tuple[float, float]  # the least and the greatest of some values


def warn_outside_range(inputs: Mapping[str, Any], stacklevel: int = 1) -> None:
    """`inputs` are checked numbers or arrays, by name. Any value may meet any of another input."""
    for fault in _faults(inputs):
        warnings.warn(
            f"{fault}, where the formulas can overflow, and results can be undefined or wrong. "
            "In the paper's model, certify holds at any input.",
            stacklevel=stacklevel + 1,
        )


def _faults(inputs: Mapping[str, Any]) -> Iterator[str]:
    spans = {name: _span(inputs[name]) for name in (*_REACH, "lam") if name in inputs}
    for name, reach in _REACH.items():
        if name in spans and _leaves(spans[name], reach):
            yield f"{name} has values outside {_interval(reach)}"
    if "ratio" in spans and "psi2" in spans:
        (least, most), (fewest, largest) = spans["ratio"], spans["psi2"]
        if _leaves((least * fewest, most * largest), WIDEST_RATIO):
            yield f"psi1 = ratio * psi2 has values outside {_interval(WIDEST_RATIO)}"
    if "f1" in spans and _leaves(_snr_span(inputs, spans), WIDEST_RATIO):
        yield f"f1 and the noise reach an SNR outside {_interval(WIDEST_RATIO)}"
    largest_variance = spans["variance"][1] if spans.get("variance", (0, 0))[1] else 1
    is_tiny = "lam" in spans and spans["lam"][0] / largest_variance < LEAST_RIDGE_AT_THRESHOLD
    if is_tiny and _meets_threshold(inputs):
        yield f"at psi1 = psi2, lam over the variance has values below {LEAST_RIDGE_AT_THRESHOLD:g}"


def _span(values: Any) -> Span:
    """Without 0 and ∞, which are exact limits. With no other value it is (∞, 0)."""
    if isinstance(values, str) and values == FREE:
        return inf, 0
    values = np.asarray(values)
    least, most = float(values.min()), float(values.max())
    if least == 0 or most == inf:
        inner = values[(values > 0) & (values < inf)]
        return float(inner.min(initial=inf)), float(inner.max(initial=0))
    return least, most


def _snr_span(inputs: Mapping[str, Any], spans: Mapping[str, Span]) -> Span:
    """Of the points that have any noise."""
    (least_tau, most_tau), (least_star, most_star) = spans["tau"], spans["f_star"]
    if not (loudest := hypot(most_tau, most_star)):
        return inf, 0
    quietest = hypot(np.min(inputs["tau"]), np.min(inputs["f_star"])) or min(least_tau, least_star)
    low, high = spans["f1"][0] / loudest, spans["f1"][1] / quietest
    return low * low, high * high


def _meets_threshold(inputs: Mapping[str, Any]) -> bool:
    if "ratio" in inputs:
        return bool(np.any(inputs["ratio"] == 1))
    return bool(np.intersect1d(inputs.get("psi1", ()), inputs.get("psi2", ())).size)


def _leaves(span: Span, reach: float) -> bool:
    return span[0] < 1 / reach or span[1] > reach


def _interval(reach: float) -> str:
    return f"[{1 / reach:g}, {reach:g}]"
