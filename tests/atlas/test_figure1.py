"""The script that redraws the paper's Figure 1."""

import runpy
from pathlib import Path

import numpy as np
import pytest

SCRIPT = Path(__file__).parents[2] / "scripts" / "figure1.py"


def test_figure_1_has_the_papers_results(tmp_path):
    script = runpy.run_path(str(SCRIPT))
    figure = script["draw"](script["sweep"]("ab", tmp_path), script["sweep"]("cd", tmp_path))
    a, b, c, d = ({line.get_label(): line.get_xydata() for line in ax.lines} for ax in figure.axes)

    ratio, error = a["optimum, linear"].T
    assert np.nanmax(error[3 * ratio >= 1]) == 0
    assert "optimum, non-linear" not in a
    assert ratio[np.nanargmax(a["ReLU"][:, 1])] == pytest.approx(1, abs=0.01)

    ratio, error = b["optimum, non-linear"].T
    assert 3 * ratio[~np.isnan(error)].min() == pytest.approx(5, abs=0.02)

    for noise, relu, optimum in [("1/5", 0.0220, 0.0217), ("10", 0.512, 0.512)]:
        assert c[rf"ReLU, $\tau^2$ = {noise}"][:, 1].min() == pytest.approx(relu, rel=3e-3)
        assert c[rf"optimum, $\tau^2$ = {noise}"][:, 1] == pytest.approx(optimum, rel=3e-3)

    assert d["ReLU"][:, 1].min() > 5 * d["optimum"][:, 1].max()
