"""Redraw Figure 1 of Wang and Bento (ICLR 2023) from the specs sweeps/figure1_*.toml."""

import argparse
from pathlib import Path

import matplotlib.style
import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import rfr_sweep as rfr
from rfr_sweep.atlas.figures.series import PRINT_STYLE
from rfr_sweep.atlas.style import CURVE_COLOURS
from rfr_sweep.variables import INPUTS, Phase

ROOT = Path(__file__).resolve().parents[1]
OPTIMUM, RELU, NONLINEAR = CURVE_COLOURS[:3]

Pair = tuple[xr.Dataset, xr.Dataset]  # ReLU, and the optimal activation


def sweep(panels: str, folder: Path) -> Pair:
    names = [f"figure1_{panels}_{which}" for which in ("relu", "optimum")]
    relu, best = (rfr.run(ROOT / "sweeps" / f"{n}.toml", folder / f"{n}.zarr") for n in names)
    return relu.load(), best.load()


def at(pair: Pair, **values: float) -> Pair:
    relu, best = (dataset.sel(values, method="nearest") for dataset in pair)
    return relu, best


def draw_against_width(ax: Axes, pair: Pair, top: float) -> None:
    relu, best = pair
    ax.plot(relu.ratio, relu.test_error, color=RELU, label="ReLU")
    for phase, colour, name in [
        (Phase.LINEAR, OPTIMUM, "linear"),
        (Phase.NONLINEAR, NONLINEAR, "non-linear"),
    ]:
        if (best.phase == phase).any():
            error = best.test_error.where(best.phase == phase)
            ax.plot(best.ratio, error, color=colour, label=f"optimum, {name}")
    ax.axvline(1, color="grey", linewidth=0.6, linestyle=":")
    ax.set(xlim=(0, 5), ylim=(-0.03 * top, top), xlabel=INPUTS["ratio"].tex)


def draw_against_ridge(ax: Axes, pair: Pair, note: str = "", style: str = "solid") -> None:
    relu, best = pair
    for dataset, colour, name in [(relu, RELU, "ReLU"), (best, OPTIMUM, "optimum")]:
        ax.loglog(dataset.lam, dataset.test_error, color=colour, linestyle=style, label=name + note)
    ax.set(xlim=relu.lam.values[[0, -1]], xlabel=INPUTS["lam"].tex)


def draw(ridgeless: Pair, wide: Pair) -> Figure:
    figure = Figure(figsize=(9.4, 7), layout="constrained")
    a, b, c, d = figure.subplots(2, 2).flat
    draw_against_width(a, at(ridgeless, tau=0), top=2)
    draw_against_width(b, at(ridgeless, tau=1), top=5)
    for noise, name, style in [(10, "10", "dashed"), (1 / 5, "1/5", "solid")]:
        draw_against_ridge(c, at(wide, f1=1, tau=np.sqrt(noise)), rf", $\tau^2$ = {name}", style)
    c.set(xlim=(1e-3, 100), ylim=(0.01, 2))
    draw_against_ridge(d, at(wide, f1=10, tau=np.sqrt(1 / 5)))
    titles = {
        a: r"A   $\lambda$ = 0,  $\psi_2$ = 3,  $F_1$ = 1,  $\tau$ = 0",
        b: r"B   $\lambda$ = 0,  $\psi_2$ = 3,  $F_1$ = 1,  $\tau$ = 1",
        c: r"C   $\psi_1$ = ∞,  $\psi_2$ = 10,  $F_1$ = 1",
        d: r"D   $\psi_1$ = ∞,  $\psi_2$ = 10,  $F_1$ = 10,  $\tau^2$ = 1/5",
    }
    for ax, title in titles.items():
        ax.set_title(title, loc="left")
        ax.set_ylabel("test error $E$")
        ax.legend(frameon=False, loc="center right" if ax in (c, d) else "upper right")
    figure.suptitle(
        r"ReLU and the optimal activation:  variance free,  $\alpha$ = 0,  $F_\bigstar$ = 0"
    )
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/figure1", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / "results" / "figure1")
    folder = parser.parse_args().folder
    with matplotlib.style.context(PRINT_STYLE):
        figure = draw(sweep("ab", folder), sweep("cd", folder))
        for name in ("figure1.png", "figure1.pdf"):
            figure.savefig(folder / name)
            print(f"Wrote {folder / name}")


if __name__ == "__main__":
    main()
