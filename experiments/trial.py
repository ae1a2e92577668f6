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
    solved,
)

BATCH = 5000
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
            points["f1"] = np.sqrt(points.pop("snr")) * np.hypot(points["tau"], points["f_star"])
            if kind in ("anywhere", "beside singularities"):
                points["tau"] *= rng.random(len(points["tau"])) > 0.1
        parts.append(pd.DataFrame(points | solved(rfr.certify, points, PROOF)).assign(kind=kind))
    return pd.concat(parts, ignore_index=True)


def inputs_of(proofs: pd.DataFrame) -> Points:
    return {name: proofs[name].to_numpy() for name in proofs.columns.difference([*PROOF, "kind"])}


def compared(proofs: pd.DataFrame, found: Points | None = None) -> pd.DataFrame:
    """With `wrong` and `error`: how far the objective is from the farther bound, relative to it."""
    if found is None:
        found = solved(rfr.optimize, inputs_of(proofs), ["phase", "objective"])
        # Asked for alone, the phase has a shorter way. Keep whichever of the two is wrong.
        alone = solved(rfr.optimize, inputs_of(proofs), ["phase"])["phase"]
        found["phase"] = np.where(alone != proofs.phase, alone, found["phase"])
    low, high, objective = proofs.objective_low, proofs.objective_high, found["objective"]
    distance = np.maximum(objective - low, high - objective)
    return proofs.assign(
        found_phase=found["phase"],
        wrong=(proofs.proved == 1) & (proofs.phase != found["phase"]),
        error=(distance / high).where(distance != 0, 0).fillna(np.inf),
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
def main(points: int, output: Path) -> None:
    """Prove seeded points, and compare today's `optimize` with the proofs.

    Proofs are kept in the output folder, so a second call goes on where the first one stopped,
    or only compares. The points with a wrong phase or the largest errors go to worst.csv.
    """
    output.mkdir(parents=True, exist_ok=True)
    files = [output / f"proofs_{seed:04}.npy" for seed in range(-(-points // BATCH))]
    for seed, file in enumerate(files):
        if not file.exists():
            records = proved_batch(seed).to_records(index=False, column_dtypes={"kind": "S24"})
            np.save(output / "partial.npy", records)
            (output / "partial.npy").replace(file)
            click.echo(
                f"{(seed + 1) * BATCH:,} proved, {time.process_time():.0f} s of CPU", err=True
            )
    results = pd.concat([compared(pd.DataFrame(np.load(f))) for f in files], ignore_index=True)
    results["kind"] = results.kind.str.decode("ascii")
    worst = results.wrong | (results.error.rank(method="first", ascending=False) <= 100)
    results[worst].to_csv(output / "worst.csv", index=False)
    click.echo(summary(results).to_string(float_format="{:.2g}".format))


if __name__ == "__main__":
    main(prog_name="scripts/trial")
