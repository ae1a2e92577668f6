"""The spectral models beside simulation: the three tables of docs/models.md.

Usage: python -m experiments.models
"""

import warnings
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

import rfr_sweep as rfr

_TARGET: dict[str, Any] = {"f1": 1, "f2": 1, "tau": 0.5}
_SIZES = [(0.4, 0.6), (0.5, 2), (2, 0.5), (1.4, 2)]  # N and n, over d²/2
_SPECTRA = [
    rfr.Spectrum([1], name="isotropic"),
    rfr.Spectrum.power_law(200, 0.5, 0.5, name="capacity 0.5"),
    rfr.Spectrum([16, 1], [1, 4], None, [4, 1], name="two scales, shifted"),
    rfr.Spectrum.power_law(200, 1, 0.5, name="capacity 1"),
    rfr.Spectrum.power_law(200, 1.5, 0.5, name="capacity 1.5"),
]


def measured(activation: Any, repeats: int, **call: Any) -> tuple[xr.DataArray, xr.DataArray]:
    """The mean test error, and its standard error."""
    errors = rfr.simulate(activation, repeats=repeats, outputs="test_error", **call).test_error
    return errors.mean("repeat"), errors.std("repeat", ddof=1) / np.sqrt(repeats)


def sphere_gaps(d: int, repeats: int, sizes: Any = _SIZES) -> xr.Dataset:
    """Simulation over theory, less 1, for ReLU and tanh."""
    psi1, psi2 = (xr.DataArray(np.round(x * d * d / 2) / d, dims="size") for x in np.array(sizes).T)
    call: dict[str, Any] = {"psi1": psi1, "psi2": psi2, "lam": 0.01}
    mean, error = measured(["relu", "tanh"], repeats, d=d, **call, **_TARGET)
    theory = rfr.evaluate(["relu", "tanh"], d=d, **call, **_TARGET).test_error
    limit = rfr.evaluate(["relu", "tanh"], f1=1, f_star=1, tau=0.5, **call).test_error
    gaps = {"finite d": mean / theory - 1, "d = ∞": mean / limit - 1, "error": error / theory}
    return xr.Dataset({name: gap.reset_coords(drop=True) for name, gap in gaps.items()})


def contest(width: int, rows: int, repeats: int) -> dict[str, tuple[float, float, float]]:
    """The theory's test error, and the simulated one with its error, each at its best scale."""
    call: dict[str, Any] = {"d": 24, "psi1": width / 24, "psi2": rows / 24, **_TARGET}
    best = rfr.optimize(lam=1, variance="free", **call)
    entries: dict[str, Any] = {"optimum": (rfr.optimal_activation(best), 1, best)}
    for name in ("relu", "linear"):
        tuned = rfr.tune_ridge(name, **call)
        entries[name] = name, float(tuned.best_lam), tuned
    found = {}
    for name, (activation, lam, theory) in entries.items():
        mean, error = measured(activation, repeats, lam=lam, **call)
        found[name] = float(theory.test_error), float(mean), float(error)
    return found


def spectrum_gaps(spectrum: rfr.Spectrum, repeats: int) -> dict[str, float]:
    """At d = 200: the gaps of three activations, and how the optimum of the limit fares."""
    psi1, psi2 = (xr.DataArray(x, dims="size") for x in ([0.5, 3, 1.5], [2, 1.5, 4]))
    call: dict[str, Any] = {"psi1": psi1, "psi2": psi2, "lam": [0.01, 0.3], "f1": 1, "tau": 0.5}
    names = ["linear", "tanh", "relu"]
    mean, error = measured(names, repeats, d=200, spectrum=spectrum, **call)
    gaps = mean / rfr.evaluate(names, spectrum=spectrum, **call).test_error - 1
    paired = mean / rfr.evaluate(names, spectrum=spectrum, d=200, **call).test_error - 1
    row = {name: _rms(gaps.sel(activation=name)) for name in names}
    row |= {"relu, pairs": _rms(paired.sel(activation="relu")), "error": _rms(error / mean)}

    call = {"psi1": 10, "psi2": 1.5, "lam": 0.01, "f1": 1, "tau": 2, "spectrum": spectrum}
    best = rfr.optimize(variance=1, **call)
    optimum = rfr.optimal_activation(best)
    found, linear = measured([optimum, "linear"], repeats, d=200, **call)[0].values
    with_pairs = float(rfr.evaluate(optimum, d=200, **call).test_error)
    return row | {
        "promised": float(best.test_error),
        "pairs": with_pairs,
        "found": found,
        "of linear": linear,
    }


def _rms(gaps: xr.DataArray) -> float:
    """In percent."""
    return 100 * float(np.sqrt((gaps**2).mean()))


def main() -> None:
    warnings.filterwarnings("ignore", ".*effective dimension")
    rows = {}
    for d, repeats in ((12, 60), (24, 20), (50, 4)):
        gaps = sphere_gaps(d, repeats)
        is_within = abs(gaps["finite d"]) < 0.03 + 3 * gaps["error"]
        rows[d] = {str(name): _rms(gap) for name, gap in gaps.items()}
        rows[d] |= {
            "worst": 100 * float(abs(gaps["finite d"]).max()),
            "within": int(is_within.sum()),
        }
    print(pd.DataFrame(rows).T.round(1).to_string(), flush=True)
    for size in ((48, 72), (120, 480), (600, 600)):
        print(size, {name: np.round(v, 3).tolist() for name, v in contest(*size, 20).items()})
    table = {(s.name, round(s.effective_dimension(200))): spectrum_gaps(s, 10) for s in _SPECTRA}
    print(pd.DataFrame(table).T.round(2).to_string())


if __name__ == "__main__":
    main()
