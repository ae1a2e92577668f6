"""Figure 4 of Wang and Bento: MNIST against the width, with next to no ridge."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

import rfr_sweep as rfr
from experiments.mnist import Split, splits
from experiments.plotting import COLOURS, error_bars, panels
from rfr_sweep.tables.examples import Examples

REPEATS = 4
PAPERS_N = 4000
LAM = 1e-7
RATIOS = [0.03, 0.1, 0.26, 0.5, 0.8, 1, 1.25, 2, 14_250 / PAPERS_N]
# The tuned activation is slope · (x + offset).
OFFSETS = [0, 1]
SLOPES = np.geomspace(1, 1e-4, 25)


def run(digits: Examples, repeats: int) -> pd.DataFrame:
    return pd.concat(map(_one_repeat, splits(digits, PAPERS_N, repeats)), ignore_index=True)


def _one_repeat(split: Split) -> pd.DataFrame:
    fixed = split.errors("test", ["linear", "relu"], ratio=RATIOS, lam=LAM)
    chosen = xr.DataArray(np.array(_tune(split)), dims="ratio")
    tuned = split.errors("test", chosen, ratio=RATIOS, lam=LAM)
    names = [activation.name for activation in chosen.values]
    tables = [
        fixed.to_dataframe().reset_index().assign(curve=lambda table: table.activation),
        tuned.to_dataframe().reset_index().assign(curve="tuned linear", activation=names),
    ]
    columns = ["curve", "activation", "ratio", "N", "n_train", "test_error"]
    return pd.concat(tables)[columns].assign(repeat=split.repeat)


def _tune(split: Split) -> list[rfr.Activation]:
    """The best at each width. A slope acts as the ridge λ/slope², so all share one training."""
    shapes = [rfr.Activation(mu1=1, mu_star=0, mu0=offset) for offset in OFFSETS]
    errors = split.errors("validation", shapes, ratio=RATIOS, lam=LAM / SLOPES**2)
    best = errors.argmin(["lam", "activation"])
    slopes, offsets = SLOPES[best["lam"]], np.take(OFFSETS, best["activation"])
    return [rfr.Activation(b, 0, mu0=b * a) for b, a in zip(slopes, offsets, strict=True)]


def draw(table: pd.DataFrame) -> Figure:
    title = f"MNIST, n = {table.n_train.iloc[0]:,}, λ = {LAM:g}, {table.repeat.nunique()} splits"
    figure, axes = panels(1, 1, title, width=6.5)
    for colour, (curve, runs) in zip(COLOURS, table.groupby("curve"), strict=False):
        error_bars(axes, runs, "ratio", color=colour, label=curve)
    axes.set(yscale="log", xlabel="N/n", ylabel="test error")
    axes.legend()
    return figure
