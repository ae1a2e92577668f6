"""Transitions against the closed forms of docs/theory.md."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from scipy.optimize import brentq, minimize_scalar

import rfr_sweep as rfr
from rfr_sweep.boundary.bisection import Sections
from rfr_sweep.boundary.transitions import listed, transitions
from rfr_sweep.errors import InputError
from rfr_sweep.results.result import prepared

INPUTS = ["psi1", "psi2", "lam", "snr", "tau", "f_star", "alpha"]
DESCRIPTION = ["along", "phase_below", "phase_above", "kind"]


def ridgeless_edge(psi2, snr):
    """The largest ψ₁ at which the optimum is linear, at λ = α = 0."""
    return psi2 + snr * (psi2 - 1) ** 2 * np.minimum(1, psi2) / 2


def described(table):
    return [tuple(row) for row in table[DESCRIPTION[1:]].to_numpy()]


@pytest.mark.parametrize(
    "psi1",
    [[1e-3, 1e6], [0.01, np.inf], np.geomspace(0.011, 1e4, 200), np.linspace(0.01, 9000, 7)],
    ids=["two cells", "up to infinity", "fine", "linear"],
)
def test_ridgeless_boundary_whatever_the_spacing(psi1):
    psi2, snr = [0.2, 0.7, 1.5, 3, 40], [0.1, 1, 7]
    found = rfr.boundaries(rfr.optimize(psi1=psi1, psi2=psi2, lam=0, snr=snr))
    assert list(found) == INPUTS + DESCRIPTION
    assert len(found) == len(psi2) * len(snr)
    assert_allclose(found.psi1, ridgeless_edge(found.psi2, found.snr), rtol=1e-9)
    assert set(described(found)) == {("linear", "nonlinear", "continuous")}


def test_random_ridgeless_boundaries_on_scattered_lines():
    rng = np.random.default_rng(5)
    psi2, snr = (xr.DataArray(10 ** rng.uniform(-2, 2, 300), dims="line") for _ in range(2))
    found = rfr.boundaries(rfr.optimize(psi1=[1e-3, 1e7], psi2=psi2, lam=0, snr=snr))
    assert_allclose(found.psi1, ridgeless_edge(psi2, snr), rtol=1e-9)
    assert set(found.kind) == {"continuous"}


def test_both_axes_and_every_change_of_phase_between_cells():
    psi = np.geomspace(0.11, 100, 40)
    best = rfr.optimize(psi1=psi, psi2=psi, lam=[0, 0.03], snr=2, alpha=[0.25, 0.55], variance=1)
    found = rfr.boundaries(best, "psi1", "psi2")
    changes = found[found.phase_below != found.phase_above]
    for along, across in [("psi1", "psi2"), ("psi2", "psi1")]:
        phase = best.phase.transpose("lam", "alpha", across, along).values
        defined = (phase[..., 1:] != 4) & (phase[..., :-1] != 4)
        rows = changes[changes.along == along]
        cell = [best.indexes[name].get_indexer(rows[name]) for name in ("lam", "alpha", across)]
        crossed = np.zeros(defined.shape, bool)
        crossed[(*cell, np.searchsorted(psi, rows[along]) - 1)] = True
        assert (np.diff(phase) != 0)[defined].sum() > 100
        assert crossed[defined & (np.diff(phase) != 0)].all()
        assert not crossed[~defined].any()
        for side, factor in [("phase_below", 1 - 1e-9), ("phase_above", 1 + 1e-9)]:
            beside = rows.assign(**{along: rows[along] * factor})
            points = {name: xr.DataArray(beside[name].to_numpy()) for name in INPUTS}
            names = np.array(best.phase.flag_meanings.split())
            assert list(names[rfr.optimize(**points, variance=1).phase]) == list(rows[side])


@pytest.mark.parametrize("lam", [[0, 1e3], [1e-9, 1e3], np.geomspace(1e-8, 1e3, 90)])
def test_infinite_width_boundary_in_the_ridge(lam):
    best = rfr.optimize(psi1=np.inf, psi2=[0.5, 2, 1e4], lam=lam, snr=[0.3, 50], variance=2.5)
    found = rfr.boundaries(best, "lam")
    assert len(found) == 6
    assert_allclose(found.lam, 2.5 / (found.snr * found.psi2), rtol=1e-9)
    assert set(described(found)) == {("nonlinear", "linear", "continuous")}


def test_two_transitions_between_two_cells():
    psi1, psi2, noise = 0.5, 3, 1
    best = rfr.optimize(psi1=psi1, psi2=psi2, lam=0, snr=1 / noise, alpha=[0, 1])
    found = rfr.boundaries(best, "alpha")
    alpha_r = psi2 / (3 * psi2 + 1 - 4 * psi1 + noise)
    assert_allclose(found.alpha, [alpha_r, psi2 / (psi2 + 1 + noise)], rtol=1e-9)
    assert described(found) == [
        ("linear", "nonlinear", "continuous"),
        ("nonlinear", "purely_nonlinear", "continuous"),
    ]


def test_jump_from_end_to_end():
    psi1, psi2 = 2, 2.1
    best = rfr.optimize(psi1=psi1, psi2=psi2, lam=0, snr=1, alpha=[0, 0.9])
    found = rfr.boundaries(best, "alpha")
    assert_allclose(found.alpha, [psi2 / (2 * psi2 - psi1 + 1)], rtol=1e-9)
    assert described(found) == [("linear", "purely_nonlinear", "jump")]


def gap_between_minima(alpha, u1=1 / 2, u2=1 / 3, lam=0.1):
    """The two local minima's objectives, from the formulas and SciPy alone, at SNR = 1."""

    def objective(t):
        s = 1 - t
        c = brentq(lambda c: (1 - (t + c) * u1) * (1 - (t + c) * u2) - lam * (c + t / s), 0, 2 - t)
        g, h = t + c, c + t * s
        a, b = 1 - g * u1, 1 - g * u2
        m = a * u2 + b * u1
        delta = a * b + m * h
        error = (s * (s + c * t * u1) + u2 * (g * h * u1 + a * t**2)) / delta
        excess = t * s * (h * u1 * u2 + m * t * s) + u2 * t * (h * u1 + a * t)
        return (1 - alpha) * error + alpha * (t**2 + excess / delta)

    ranges = [(0.2, 0.35), (0.6, 0.75)]
    one, other = (minimize_scalar(objective, bounds=r, options={"xatol": 1e-9}) for r in ranges)
    return one.fun - other.fun


