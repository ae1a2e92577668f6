"""Figure 6 of Wang and Bento: ReLU under three initialisations, beside the theory."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import rfr_sweep as rfr
from experiments.plotting import COLOURS, error_bars, panels

REPEATS = 8
D = 200
TARGET: dict[str, Any] = {"f1": 1, "f_star": 1, "tau": 1}
INITS = ("sphere", "xavier", "kaiming")
LAMS = np.logspace(-7, 2, 19)
# For each panel, the axis that is drawn and the setting.
PANELS: dict[str, tuple[str, dict[str, Any]]] = {
    "Ridgeless: ψ₂ = 3, λ = 1e-7": (
        "ratio",
        {"ratio": [0.1, 0.25, 0.5, 0.7, 1.4, 2, 3, 4, 5], "psi2": 3, "lam": 1e-7},
    ),
    "Wide: ψ₁ = 100, ψ₂ = 2": ("lam", {"ratio": 50, "psi2": 2, "lam": LAMS}),
    "Much data: ψ₁ = 2, ψ₂ = 100": ("lam", {"ratio": 0.02, "psi2": 100, "lam": LAMS}),
}


def run(repeats: int, d: int = D) -> pd.DataFrame:
    tables = []
    for panel, (_, setting) in PANELS.items():
        for init in INITS:
            runs = rfr.simulate(
                "relu", d=d, **setting, **TARGET, init=init, repeats=repeats, outputs="test_error"
            )
            runs["theory"] = theory(init, runs.ratio, runs.psi2, runs.lam, d)
            tables.append(runs.to_dataframe().reset_index().assign(panel=panel, init=init))
    columns = ["panel", "init", "d", "ratio", "psi2", "lam", "repeat", "test_error", "theory"]
    return pd.concat(tables, ignore_index=True)[columns]


def theory(init: str, ratio: Any, psi2: Any, lam: Any, d: int) -> Any:
    """ReLU is homogeneous, so entries of Θ with variance v act as the sphere with the ridge λ/v."""
    variance = {"sphere": 1, "xavier": 1 / (3 * d), "kaiming": 2 / (ratio * psi2 * d)}[init]
    exact = rfr.evaluate("relu", ratio=ratio, psi2=psi2, lam=lam / variance, **TARGET)
    return exact.test_error.variable


def draw(table: pd.DataFrame) -> Figure:
    title = f"ReLU, d = {table.d.iloc[0]}, F₁ = F★ = τ = 1, {table.repeat.nunique()} draws"
    figure, row = panels(1, len(PANELS), title)
    for axes, panel in zip(row, PANELS, strict=True):
        _draw_panel(axes, panel, table[table.panel == panel])
    row[0].set(ylim=(0, 10), xlabel="ψ₁/ψ₂", ylabel="test error")
    for axes in row[1:]:
        axes.set(xscale="log", xlabel="λ")
    figure.legend(*row[0].get_legend_handles_labels(), loc="outside lower center", ncols=6)
    return figure


def _draw_panel(axes: Axes, panel: str, table: pd.DataFrame) -> None:
    x, setting = PANELS[panel]
    space = np.geomspace if x == "lam" else np.linspace
    fine = space(table[x].min(), table[x].max(), 400)
    for colour, init in zip(COLOURS, INITS, strict=False):
        error_bars(axes, table[table.init == init], x, color=colour, label=init, linestyle="")
        curve = theory(init, **setting | {x: xr.DataArray(fine)}, d=table.d.iloc[0])
        label, style = ("theory", "-") if init == "sphere" else ("theory, rescaled λ", "--")
        axes.plot(fine, curve, style, color=colour, linewidth=1, label=label)
    axes.set_title(panel, fontsize=10)
