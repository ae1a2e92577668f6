"""Lines and special points, against closed forms and values from 110-digit arithmetic."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose

import rfr_sweep as rfr
from rfr_sweep.errors import InputError
from rfr_sweep.variables import PHASE_NAMES

CRITICAL = 26.5546287664, 5.96200514472  # (ψ₁/ψ₂, SNR) at α = 0
TRIPLE = 0.255229261658, 0.162775426682  # at α = 0.3
SETTING = {"psi2": 3, "lam": 0.01, "variance": 1}
PLANE = ["ratio", "snr"]
WIDE = np.geomspace(0.01, 100, 40)


@pytest.fixture(scope="module")
def found():
    best = rfr.optimize(ratio=WIDE, snr=WIDE, alpha=[0, 0.3], outputs=["phase"], **SETTING)
    return best, rfr.phase_lines(best, *PLANE), rfr.special_points(best, *PLANE)


def near(table, point, columns=PLANE):
    return table[np.isclose(table[columns], point, rtol=1e-6, atol=0).all(axis=1)]


def test_special_points_from_a_coarse_grid(found):
    *_, points = found
    assert list(points) == ["ratio", "psi2", "lam", "snr", "tau", "f_star", "alpha", "kind"]
    assert near(points, CRITICAL)[["alpha", "kind"]].values.tolist() == [[0, "critical"]]
    assert near(points, TRIPLE)[["alpha", "kind"]].values.tolist() == [[0.3, "triple"]]
    assert (points.alpha == 0).sum() == 1


def test_lines_hold_every_transition_in_drawing_order(found):
    best, lines, _ = found
    crossings = rfr.boundaries(best, *PLANE)
    assert list(lines) == [*crossings, "line"]
    assert len(crossings.merge(lines.drop_duplicates(list(crossings)))) == len(crossings)
    for _, line in lines.groupby("line"):
        assert line.kind.nunique() == line.alpha.nunique() == 1
        assert len(set(map(frozenset, line[["phase_below", "phase_above"]].values))) == 1
        assert np.abs(np.diff(np.log(line[PLANE]), axis=0)).max() < 1.5 * np.log(WIDE[1] / WIDE[0])


def test_lines_end_at_the_frame_or_in_special_points_and_three_in_a_triple_one(found):
    _, lines, points = found
    ends = lines.groupby("line").nth([0, -1])
    inside = ends[~ends[PLANE].isin(WIDE[[0, -1]]).any(axis=1)]
    meeting = [len(near(inside, point)) for point in points[PLANE].values]
    assert sum(meeting) == len(inside)
    assert all(
        (count == 3) == (kind == "triple") for count, kind in zip(meeting, points.kind, strict=True)
    )


def test_every_row_between_the_ends_lies_between_its_two_phases(found):
    _, lines, _ = found
    rows = lines.drop(lines.groupby("line").nth([0, -1]).index)
    sides = []
    for side, shift in [("phase_below", -1e-8), ("phase_above", 1e-8)]:
        moved = {
            n: xr.DataArray(rows[n].values * (1 + shift * (rows.along == n).values)) for n in PLANE
        }
        sides.append(rfr.optimize(**moved, alpha=xr.DataArray(rows.alpha.values), **SETTING))
        assert [PHASE_NAMES[phase] for phase in sides[-1].phase.values] == list(rows[side])
    assert list(abs(sides[0].t - sides[1].t) > 1e-5) == list(rows.kind == "jump")


def test_a_plane_so_small_that_its_jump_is_too():
    ratio, snr = np.linspace(26.3, 26.7, 9), np.linspace(5.94, 5.98, 7)
    best = rfr.optimize(ratio=ratio, snr=snr, **SETTING)
    assert rfr.boundaries(best, *PLANE).empty
    assert_allclose(rfr.special_points(best, *PLANE)[PLANE], [CRITICAL], rtol=1e-6)


def test_a_jump_that_leaves_the_plane_before_it_ends_has_no_point():
    best = rfr.optimize(ratio=np.geomspace(10, 40, 12), snr=np.linspace(2, 5.9, 12), **SETTING)
    assert rfr.special_points(best, *PLANE).empty
    lines = rfr.phase_lines(best, *PLANE).query("kind == 'jump'")
    assert (lines.line.nunique(), lines.snr.max()) == (1, 5.9)


def test_the_ridgeless_points_are_where_the_papers_thresholds_meet():
    """α_L = α_C at a triple point. A jump vanishes where O becomes convex, at ψ₂ = β₁."""
    best = rfr.optimize(
        psi1=np.linspace(0.2, 0.6, 15), psi2=np.linspace(0.7, 1.2, 15), lam=0, snr=1, alpha=0.3
    )
    points = rfr.special_points(best).set_index("kind")
    assert_allclose(points.loc["triple", ["psi1", "psi2"]].astype(float), (3 / 7, 6 / 7), rtol=1e-6)
    psi1, psi2 = points.loc["critical", ["psi1", "psi2"]]
    there = rfr.thresholds(psi1=psi1, psi2=psi2, snr=1, alpha=0.3)
    assert_allclose(there.beta1, psi2, rtol=1e-6)


def test_nothing_is_found_in_cells_that_are_not_computed():
    best = rfr.optimize(ratio=np.geomspace(10, 40, 12), snr=np.linspace(2, 8, 13), **SETTING)
    best.phase.loc[{"snr": slice(5.6, None)}] = 0
    assert rfr.special_points(best, *PLANE).empty
    assert rfr.phase_lines(best, *PLANE).snr.max() <= 5.5


def test_a_sliver_along_the_diagonal_has_two_sides_and_is_no_row_of_islands():
    psi = np.geomspace(0.35, 0.45, 4)
    best = rfr.optimize(psi1=psi, psi2=psi, lam=1e-4, snr=1, alpha=0.3, variance=1)
    assert ((best.phase.values == 1) == np.eye(4)).all()
    sides = [set(line.psi1 > line.psi2) for _, line in rfr.phase_lines(best).groupby("line")]
    assert sorted(sides, key=max) == [{False}, {True}]


def test_a_plane_without_lines_gives_empty_tables_with_all_their_columns(found):
    best = rfr.optimize(ratio=[0.1, 0.2], psi2=3, lam=1, snr=[1, 2], variance="free")
    for function, full in zip((rfr.phase_lines, rfr.special_points), found[1:], strict=True):
        pd.testing.assert_frame_equal(function(best, *PLANE), full[:0], check_index_type=False)


@pytest.mark.parametrize("function", [rfr.phase_lines, rfr.special_points])
def test_refusals(function):
    best = rfr.optimize(psi1=[1, 20], psi2=[3, 4], lam=0.01, snr=1, variance=1)
    for dataset, axes, message in [
        (best, ("psi1", "psi1"), "two different axes"),
        (best, ("psi1", "snr"), "snr is fixed"),
        (best.assign_attrs(variance=0.01), (), "disagrees with its inputs"),
    ]:
        with pytest.raises(InputError, match=message):
            function(dataset, *axes)


def test_a_spectrum_is_a_label_of_its_planes():
    flat = [rfr.Spectrum([1, 1], name="flat"), rfr.Spectrum([3], name="single")]
    best = rfr.optimize(ratio=[20, 25, 30], snr=[4, 5, 7], spectrum=flat, **SETTING)
    points = rfr.special_points(best, *PLANE)
    assert list(near(points, CRITICAL).spectrum) == list(points.spectrum) == ["flat", "single"]


def test_a_jump_on_the_sphere_has_its_critical_point():
    setting = {"d": 24, "f2": 1, "lam": 0.1, "snr": 1, "variance": "free"}
    best = rfr.optimize(psi1=[1.6, 1.8, 2.2], psi2=[11.2, 11.5, 12], **setting)
    [(psi1, psi2)] = rfr.special_points(best)[["psi1", "psi2"]].values
    cuts = rfr.optimize(psi1=[1.8, 1.01 * psi1], psi2=[0.97 * psi2, 1.03 * psi2], **setting)
    assert list(rfr.boundaries(cuts, "psi2").psi1) == [1.8]
    assert 1.8 < psi1 < 2.2


@pytest.mark.parametrize(
    "model", [{"lam": 0, "snr": 1}, {"teacher": "relu", "d": 4, "lam": 1, "variance": "free"}]
)
def test_a_users_axis_may_have_the_name_of_an_outputs_own_dimension(model):
    """`shares` lies along k, and so does the width in `psi1=k * d`."""
    named, plain = (
        rfr.boundaries(rfr.optimize(psi1=[0.5, 20], psi2=xr.DataArray([2, 3], dims=dim), **model))
        for dim in ("k", "other")
    )
    assert set(named.psi2) == {2, 3}
    pd.testing.assert_frame_equal(named, plain)
