"""The command behind `scripts/resolutions`: special points of random planes, on two lattices."""

import warnings
from collections import Counter
from dataclasses import dataclass
from typing import Any

import click
import numpy as np
import pandas as pd

import rfr_sweep as rfr

SIZES = 40, 97
SAME = 1e-5  # the relative distance within which two points are one
_WINDOW = 1 + np.linspace(-0.04, 0.06, 30)  # of a zoom, relative to its point
MODELS = ("ridgeless", "ridge", "spectrum", "sphere", "teacher")
_RANGES = {
    "psi1": (0.1, 100),
    "psi2": (0.13, 90),
    "snr": (0.05, 20),
    "lam": (1e-3, 3),
    "f2": (0.05, 10),
    "alpha": (0.02, 0.9),
    "tau": (0.02, 2),
}


@dataclass(frozen=True)
class Plane:
    """The arguments of `optimize`, two of which are axes over their whole range."""

    axes: tuple[str, str]
    setting: dict[str, Any]

    def solved(self, size: int) -> Any:
        return self.solved_at({name: np.geomspace(*_RANGES[name], size) for name in self.axes})

    def solved_at(self, axes: dict[str, Any]) -> Any:
        with warnings.catch_warnings(action="ignore"):  # of where a model holds
            return rfr.optimize(**self.setting | axes, outputs=["phase"])

    def points(self, size: int) -> pd.DataFrame:
        return rfr.special_points(self.solved(size), *self.axes)[[*self.axes, "kind"]]

    def zoom_shows(self, *point: Any) -> bool:
        """Whether a small window round a point (x, y, kind) has it too."""
        axes = {name: value * _WINDOW for name, value in zip(self.axes, point, strict=False)}
        found = rfr.special_points(self.solved_at(axes), *self.axes)[[*self.axes, "kind"]]
        return point[-1] in kinds_at(found, point[:2])


def random_plane(model: str, seed: int) -> Plane:
    """Half of the planes are over ψ₁ and ψ₂, and the rest over ψ₁ and another input."""
    rng = np.random.default_rng([MODELS.index(model), seed])

    def between(low: float, high: float) -> float:
        return float(f"{np.exp(rng.uniform(np.log(low), np.log(high))):.2g}")

    setting: dict[str, Any] = {"psi2": between(0.3, 30), "snr": between(0.1, 10)}
    setting |= {"alpha": max(round(rng.uniform(-0.1, 0.6), 2), 0), "lam": 0}
    others = ["snr", "alpha"]
    if model in ("ridge", "spectrum"):
        setting |= {"lam": between(1e-3, 1), "variance": 1}
        others += ["lam"]
    if model == "spectrum":
        setting["spectrum"] = rfr.Spectrum([between(2, 300), 1], [1, 4], [1, 1])
    if model == "sphere":
        setting |= {"d": round(between(3, 100)), "f2": between(0.1, 3)}
        setting |= {"lam": 1, "variance": "free"}
        others += ["f2"]
    if model == "teacher":
        powers = {"powers": [between(0.01, 1) for _ in range(4)]}
        setting = {"psi2": between(3, 300), "tau": between(0.03, 1), "d": round(between(3, 20))}
        setting |= {"teacher": ["relu", "tanh", powers][rng.integers(3)]}
        setting |= {"lam": 1, "variance": "free"}
        others = ["tau"]
    return Plane(("psi1", "psi2" if seed % 2 else str(rng.choice(others))), setting)


def kinds_at(points: pd.DataFrame, place: Any) -> list[str]:
    return list(points["kind"][np.isclose(points.iloc[:, :2], place, SAME, 0).all(axis=1)])


def differences(plane: Plane, one: pd.DataFrame, other: pd.DataFrame) -> list[tuple[str, str]]:
    """The fault, and a description, of each point that the two tables do not share.

    A point that only one has is missed by the other if a zoom shows it, and is false if not.
    """
    found = []
    for size, own, rest in zip(SIZES, (one, other), (other, one), strict=True):
        for x, y, kind in own.to_numpy():
            if kind not in (kinds := kinds_at(rest, (x, y))):
                is_real = not kinds and plane.zoom_shows(x, y, kind)
                fault = "missed" if is_real else "of another kind" if kinds else "false"
                found.append((fault, f"{kind} at ({x:.7g}, {y:.7g}), found at {size}"))
    return found


@click.command(help=__doc__)
@click.option("--planes", default=200, show_default=True, help="How many for each model.")
@click.option("--first-seed", default=0, show_default=True)
@click.option("--model", "models", multiple=True, type=click.Choice(MODELS), default=MODELS)
def main(planes: int, first_seed: int, models: tuple[str, ...]) -> None:
    for model in models:
        counts = Counter[str]()
        for seed in range(first_seed, first_seed + planes):
            plane = random_plane(model, seed)
            coarse, fine = map(plane.points, SIZES)
            faults = differences(plane, coarse, fine)
            counts.update(fine["kind"].tolist() + ["differ"] * bool(faults))
            for fault, point in faults:
                click.echo(f"  {model} {seed}: {fault}: {point}")
        click.echo(
            f"{model}: {counts['differ']} of {planes} planes differ. The finer lattices have "
            f"{counts['triple']} triple and {counts['critical']} critical points."
        )


if __name__ == "__main__":
    main()
