"""The theory as ordinary Python: documented, free of the compiler, and with IEEE arithmetic."""

import inspect
import pkgutil
import subprocess
import sys
from importlib import import_module
from math import inf, isnan

import pytest

import rfr_sweep as rfr
from rfr_sweep import theory
from rfr_sweep.theory.curves.curve import layer_width, linear_end
from rfr_sweep.theory.curves.fixed_variance import fixed_variance_curve
from rfr_sweep.theory.curves.ridgeless import ridgeless_curve
from rfr_sweep.theory.details import curvature_at, end_slope, is_flat, papers_x
from rfr_sweep.theory.jit import Compilable
from rfr_sweep.theory.risk import Weights, widths_of
from rfr_sweep.theory.search.minimum import global_minimum
from rfr_sweep.theory.search.roots import Question
from rfr_sweep.theory.state import linear_equation, solve
from rfr_sweep.theory.thresholds import thresholds_of

MODULES = [found.name for found in pkgutil.walk_packages(theory.__path__, f"{theory.__name__}.")]


@pytest.mark.parametrize("module", MODULES)
def test_every_function_has_a_docstring_that_opens_with_one_line(module):
    for name, value in vars(import_module(module)).items():
        if isinstance(value, Compilable) or (
            inspect.isfunction(value) and value.__module__ == module
        ):
            summary = (value.__doc__ or "").split("\n\n")[0].strip()
            assert summary and "\n" not in summary, name


def test_the_theory_imports_no_compiler():
    script = f"import sys, {', '.join(MODULES)}; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.filterwarnings("error")
def test_division_by_zero_gives_what_it_does_in_a_kernel():
    assert widths_of(psi1=0, psi2=2.0).u1 == inf
    assert isnan(ridgeless_curve(2, 2).psi)


@pytest.mark.parametrize("lam", [0, 0.01])
def test_the_details_of_an_optimum_are_the_kernels(lam):
    linear, weights = linear_equation(8, 3, lam), Weights(nu=1, alpha=0.25)
    curve = fixed_variance_curve(linear, solve(linear)) if lam else ridgeless_curve(8, 3)
    best = global_minimum(Question(curve, layer_width(curve), weights)).position
    found = end_slope(curve, weights), curvature_at(curve, (weights, best)), papers_x(curve, best)
    names = ["slope", "curvature", "x"]
    kernels = rfr.optimize(psi1=[8], psi2=3, lam=lam, snr=1, alpha=0.25, variance=1, outputs=names)
    assert found == pytest.approx([kernels[name].item() for name in names], rel=1e-9, nan_ok=True)
    assert not is_flat(curve, weights, linear_end(curve))


@pytest.mark.parametrize(("psi1", "psi2"), [(8, 3), (0.5, 3), (1, 3)])
def test_the_thresholds_are_the_kernels(psi1, psi2):
    found = thresholds_of(ridgeless_curve(psi1, psi2), Weights(nu=0.5, alpha=0.25))
    kernels = rfr.thresholds(psi1=psi1, psi2=psi2, snr=2, alpha=0.25)
    assert found._asdict() == {name: value.item() for name, value in kernels.items()}
