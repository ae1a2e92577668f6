"""A point that Python computes has the bits that the kernels give it."""

import subprocess
import sys
from itertools import product

import numpy as np
import pytest

import rfr_sweep as rfr
from rfr_sweep.api.point import evaluate_point, optimize_point
from tests.points import REGIMES, hard_points, next_to_boundaries, scattered, variance_of

OPTIMUM = ["phase", "objective", "test_error", "sensitivity", "mu1", "mu_star", "t", "linear_share"]
RISKS = ["objective", "test_error", "sensitivity", "train_error", "weight_norm", "d_lam", "bias"]
NOISE = {"tau": 0.5, "f_star": 0.25}
INF = float("inf")


def corners(**axes):
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


CORNERS = [
    corners(
        psi1=[1e-3, 1, 3, INF], psi2=[1, 3, INF], lam=[0, 1e-12, 1e6], f1=[2], alpha=[0, 1],
        tau=[0, 1], f_star=[0],
    ),
    corners(
        ratio=[0.5, 1, 2, INF], psi2=[1, INF], lam=[0, 0.1], snr=[3], alpha=[0.5], tau=[0, 2],
        f_star=[0],
    ),
]  # fmt: skip


def assert_same_bits(one_by_one, together):
    for name, values in together.items():
        np.testing.assert_array_equal([point[name] for point in one_by_one], values, name)


def together(rows):
    return scattered({name: [row[name] for row in rows] for name in rows[0]})


def assert_same_optima(rows, variance):
    found = [optimize_point(row, variance, OPTIMUM) for row in rows]
    assert_same_bits(found, rfr.optimize(**together(rows), variance=variance, outputs=OPTIMUM))


def rows_of(points):
    table = np.column_stack(list(points.values())).tolist()
    return [dict(zip(points, row, strict=True)) | NOISE for row in table]


@pytest.mark.parametrize("regime", REGIMES)
def test_hard_optima(regime):
    rows, variance = rows_of(hard_points(regime, 150, seed=40)), variance_of(regime)
    if regime != "free":
        rows += rows_of(next_to_boundaries(hard_points(regime, 300, seed=41), variance, seed=42))
    assert_same_optima(rows, variance)


@pytest.mark.parametrize("rows", CORNERS, ids=["psi1", "ratio"])
@pytest.mark.parametrize("variance", [2, "free"])
def test_optima_in_the_corners(rows, variance):
    assert_same_optima(rows, variance)


@pytest.mark.parametrize("name", ["relu", "linear", "abs"])
def test_risks(name):
    activation = rfr.Activation.named(name)
    for rows in (*CORNERS, rows_of(hard_points("fixed", 100, seed=43))):
        found = [evaluate_point(activation, row, RISKS) for row in rows]
        assert_same_bits(found, rfr.evaluate(activation, **together(rows), outputs=RISKS))


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", *arguments]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    return {line.split("|")[-1].strip() for line in run.stderr.splitlines()}


def test_the_point_command_needs_neither_the_compiler_nor_xarray():
    options = ["--psi1", "8", "--psi2", "3", "--lam", "0.1", "--snr", "1", "--variance", "2"]
    imported = imported_by("-m", "rfr_sweep", "point", *options)
    assert "numpy" in imported and not imported & {"numba", "xarray", "pandas", "scipy"}


def test_a_call_without_axes_needs_no_compiler():
    setting = "psi1=8, psi2=3, lam=0.1, snr=1"
    calls = f"r.optimize({setting}, variance=1); r.evaluate('relu', {setting}, outputs='excess')"
    imported = imported_by("-c", f"import rfr_sweep as r; {calls}")
    assert "xarray" in imported and not imported & {"numba", "dask.array"}


def test_a_lattice_in_memory_needs_no_dask():
    call = "import rfr_sweep as r; r.optimize(psi1=[4, 8], psi2=3, lam=0, snr=1)"
    imported = imported_by("-c", call)
    assert "numba" in imported and "dask" not in imported


@pytest.mark.parametrize(("snr", "unused"), [([1, 2], "walked_optima"), (1, "scanned_optima")])
def test_the_boundaries_of_a_lattice_need_no_further_kernel(snr, unused):
    script = f"""
import rfr_sweep as r
from rfr_sweep.kernels.optimum import {unused}
best = r.optimize(psi1=[1, 4, 9], psi2=[2, 3], lam=0.01, snr={snr}, tau=[1, 2], variance=1)
print(len(r.boundaries(best)) > 0, len(r.phase_lines(best)) > 0, {unused}.signatures)
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.stdout == "True True []\n", run.stderr


def test_a_plane_is_walked_whatever_came_before():
    script = """
import rfr_sweep as r
from rfr_sweep.kernels.optimum import walked_optima
for snr in ([1, 2], 1):
    r.optimize(psi1=[1, 9], psi2=3, lam=0.01, snr=snr, variance=1)
    print(len(walked_optima.signatures))
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.stdout.split() == ["0", "1"], run.stderr