@pytest.mark.parametrize("alpha", [[0, 1], [0.6, 0.64], np.linspace(0, 1, 301)])
def test_jump_inside_the_nonlinear_phase(alpha):
    point = {"psi1": 2, "psi2": 3, "lam": 0.1, "snr": 1, "variance": 1}
    found = rfr.boundaries(rfr.optimize(**point, alpha=alpha, outputs=["phase"]), "alpha")
    inside = found[found.phase_below == found.phase_above]
    assert described(inside) == [("nonlinear", "nonlinear", "jump")]
    assert inside.alpha.item() == pytest.approx(brentq(gap_between_minima, 0.632, 0.635), rel=1e-9)
    sides = rfr.optimize(**point, alpha=inside.alpha.item() * np.array([1 - 1e-9, 1 + 1e-9]))
    assert sides.t[0] - sides.t[1] > 0.1
    assert sides.objective[0].item() == pytest.approx(sides.objective[1].item(), rel=1e-8)


def test_a_steep_but_continuous_change_is_no_jump():
    best = rfr.optimize(psi1=np.inf, psi2=3, lam=0, snr=[1e-6, 1e6], outputs=["t"])
    assert best.t[1] - best.t[0] > 0.99
    assert rfr.boundaries(best, "snr").empty


@pytest.mark.parametrize(
    ("psi1", "psi2", "variance", "below", "above"),
    [
        (8, 3, 1, "nonlinear", "nonlinear"),
        (8, 3, "free", "nonlinear", "linear"),
        (2, 3, 1, "linear", "nonlinear"),
    ],
)
def test_a_jump_at_zero_ridge_itself(psi1, psi2, variance, below, above):
    best = rfr.optimize(psi1=psi1, psi2=psi2, lam=[0, 1e-9], snr=0.1, variance=variance)
    assert best.objective[0] > 1.01 * best.objective[1]
    found = rfr.boundaries(best, "lam")
    assert found.lam.tolist() == [0]
    assert described(found) == [(below, above, "jump")]


def test_a_phase_that_exists_only_at_psi_one_is_entered_continuously():
    best = rfr.optimize(psi1=[0.99, 1, 1.01], psi2=2.4, lam=0, snr=2, alpha=0.55)
    found = rfr.boundaries(best)
    assert found.psi1.tolist() == [1, 1]
    assert set(found.kind) == {"continuous"}


