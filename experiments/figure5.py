"""Figure 5 of Wang and Bento: MNIST against the ridge, in a wide model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from experiments.mnist import Split, splits
from experiments.plotting import COLOURS, error_bars, panels
from rfr_sweep.tables.examples import Examples
from rfr_sweep.variables import Floats

REPEATS = 4
PAPERS_N = 7840
WIDTH_OVER_D = 10_000 / 784
PAPERS_LAMS = (0.01, 1)
LAMS = np.logspace(-4, 0, 21)


@dataclass(frozen=True)
class Quadratic:
    offset: float
    slope: float

    def __call__(self, x: Floats) -> Floats:
        return self.offset + self.slope * x + x * x

    @property
    def __name__(self) -> str:
        return f"{self.offset:g} + {self.slope:g} x + x²"


SHAPES = [Quadratic(offset, slope) for offset in (-0.1, 1) for slope in (0, 0.3, 1)]


def run(digits: Examples, repeats: int) -> pd.DataFrame:
    return pd.concat(map(_one_repeat, splits(digits, PAPERS_N, repeats)), ignore_index=True)


def _one_repeat(split: Split) -> pd.DataFrame:
    """A multiple k of an activation acts as the ridge λ/k².

    So tuning the scale is tuning the ridge, and the tuned error is the same at every λ. ReLU's
    scale is tuned too, to tell what the shape gains from what the scale does.
    """
    axes = {"psi1": WIDTH_OVER_D, "lam": LAMS}
    validation = split.errors("validation", ["relu", *SHAPES], **axes).transpose(
        "activation", "lam"
    )
    shape, lam = np.unravel_index(validation.values[1:].argmin(), (len(SHAPES), len(LAMS)))
    test = split.errors("test", ["relu", SHAPES[shape]], **axes).transpose("activation", "lam")
    curves = {
        "relu": test[0],
        "relu, tuned scale": test[0, [validation.values[0].argmin()]],
        "tuned quadratic": test[1, [lam]],
    }
    tables = [e.to_dataframe().reset_index().assign(curve=name) for name, e in curves.items()]
    columns = ["curve", "activation", "lam", "N", "n_train", "test_error"]
    return pd.concat(tables)[columns].assign(repeat=split.repeat)


def draw(table: pd.DataFrame) -> Figure:
    sizes = f"n = {table.n_train.iloc[0]:,}, N = {table.N.iloc[0]:,}"
    figure, axes = panels(1, 1, f"MNIST, {sizes}, {table.repeat.nunique()} splits", width=6.5)
    axes.axvspan(*PAPERS_LAMS, color="0.95", zorder=0, label="the paper's range")
    for colour, (curve, runs) in zip(COLOURS, table.groupby("curve"), strict=False):
        if curve == "relu":
            error_bars(axes, runs, "lam", color=colour, label=curve)
        else:
            at_every_lam = pd.concat([runs.assign(lam=lam) for lam in LAMS])
            error_bars(axes, at_every_lam, "lam", color=colour, label=curve, marker="")
    axes.set(xscale="log", xlabel="λ", ylabel="test error")
    axes.legend()
    return figure
