"""How well the estimate on a user's rows predicts and chooses, on rows that it never saw.

The three small tables come with scikit-learn. docs/validation.md credits their makers.
"""

from collections.abc import Iterator
from typing import Any

import click
import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

import rfr_sweep as rfr
from experiments.plotting import COLOURS
from rfr_sweep.activations import NAMES
from rfr_sweep.tables.examples import Examples

REPEATS = 3  # first layers behind each measured error
WIDTHS = np.array([32, 128, 512])
RIDGES = np.geomspace(1e-7, 10, 17)

_CASE = ["data", "split", "N"]


def _tables(mnist: Examples) -> Iterator[tuple[str, Any, str, int, int]]:
    """The name, X and y, the scale, the training rows and the number of splits."""
    from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits

    yield "diabetes", load_diabetes(return_X_y=True), "global", 294, 5
    yield "breast cancer", load_breast_cancer(return_X_y=True), "global", 380, 5
    yield "breast cancer, by columns", load_breast_cancer(return_X_y=True), "columns", 380, 5
    yield "digits", load_digits(return_X_y=True), "global", 1200, 2
    yield "MNIST", (mnist.x, mnist.y), "global", 2000, 1


def run(mnist: Examples, repeats: int) -> pd.DataFrame:
    parts = []
    for name, (x, y), scale, n, splits in _tables(mnist):
        for split in range(splits):
            click.echo(f"{name}: split {split + 1} of {splits}", err=True)
            train, test = np.split(np.random.default_rng(split).permutation(len(y)), [n])
            errors = compare((x[train], y[train], x[test], y[test]), scale, repeats)
            parts.append(errors.assign(data=name, split=split))
    table = pd.concat(parts, ignore_index=True)
    click.echo(summary(table).round(3).to_string())
    return table


def compare(rows: tuple[Any, ...], scale: str, repeats: int, widths: Any = WIDTHS) -> pd.DataFrame:
    """The estimate, five random hold-outs within the training rows, and the test error."""
    n, d = rows[0].shape
    call = {"activation": NAMES, "psi1": widths / d, "lam": RIDGES, "scale": scale}
    call["outputs"] = "test_error"
    errors = {
        "predicted": rfr.evaluate(data=rows[:2], psi2=n / d, **call),
        "validated": rfr.simulate(data=rows[:2], repeats=5, seed=1, **call).mean("repeat"),
        "measured": rfr.simulate(data=rows, repeats=repeats, **call).mean("repeat"),
    }
    columns = {key: each.test_error.reset_coords(drop=True) for key, each in errors.items()}
    table = xr.Dataset(columns).assign_coords(psi1=widths).rename(psi1="N")
    return table.to_dataframe().reset_index()


def _least(table: pd.DataFrame, column: str, keys: list[str]) -> pd.DataFrame:
    return table.loc[table.groupby(keys, sort=False)[column].idxmin()].set_index(keys)


def summary(table: pd.DataFrame) -> pd.DataFrame:
    """The best is chosen afresh on each split's test rows. Ratios are of means over the splits."""
    tuned = _least(table, "predicted", [*_CASE, "activation"])
    gaps = abs(tuned.measured / tuned.predicted - 1).groupby("data", sort=False).median()
    means = {
        column: _least(table, column, _CASE).measured.groupby(["data", "N"], sort=False).mean()
        for column in ("predicted", "validated", "measured")
    }
    ratios = {key: (means[key] / means["measured"]).unstack() for key in ("predicted", "validated")}
    return pd.concat({"median gap": gaps.to_frame(""), **ratios}, axis=1)


def draw(table: pd.DataFrame) -> Figure:
    tuned = _least(table, "predicted", [*_CASE, "activation"]).reset_index()
    groups = list(tuned.groupby("data", sort=False))
    figure = Figure(figsize=(2.7 * len(groups), 3.3), layout="constrained")
    figure.suptitle("Each point is one activation at its best ridge, on one split.", fontsize=10)
    for axes, (name, part) in zip(
        figure.subplots(1, len(groups), squeeze=False)[0], groups, strict=True
    ):
        for colour, (width, points) in zip(COLOURS, part.groupby("N"), strict=False):
            axes.plot(points.predicted, points.measured, ".", color=colour, label=f"N = {width}")
        axes.axline((0, 0), slope=1, color="0.6", linewidth=0.8, zorder=0)
        axes.set(title=name, xlabel="predicted")
    figure.axes[0].set_ylabel("measured on unseen rows")
    figure.axes[0].legend(frameon=False)
    return figure