def test_bisection_ends_even_on_noise(monkeypatch):
    rng = np.random.default_rng(0)
    monkeypatch.setattr(Sections, "at", lambda self, which, values: rng.random((3, which.size)))
    found = rfr.boundaries(rfr.optimize(psi1=[4, 8], psi2=3, lam=0, snr=1))
    assert 1 < len(found) < 100_000


def test_the_threshold_between_two_cells_is_not_a_transition():
    best = rfr.optimize(ratio=[0.5, 1.5], psi2=10, lam=0, snr=1)
    assert 1 in np.linspace(0.5, 1.5, 65)  # the scan lands on it
    assert rfr.boundaries(best).empty


def test_undefined_and_unfinished_cells_are_left_out():
    best = rfr.optimize(psi1=[2, 3, 8], psi2=[3, 3.1, 3.2], lam=0, snr=1)
    assert rfr.boundaries(best).psi2.tolist() == [3.1, 3.2]
    best.phase[2, 1] = 0
    assert rfr.boundaries(best).psi2.tolist() == [3.2]


def test_each_tau_at_a_fixed_snr_has_rows_where_its_own_cells_are_computed():
    best = rfr.optimize(psi1=[3.2, 20], psi2=[2.5, 3], lam=0, snr=1, tau=[0, 1, 2], f_star=[0, 1])
    best.phase.loc[{"psi1": 20, "psi2": 3, "tau": 0}] = 0
    found = rfr.boundaries(best)
    assert found.groupby("tau").size().to_dict() == {0: 2, 1: 4, 2: 4}
    assert_allclose(found.psi1, ridgeless_edge(found.psi2, 1), rtol=1e-9)
    assert rfr.boundaries(best, "tau").empty
    assert rfr.boundaries(best.isel(psi1=[0])).empty


def test_ratio_and_f1():
    best = rfr.optimize(ratio=[0.3, 50], psi2=3, lam=0, f1=2, tau=[0.5, 1])
    found = rfr.boundaries(best)
    assert list(found)[:4] == ["ratio", "psi2", "lam", "f1"]
    assert_allclose(3 * found.ratio, ridgeless_edge(3, 4 / np.array([0.25, 1])), rtol=1e-9)


def test_the_result_does_not_depend_on_how_the_values_are_held():
    psi = np.geomspace(0.1, 100, 20)
    best = rfr.optimize(psi1=psi, psi2=psi, lam=0.1, snr=[1, 3], alpha=[0, 0.6], variance=1)

    def table(dataset):
        return in_order(rfr.boundaries(dataset, "psi1", "psi2"))

    def in_order(found):
        return found[INPUTS + DESCRIPTION].sort_values(INPUTS, ignore_index=True)

    expected = table(best)
    assert set(expected.kind) == {"continuous", "jump"}
    for held in (
        best[["objective"]].astype(np.float32),
        best.isel(psi1=slice(None, None, -1)),
        best.transpose("alpha", "psi2", "snr", "psi1"),
    ):
        pd.testing.assert_frame_equal(table(held), expected)
    blocks = list(transitions(prepared(best), ["psi1", "psi2"], {}, points_per_block=3000))
    assert len(blocks) > 2
    pd.testing.assert_frame_equal(in_order(listed(pd.concat(blocks), prepared(best))), expected)


@pytest.mark.parametrize(
    ("change", "axis", "message"),
    [
        (lambda best: best, "psi3", "unknown axis 'psi3'"),
        (lambda best: best, "alpha", "alpha is fixed"),
        (lambda best: best.phase, "psi1", "expected an xarray.Dataset"),
        (lambda best: best.drop_vars("lam"), "psi1", "lost its lam"),
        (lambda best: best.assign_attrs(task="evaluate"), "psi1", "not 'evaluate'"),
        (lambda best: best.isel(psi1=slice(0)), "psi1", "psi1 axis is empty"),
        (lambda best: best.assign_coords(psi2=2 * best.psi1), "psi1", "varying on its own"),
    ],
)
def test_refusals(change, axis, message):
    with pytest.raises(InputError, match=message):
        rfr.boundaries(change(rfr.optimize(psi1=[1, 2], psi2=3, lam=0, snr=1)), axis)
