"""Lines and special points are the same on any lattice."""

import mpmath as mp
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

import rfr_sweep as rfr
from experiments.resolutions import MODELS, SIZES, Plane, differences, random_plane
from rfr_sweep.errors import InputError

PSI = "psi1", "psi2"
SPHERE = {"lam": 1, "variance": "free"}


def two_scales(top, **setting):
    return Plane(PSI, {"spectrum": rfr.Spectrum([top, 1], [1, 4], [1, 1]), "variance": 1} | setting)


def where_a_minimum_leaves_the_unshrunk_edge(d=10, p1=0.72, p2=0.31**2, alpha=0.09):
    """From the model's formulas: at t₁ = 1 both slopes vanish, and so does a curvature."""
    rho = (d + 2) * (d - 1) / (2 * d)

    def conditions(psi1, psi2, t2):
        def objective(t1, t2):
            s1, s2, u1, u2 = 1 - t1, 1 - t2, 1 / psi1, 1 / psi2
            q, h = t1**2 + rho * t2**2, t1 * s1 + rho * t2 * s2
            a, b = 1 - (q + h) * u1, 1 - (q + h) * u2
            lost, mixed = p1 * s1**2 + p2 * s2**2, p1 * t1 * s1 + p2 * t2 * s2
            delta = a * b + (a * u2 + b * u1) * h
            error = a * lost + h * u1 * (lost + mixed) + u2 * ((q + h) * h * u1 + a * q)
            spread = u1 * mixed * (b * s1 + h * u2) + u2 * (lost + 1) * (a * t1 + h * u1)
            return (1 - alpha) * error / delta + alpha * t1 * (p1 * t1 + spread / delta)

        orders = [(1, 0), (0, 1), (2, 0), (1, 1), (0, 2)]
        o1, o2, o11, o12, o22 = (mp.diff(objective, (1, t2), order) for order in orders)
        return o1, o2, o11 * o22 - o12**2

    with mp.workdps(30):
        return map(float, mp.findroot(conditions, (3.8, 33.8, 0.15))[:2])


# Planes on which points are easily lost, or taken for another kind, with some of those points.
HARD = {
    "a jump that ends where the quadratic modes just fit": (
        Plane(("psi1", "f2"), SPHERE | {"d": 4, "psi2": 4.2, "snr": 0.45, "alpha": 0.31}),
        [(2.25, 3.294158, "critical")],
    ),
    "rounding noise round a critical point": (
        two_scales(4.5, snr=0.43, alpha=0.18, lam=0.021),
        [(0.2936166, 0.6074025, "critical")],
    ),
    "two triple points between four cells": (
        two_scales(230, snr=0.16, alpha=0.24, lam=0.004),
        [(0.1806661, 0.1772792, "triple"), (0.2004540, 0.2063880, "triple")],
    ),
    "a short jump beside the width at which all modes just fit": (
        Plane(PSI, SPHERE | {"d": 13, "f2": 2.6, "snr": 2.8, "alpha": 0.25}),
        [(1 + 90 / 13, 11.288345, "critical"), (8.156273, 11.670383, "critical")],
    ),
    "a kink in the size of a jump, just before it vanishes": (
        Plane(("psi1", "f2"), SPHERE | {"d": 14, "psi2": 0.39, "snr": 1.6, "alpha": 0.59}),
        [(0.1817235, 2.649355, "critical")],
    ),
    "a small jump inside a phase": (
        Plane(PSI, SPHERE | {"d": 10, "f2": 0.31, "snr": 0.72, "alpha": 0.09}),
        [(*where_a_minimum_leaves_the_unshrunk_edge(), "critical")],
    ),
}


@pytest.mark.parametrize(("plane", "expected"), HARD.values(), ids=HARD)
def test_hard_planes(plane, expected):
    coarse, fine = map(plane.points, SIZES)
    assert differences(plane, coarse, fine) == []
    for *place, kind in expected:
        is_there = np.isclose(coarse.iloc[:, :2], place, rtol=1e-6).all(axis=1)
        assert list(coarse.kind[is_there]) == [kind]


