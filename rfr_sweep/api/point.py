"""All there is to say about one setting: the optimum, its formulas, and what to compare it with.

The paper's model is computed here without a Dataset, whose libraries take a second to import. All
else goes to the public functions, which choose another model or say which input is missing.
"""

from collections.abc import Callable, Iterable, Mapping
from itertools import product
from math import inf, isfinite
from typing import Any

import numpy as np

import rfr_sweep
from rfr_sweep.accuracy import warn_outside_range
from rfr_sweep.activations import Activation, simplest_activation
from rfr_sweep.errors import InputError
from rfr_sweep.kernels import one_point
from rfr_sweep.kernels.infinite_data import keeping_the_ratio
from rfr_sweep.numeric import read_numbers
from rfr_sweep.variables import EITHER_OR, FREE, INPUTS, OUTPUTS, PHASE_NAMES, Arrays, psi1_of

RISKS = ("objective", "test_error", "sensitivity")

Numbers = Mapping[str, Any]

# Each way to give all the inputs of the paper's model, and no other.
_COMPLETE = [{*chosen, "psi2", "lam", "tau", "f_star", "alpha"} for chosen in product(*EITHER_OR)]


def describe_point(
    inputs: Numbers, variance: float | str | None, activation: str
) -> dict[str, Any]:
    """Without a `variance`, the optimum has the activation's own, or with `d` any."""
    rival = Activation.named(activation)
    if "teacher" in inputs:
        return _with_teacher(inputs, FREE if variance is None else variance, rival)
    d = inputs.get("d")
    numbers = (*RISKS, "mu1", "mu_star", "t", *(("t2", "gain") if d is not None else ()))
    variance = (FREE if d else rival.variance) if variance is None else variance
    best = optimize_point(inputs, variance, ("phase", *numbers))
    given = {name: best[name] for name in INPUTS if name in best and name != "variance"}
    psi1, phase, variance = psi1_of(given), PHASE_NAMES[best["phase"]], best["variance"]
    answer = {
        "inputs": given,
        "variance": variance,
        "regime": _regime(given, variance),
        "phase": phase,
        **{name: best[name] for name in numbers},
        "formulas": {f"norm{n}": _formula(best, n, d) for n in (2, 1)},
        "activation": _assessed(rival, inputs),
    }
    if given["lam"] > 0 and variance not in (FREE, rival.variance):
        answer["activation_at_variance"] = _assessed(rival.scaled_to(variance), inputs)
    if given["lam"] == 0 and min(psi1, given["psi2"]) > 1:
        linear = _assessed(Activation.named("linear"), inputs)
        if phase == "linear" or beats(linear, answer):
            answer["exactly_linear"] = linear
    return answer | {"linear_is_a_limit": phase == "linear" and "exactly_linear" in answer}


def _with_teacher(inputs: Numbers, variance: float | str, rival: Activation) -> dict[str, Any]:
    """The optimum has no sensitivity, and a share and a moment for each degree up to its own."""
    by_degree = ["shares", "moments"]
    outputs = ["phase", "degree", "objective", "test_error", *by_degree]
    found = rfr_sweep.optimize(**inputs, variance=variance, outputs=outputs)
    best = _numbers_of(found.drop_dims("k"))
    polynomial: Any = rfr_sweep.optimal_activation(found)
    return {
        "inputs": {name: best[name] for name in INPUTS if name in best},
        "variance": FREE,
        "regime": "the sphere at finite d with a teacher, with the scale free",
        "phase": PHASE_NAMES[best["phase"]],
        **{name: best[name] for name in ("degree", "objective", "test_error")},
        **{name: found[name].values[: best["degree"]].tolist() for name in by_degree},
        "formula": polynomial.realisation.formula,
        "activation": _assessed(rival, inputs),
    }


