"""Theory against simulation, and how the difference shrinks with d."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import rfr_sweep as rfr
from experiments.plotting import COLOURS, error_bars, panels
from rfr_sweep.variables import OUTPUTS

REPEATS = 10
SETTING: dict[str, Any] = {"psi2": 3, "lam": 0.01, "f1": 1, "f_star": 0.5, "tau": 0.5}
ACTIVATIONS = ["relu", "tanh"]
MEASURES = ["test_error", "sensitivity", "train_error", "weight_norm", "gradient_norm"]
WIDTHS = [0.5, 1, 1.5, 2, 3, 4, 6, 9]
UNDER_AND_OVER = [1.5, 6]
DIMENSIONS = (12, 24, 50, 100, 200, 400)


def run(repeats: int, dimensions: Sequence[int] = DIMENSIONS) -> pd.DataFrame:
    """Small models scatter more and cost less, so they get more draws."""
    tables = [_compare(WIDTHS, dimensions[-2], repeats).assign(part="curves")]
    for d in dimensions:
        draws = repeats * min(10, 2 * dimensions[-1] // d)
        tables.append(_compare(UNDER_AND_OVER, d, draws).assign(part="gaps"))
    return pd.concat(tables, ignore_index=True)


def _compare(widths: Any, d: int, repeats: int) -> pd.DataFrame:
    runs = rfr.simulate(ACTIVATIONS, d=d, psi1=widths, **SETTING, repeats=repeats)
    exact = rfr.evaluate(ACTIVATIONS, psi1=widths, **SETTING, outputs=MEASURES)
    pair = {"simulated": runs.to_dataarray("measure"), "theory": exact.to_dataarray("measure")}
    table = runs.drop_vars(MEASURES).assign(pair).to_dataframe().reset_index()
    return table[["activation", "psi1", "d", "repeat", "measure", "simulated", "theory"]]


def draw(table: pd.DataFrame) -> Figure:
    curves, gaps = table[table.part == "curves"], table[table.part == "gaps"]
    gaps = gaps.assign(percent=100 * (gaps.simulated / gaps.theory - 1))
    title = f"Theory (lines) against simulation at d = {curves.d.iloc[0]}, and the gap against d"
    figure, (top, bottom) = panels(2, len(MEASURES), title, width=2.5)
    fine = np.linspace(min(WIDTHS), max(WIDTHS), 200)
    exact = rfr.evaluate(ACTIVATIONS, psi1=fine, **SETTING, outputs=MEASURES)
    for measure, above, below in zip(MEASURES, top, bottom, strict=True):
        for colour, name in zip(COLOURS, ACTIVATIONS, strict=False):
            chosen = f"measure == {measure!r} and activation == {name!r}"
            above.plot(fine, exact[measure].sel(activation=name), color=colour, linewidth=1)
            error_bars(above, curves.query(chosen), "psi1", "simulated", color=colour, linestyle="")
            for style, (psi1, runs) in zip(
                ("-", ":"), gaps.query(chosen).groupby("psi1"), strict=True
            ):
                label = f"{name}, ψ₁ = {psi1:g}"
                error_bars(below, runs, "d", "percent", color=colour, linestyle=style, label=label)
        above.set_title(OUTPUTS[measure].long_name, fontsize=10)
        above.set_xlabel("ψ₁")
        below.set(xscale="log", xlabel="d")
        below.set_xticks(gaps.d.unique(), gaps.d.unique())
        below.minorticks_off()
        below.axhline(0, color="black", linewidth=0.6)
    bottom[0].set_ylabel("simulation / theory − 1, in %")
    figure.legend(*bottom[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure
