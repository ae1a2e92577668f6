"""The optimum for a teacher beside simulation, and beside two rivals: a table of docs/models.md.

Usage: python -m experiments.teachers
"""

from typing import Any

import numpy as np

import rfr_sweep as rfr
from experiments.models import measured

_REPEATS = 20
_TEACHERS = {
    "ReLU": rfr.Activation.named("relu"),
    "tanh 2z": rfr.Activation.from_function(lambda z: np.tanh(2 * z)),
    "step at ½": rfr.Activation.from_function(lambda z: z > 0.5),
}
_SIZES = {8: [(6, 100), (40, 300), (600, 500)], 16: [(12, 200), (140, 600), (1200, 1200)]}  # N, n


def contest(teacher: rfr.Activation, d: int, width: int, rows: int) -> tuple[int, list[Any]]:
    """The degree, and for each activation the theory's error, the simulated one and its error."""
    call: dict[str, Any] = {"teacher": teacher, "d": d, "tau": 0.1}
    call |= {"psi1": width / d, "psi2": rows / d}
    best = rfr.optimize(lam=1, variance="free", **call)
    entries: list[Any] = [(rfr.optimal_activation(best), 1, best)]
    for rival in ("relu", teacher):
        tuned = rfr.tune_ridge(rival, **call)
        entries.append((rival, float(tuned.best_lam), tuned))
    return int(best.degree), [
        (float(theory.test_error), *map(float, measured(activation, _REPEATS, lam=lam, **call)))
        for activation, lam, theory in entries
    ]


def _cell(theory: float, mean: float, error: float) -> str:
    """In bold if the simulation is off by more than 5% and three standard errors."""
    text = f"{theory:#.3g} / {mean:#.3g} ± {error / mean:.0%}"
    return text if abs(mean - theory) <= 0.05 * theory + 3 * error else f"**{text}**"


def main() -> None:
    print("| Teacher | d | N | n | degree | optimum | tuned ReLU | the teacher's own, tuned |")
    print("|---|---:|---:|---:|---:|---|---|---|")
    for name, teacher in _TEACHERS.items():
        for d, sizes in _SIZES.items():
            for size in sizes:
                degree, errors = contest(teacher, d, *size)
                cells = [name, d, *size, degree, *(_cell(*each) for each in errors)]
                print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