def certify_point(inputs: Numbers, variance: float | str) -> dict[str, Any]:
    """The outputs of `certify`, with the phase by its name."""
    proof = rfr_sweep.certify(**inputs, variance=variance)
    found = {str(name): array.item() for name, array in proof.items()}
    return found | {"phase": PHASE_NAMES[found["phase"]], "proved": bool(found["proved"])}


def beats(rival: Mapping[str, Any], optimum: Mapping[str, Any]) -> bool:
    """Whether it does better by more than rounding, as only one from outside the search can."""
    return bool(rival["objective"] < optimum["objective"] * (1 - 1e-9))


def _regime(given: Mapping[str, Any], variance: float | str) -> str:
    psi1, psi2, lam = psi1_of(given), given["psi2"], given["lam"]
    if "d" in given:
        return "the sphere at finite d, with the scale free"
    if "spectrum" in given:
        scale = "with the scale free" if variance == FREE else "at a fixed variance"
        return f"Gaussian inputs with a spectrum, {f'ridge {scale}' if lam else 'ridgeless'}"
    if lam == 0:
        return "ridgeless (R1, Theorem 9)"
    if variance != FREE:
        return "ridge at a fixed variance"
    if psi1 == inf:
        return "ridge with the scale free, infinite width (R2, Theorem 10)"
    if psi2 == inf:
        return "ridge with the scale free, infinite data (R3, Theorem 11)"
    return "ridge with the scale free"


def _formula(best: Mapping[str, Any], norm: int, d: float | None) -> str | None:
    if not isfinite(best["mu1"] + best["mu_star"]):
        return None
    try:
        return simplest_activation(best["mu1"], best["mu_star"], norm=norm, d=d).formula
    except InputError:  # at μ₁ = 0, or on a sphere, no function has the least 1-norm
        return None


def _assessed(activation: Activation, inputs: Numbers) -> dict[str, Any]:
    risks = evaluate_point(activation, inputs, RISKS)
    moments = {name: getattr(activation, name) for name in ("name", "mu1", "mu_star", "variance")}
    return moments | {name: risks[name] for name in RISKS}


def optimize_point(inputs: Numbers, variance: Any, outputs: Iterable[str]) -> dict[str, Any]:
    """The checked inputs, the `variance` and the outputs."""
    scale = {} if variance == FREE else {"variance": variance}
    if set(inputs) in _COMPLETE and not isinstance(scale.get("variance"), str):
        return {"variance": FREE} | _filled(
            one_point.fill_optimum, _read({**inputs, **scale}), outputs
        )
    best = rfr_sweep.optimize(**inputs, variance=variance, outputs=outputs)
    return {"variance": best.attrs["variance"]} | _numbers_of(best)


def evaluate_point(
    activation: Activation, inputs: Numbers, outputs: Iterable[str]
) -> dict[str, Any]:
    """The checked inputs and the outputs."""
    if set(inputs) in _COMPLETE:
        squares = {f"{k}_sq": np.square(getattr(activation, k)) for k in ("mu1", "mu_star")}
        return _filled(one_point.fill_assessment, {**_read(inputs), **squares}, outputs)
    return _numbers_of(rfr_sweep.evaluate(activation, **inputs, outputs=outputs))


def _read(inputs: Numbers) -> Arrays:
    read = {name: read_numbers(name, value, INPUTS[name].domain) for name, value in inputs.items()}
    warn_outside_range(read)
    return read


def _filled(
    fill: Callable[[Arrays, Arrays], None], inputs: Arrays, outputs: Iterable[str]
) -> dict[str, Any]:
    out = {name: np.empty((), OUTPUTS[name].dtype) for name in outputs}
    with keeping_the_ratio(inputs, out) as finite:
        fill(finite, out)
    return {name: array.item() for name, array in {**inputs, **out}.items()}


def _numbers_of(dataset: Any) -> dict[str, Any]:
    if axes := [name for name, size in dataset.sizes.items() if size > 1]:
        raise InputError(f"point takes one value of {axes[0]}. To sweep it, run a spec.")
    return {name: variable.values.item() for name, variable in dataset.variables.items()}
