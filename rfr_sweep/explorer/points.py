"""The answers about one point: its numbers, why its optimum is what it is, and a proof."""

from decimal import ROUND_CEILING, ROUND_FLOOR
from typing import Any

import numpy as np
import xarray as xr

import rfr_sweep as rfr
from rfr_sweep.api.in_memory import compute_dataset
from rfr_sweep.atlas.page.activation import LIMIT_NOTE, arguments_drawn, moment_symbol
from rfr_sweep.atlas.page.content import Json
from rfr_sweep.atlas.style import PHASE_LABELS
from rfr_sweep.errors import InputError
from rfr_sweep.explorer.request import Request
from rfr_sweep.explorer.work import Errand
from rfr_sweep.text import format_bound
from rfr_sweep.variables import FREE, OUTPUTS, Floats, Phase, psi1_of

_NODES = 600
_SHALLOWEST = 1e-10  # of a minimum, as a share of the objective. Less may be rounding.
_ONLY_A_LIMIT = (
    "At λ = 0, linear is only a limit: λ → 0 first, and μ★ → 0 second. An exactly linear "
    "activation does better than the numbers above."
)


def numbers(request: Request, errand: Errand) -> Json:
    """Each output that the page offers. They are text, since JSON has no ∞ and no NaN."""
    best = _optimum(request)
    return {name: _text(best[name].item()) for name in request.model.phases.explored}


def explanation(request: Request, errand: Errand) -> Json:
    """As explanation.js takes it, but with `hasProof` in place of the function."""
    best = _optimum(request)
    if (phase := Phase(best.phase.item())) == Phase.UNDEFINED:
        meaning = request.model.phases.meanings.get(phase, "")
        return {"notes": [f"The optimum is undefined here. {meaning}".strip()]}
    errand.warnings.clear()  # those of the setting show beside the picture already
    sigma: Any = rfr.optimal_activation(best)
    shortfalls = list(errand.warnings)
    inputs = request.arguments
    x, infinite = arguments_drawn(inputs.get("d")), _infinite_moments(best)
    notes = [f"Here {' = '.join(infinite)} = ∞. {LIMIT_NOTE}"] if infinite else []
    if phase == Phase.LINEAR and inputs["lam"] == 0 and min(psi1_of(inputs), inputs["psi2"]) > 1:
        notes.append(_ONLY_A_LIMIT)
    name = "σ" if infinite else "optimal"
    return {
        "notes": [*notes, _beside_relu(request, best), *shortfalls],
        "activation": {"name": name, "x": x.tolist(), "y": _finite(sigma.realisation(x))},
        "formula": sigma.realisation.formula,
        "landscape": _landscape(request, best) if request.model.has_curve else None,
        "hasProof": request.model.has_curve,
    }


def proof(request: Request, errand: Errand) -> list[str]:
    """The result of `certify`, in sentences."""
    request.require_axes(0)
    if not request.model.has_curve:
        raise InputError("proofs cover only the paper's model")
    found = {name: array.item() for name, array in rfr.certify(**request.arguments).items()}
    if found["phase"] == Phase.UNDEFINED:
        return ["There is no optimum here, and so no proof."]
    phase = PHASE_LABELS[Phase(found["phase"])]
    low = format_bound(found["objective_low"], 17, ROUND_FLOOR)
    high = format_bound(found["objective_high"], 17, ROUND_CEILING)
    margin = format_bound(found["margin"], 6, ROUND_FLOOR)
    return [
        f"Proved: the global optimum is {phase}. Any other phase is worse by at least {margin}."
        if found["proved"]
        else f"Not proved: {phase} ties with another phase.",
        f"The least objective lies between {low} and {high}.",
    ]


def _optimum(request: Request) -> xr.Dataset:
    request.require_axes(0)
    kind = request.model.kind
    assert kind.realisation
    outputs = [*kind.default_outputs, *request.model.phases.explored, *kind.realisation.outputs]
    return compute_dataset(request.plan(outputs))


def _infinite_moments(best: xr.Dataset) -> list[str]:
    if "moments" in best:
        return [moment_symbol(k) for k, mu in enumerate(best.moments.values, 1) if np.isinf(mu)]
    return [OUTPUTS[name].symbol for name in ("mu1", "mu_star") if np.isinf(best[name])]


def _beside_relu(request: Request, best: xr.Dataset) -> str:
    """A ReLU of another variance would be one at another ridge, so it is given the optimum's."""
    inputs = dict(request.arguments)
    relu, variance = rfr.Activation.named("relu"), inputs.pop("variance", FREE)
    rival = relu if variance == FREE else relu.scaled_to(variance)
    how = "at this ridge" if variance == FREE else "of this variance"
    objective = rfr.evaluate(rival, **inputs, outputs=["objective"]).objective.item()
    return (
        f"The optimum's objective is {best.objective.item():.4g}. A ReLU {how} has {objective:.4g}."
    )


def _landscape(request: Request, best: xr.Dataset) -> Json:
    curve = rfr.landscape(**request.arguments, num=_NODES, outputs=["t", "objective"])
    t, objective = curve.t.values, curve.objective.values
    least = {"t": best.t.item(), "objective": best.objective.item(), "isLeast": True}
    others = [
        {"t": t[node], "objective": objective[node], "isLeast": False}
        for node in _minima(objective)[1:]
    ]
    notes = [
        f"Another minimum, at t ≈ {other['t']:.3g}, has the objective {other['objective']:.4g}."
        for other in others
    ]
    return {
        "t": _finite(t),
        "objective": _finite(objective),
        "minima": [least, *others] if np.isfinite(least["objective"]) else [],
        "notes": notes or ["There is no other minimum."],
    }


def _minima(objective: Floats) -> list[int]:
    """The nodes of the local minima, which may be the ends. The least comes first."""
    from scipy.signal import find_peaks  # half a second that the first picture need not wait

    top = np.finfo(float).max / 4
    walled = np.pad(np.nan_to_num(objective, nan=top, posinf=top), 1, constant_values=top)
    nodes = find_peaks(-walled, prominence=_SHALLOWEST * walled.min())[0] - 1
    return sorted(nodes.tolist(), key=objective.__getitem__)


def _finite(values: Floats) -> list[float | None]:
    return [value if np.isfinite(value) else None for value in values.tolist()]


def _text(value: float) -> str:
    return repr(value).replace("inf", "Infinity")
