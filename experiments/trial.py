"""The command behind `scripts/trial`: `optimize` against `certify`."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
import numpy as np
import pandas as pd

import rfr_sweep as rfr
from experiments.trial_points import (
    Points,
    Rng,
    anywhere,
    beside_boundaries,
    beside_critical_points,
    beside_singularities,
    far_out,
    solved,
)

BATCH = 5000
TIE = 1e-14  # far out, phases can lie this close everywhere, and rounding cannot tell them apart
NEGLIGIBLE = 1e-20  # far out, errors are relative to this share of F₁² + F★² + τ² at the least
PROOF = ["phase", "proved", "objective_low", "objective_high", "t", "margin"]


def proved_batch(seed: int, size: int = BATCH, critical_points: int = 100) -> pd.DataFrame:
    """Points of every kind, with their proofs. Odd seeds give F₁, and some of those no noise."""
    rng, parts = np.random.default_rng(seed), []
    kinds: dict[str, tuple[Callable[[Rng, int], Points], float]] = {
        "anywhere": (anywhere, 0.66),
        "beside boundaries": (beside_boundaries, 0.15),
        "beside singularities": (beside_singularities, 0.13),
        "beside critical points": (partial(beside_critical_points, known=critical_points), 0.06),
    }
    for kind, (draw, share) in kinds.items():
        points = draw(rng, round(share * size))
        if seed % 2:
            points = _with_f1(points)
            if kind in ("anywhere", "beside singularities"):
                points["tau"] *= rng.random(len(points["tau"])) > 0.1
        parts.append(pd.DataFrame(points | solved(rfr.certify, points, PROOF)).assign(kind=kind))
    return pd.concat(parts, ignore_index=True)


def wide_batch(seed: int, size: int = BATCH) -> pd.DataFrame:
    """Points from all the range that draws no warning. Seeds take turns at F₁ and at the ratio."""
    points = far_out(np.random.default_rng(seed), size, with_ratio=seed % 4 > 1)
    points = _with_f1(points) if seed % 2 else points
    return pd.DataFrame(points | solved(rfr.certify, points, PROOF)).assign(kind="far out")


def _with_f1(points: Points) -> Points:
    f1 = np.sqrt(points["snr"]) * np.hypot(points["tau"], points["f_star"])
    return {name: values for name, values in points.items() if name != "snr"} | {"f1": f1}


def inputs_of(proofs: pd.DataFrame) -> Points:
    return {name: proofs[name].to_numpy() for name in proofs.columns.difference([*PROOF, "kind"])}


def compared(proofs: pd.DataFrame, found: Points | None = None, wide: bool = False) -> pd.DataFrame:
    """With `wrong` and `error`: how far the objective is from the farther bound, relative to it."""
    if found is None:
        found = solved(rfr.optimize, inputs_of(proofs), ["phase", "objective"])
        # Asked for alone, the phase has a shorter way. Keep whichever of the two is wrong.
        alone = solved(rfr.optimize, inputs_of(proofs), ["phase"])["phase"]
        found["phase"] = np.where(alone != proofs.phase, alone, found["phase"])
    low, high, objective = proofs.objective_low, proofs.objective_high, found["objective"]
    distance = np.maximum(objective - low, high - objective)
    size, is_decided = high, proofs.proved == 1
    if wide:
        noise = proofs.tau**2 + proofs.f_star**2
        total = noise + (proofs.f1**2 if "f1" in proofs else proofs.snr * noise)
        size = np.maximum(high, NEGLIGIBLE * total)
        is_decided &= proofs.margin >= TIE * size
    return proofs.assign(
        found_phase=found["phase"],
        wrong=is_decided & (proofs.phase != found["phase"]),
        error=(distance / size).where(distance != 0, 0).fillna(np.inf),
    )


def summary(results: pd.DataFrame) -> pd.DataFrame:
    def row(part: pd.DataFrame) -> dict[str, float]:
        return {
            "points": len(part),
            "proved": int(part.proved.sum()),
            "wrong phases": int(part.wrong.sum()),
            "their largest margin": (part.margin / part.objective_high)[part.wrong].max(),
            "worst error": part.error.max(),
        }

    rows = {kind: row(part) for kind, part in results.groupby("kind")} | {"all": row(results)}
    return pd.DataFrame.from_dict(rows, orient="index")


@click.command()
@click.option("--points", type=click.IntRange(1), default=10**6, show_default=True)
@click.option(
    "-o", "--output", type=click.Path(file_okay=False, path_type=Path), default="results/trial"
)
@click.option("--wide", is_flag=True, help="Draw from all the range that gives no warning.")
def main(points: int, output: Path, wide: bool) -> None:
    """Prove seeded points, and compare today's `optimize` with the proofs.

    Proofs are kept in the output folder, so a second call goes on where the first one stopped,
    or only compares. The points with a wrong phase or the largest errors go to worst.csv.
    """
    output.mkdir(parents=True, exist_ok=True)
    name, batch = ("wide", wide_batch) if wide else ("proofs", proved_batch)
    files = [output / f"{name}_{seed:04}.npy" for seed in range(-(-points // BATCH))]
    for seed, file in enumerate(files):
        if not file.exists():
            records = batch(seed).to_records(index=False, column_dtypes={"kind": "S24"})
            np.save(output / "partial.npy", records)
            (output / "partial.npy").replace(file)
            click.echo(
                f"{(seed + 1) * BATCH:,} proved, {time.process_time():.0f} s of CPU", err=True
            )
    batches = (compared(pd.DataFrame(np.load(file)), wide=wide) for file in files)
    results = pd.concat(batches, ignore_index=True)
    results["kind"] = results.kind.str.decode("ascii")
    worst = results.wrong | (results.error.rank(method="first", ascending=False) <= 100)
    results[worst].to_csv(output / "worst.csv", index=False)
    click.echo(summary(results).to_string(float_format="{:.2g}".format))


if __name__ == "__main__":
    main(prog_name="scripts/trial")
