"""`optimize` and `evaluate` for single numbers, as dicts.

Valid inputs of the paper's model skip the Dataset, whose libraries take a second to import. All
else goes to the public functions, which choose another model or say what is wrong.
"""

from collections.abc import Callable, Iterable, Mapping
from itertools import product
from typing import Any

import numpy as np

import rfr_sweep
from rfr_sweep.activations import Activation
from rfr_sweep.kernels import one_point
from rfr_sweep.kernels.infinite_data import keeping_the_ratio
from rfr_sweep.variables import EITHER_OR, FREE, INPUTS, OUTPUTS, Arrays

Numbers = Mapping[str, Any]

_COMPLETE = [{*chosen, "psi2", "lam", "tau", "f_star", "alpha"} for chosen in product(*EITHER_OR)]


def optimize_point(inputs: Numbers, variance: Any, outputs: Iterable[str]) -> dict[str, Any]:
    """The checked inputs, the `variance` and the outputs."""
    scale = {} if variance == FREE else {"variance": variance}
    if set(inputs) in _COMPLETE and _are_valid({**inputs, **scale}):
        return {"variance": FREE} | _filled(one_point.fill_optimum, {**inputs, **scale}, outputs)
    best = rfr_sweep.optimize(**inputs, variance=variance, outputs=outputs)
    return {"variance": best.attrs["variance"]} | _numbers_of(best)


def evaluate_point(
    activation: Activation, inputs: Numbers, outputs: Iterable[str]
) -> dict[str, Any]:
    """The checked inputs and the outputs."""
    if set(inputs) in _COMPLETE and _are_valid(inputs):
        squares = {f"{k}_sq": np.square(getattr(activation, k)) for k in ("mu1", "mu_star")}
        return _filled(one_point.fill_assessment, {**inputs, **squares}, outputs)
    return _numbers_of(rfr_sweep.evaluate(activation, **inputs, outputs=outputs))


def _are_valid(inputs: Numbers) -> bool:
    return all(
        type(value) in (int, float) and INPUTS[name].domain.contains(value)
        for name, value in inputs.items()
    )


def _filled(
    fill: Callable[[Arrays, Arrays], None], inputs: Numbers, outputs: Iterable[str]
) -> dict[str, Any]:
    arrays = {name: np.array(value + 0.0) for name, value in inputs.items()}  # −0.0 becomes 0.0
    out = {name: np.empty((), OUTPUTS[name].dtype) for name in outputs}
    with keeping_the_ratio(arrays, out) as finite:
        fill(finite, out)
    return {name: array.item() for name, array in (arrays | out).items()}


def _numbers_of(dataset: Any) -> dict[str, Any]:
    return {name: variable.values.item() for name, variable in dataset.variables.items()}