@pytest.mark.parametrize("model", MODELS)
def test_a_random_plane_of_each_model(model):
    plane = random_plane(model, 3 if model == "spectrum" else 1)
    coarse, fine = map(plane.points, SIZES)
    assert len(coarse) > 0
    assert differences(plane, coarse, fine) == []


def test_the_comparison_tells_a_missed_point_from_a_false_one_and_another_kind():
    plane = random_plane("ridgeless", 1)
    point, none = (plane.points(20)[:count] for count in (1, 0))

    def faults(one, other):
        return {fault for fault, _ in differences(plane, one, other)}

    assert faults(point, none) == {"missed"}
    assert faults(none, point.assign(psi1=1.01 * point.psi1)) == {"false"}
    assert faults(point, point.assign(kind="other")) == {"of another kind"}


@pytest.mark.parametrize("width", [1e-2, 1e-3, 1e-4])
@pytest.mark.parametrize(
    ("place", "kind", "lines"),
    [((0.2936166, 0.6074025), "critical", 2), ((0.2869102, 0.4364030), "triple", 3)],
)
def test_a_zoom_shows_one_point(place, kind, lines, width):
    setting = HARD["rounding noise round a critical point"][0].setting
    window = 1 + width * np.linspace(-0.4, 0.6, 20)
    best = rfr.optimize(psi1=place[0] * window, psi2=place[1] * window, **setting)
    points = rfr.special_points(best)
    assert list(points.kind) == [kind]
    assert_allclose(points[[*PSI]], [place], rtol=1e-6)
    assert rfr.phase_lines(best).line.nunique() == lines


def test_a_line_through_a_cell_has_that_vertex_once():
    psi = np.linspace(0.5, 5, 10)
    lines = rfr.phase_lines(rfr.optimize(psi1=psi, psi2=psi, lam=0, snr=1))[["line", *PSI]]
    assert np.isclose(lines, (0, 2.5, 2)).all(axis=1).sum() == 1
    assert not lines.round(8).duplicated().any()


def test_a_line_that_only_touches_a_corner_is_no_line():
    best = rfr.optimize(psi1=[2.5, 3], psi2=[1.5, 2], lam=0, snr=1)
    assert rfr.phase_lines(best).empty


def test_lines_are_whole_along_d():
    setting = SPHERE | {"psi2": 10, "f1": 1, "f2": 0.5, "tau": 0.5}
    best = rfr.optimize(d=[10, 30, 100, 300, 1000], psi1=np.geomspace(0.1, 100, 30), **setting)
    lines = rfr.phase_lines(best, "d", "psi1")
    assert lines.d.dtype == best.d.dtype and set(lines.along) == {"psi1"}
    changes = lines[lines.phase_below != lines.phase_above]
    spans = sorted(
        changes.groupby(["line", "kind"]).d.agg(["min", "max"]).itertuples(), key=lambda s: s.min
    )
    assert [span.Index[1] for span in spans] == ["continuous", "jump", "continuous"]
    first, jump, last = spans
    assert (first.min, first.max + 1, jump.max + 1, last.max) == (10, jump.min, last.min, 1000)
    assert 30 <= jump.min <= 34 and 66 <= jump.max <= 74
    for side, factor in [("phase_below", 1 - 1e-8), ("phase_above", 1 + 1e-8)]:
        d, psi1 = xr.DataArray(changes.d.values), xr.DataArray(changes.psi1.values * factor)
        phase = rfr.optimize(d=d, psi1=psi1, **setting).phase
        assert list(np.array(phase.flag_meanings.split())[phase]) == list(changes[side])
    with pytest.raises(InputError, match="cannot bisect along d"):
        rfr.special_points(best, "d", "psi1")


def test_a_very_thin_sliver_is_no_row_of_islands():
    psi = np.geomspace(0.35, 0.55, 9)
    best = rfr.optimize(psi1=psi, psi2=psi, lam=1e-9, snr=1, alpha=0.3, variance=1)
    assert rfr.phase_lines(best).line.nunique() == 2
