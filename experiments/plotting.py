"""What the figures share."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7")  # Okabe and Ito's, for any colour vision


def panels(rows: int, columns: int, title: str, width: float = 3.6) -> tuple[Figure, Any]:
    figure = Figure(figsize=(width * columns, 3.3 * rows + 0.5), layout="constrained")
    figure.suptitle(f"{title}\nBars are one standard error of the mean.", fontsize=10)
    return figure, figure.subplots(rows, columns, subplot_kw={"axisbelow": True})


def error_bars(axes: Axes, runs: pd.DataFrame, x: str, y: str = "test_error", **style: Any) -> None:
    """The mean over the repeats at each x."""
    summary = runs.groupby(x)[y].agg(["mean", "sem"])
    style = {"marker": "o", "markersize": 3.5, "capsize": 2, "linewidth": 1.2, **style}
    axes.errorbar(summary.index, summary["mean"], summary["sem"], **style)
    axes.grid(visible=True, color="0.92")
