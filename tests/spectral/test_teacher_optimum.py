"""The best activation for any teacher: global, attained, and exact in its limits."""

import numpy as np
import pytest
import xarray as xr

import rfr_sweep as rfr
from rfr_sweep.activations.polynomial import polynomial_activation
from tests.spectral import globality, random_starts

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*(degree 1[56] is on|outside)")

ALL = ["phase", "degree", "objective", "test_error", "shares", "moments"]
INF = np.inf


def best(teacher, lam=1, **point):
    return rfr.optimize(teacher=teacher, lam=lam, variance="free", outputs=ALL, **point)


def test_no_descent_from_a_random_start_ends_lower():
    found = random_starts.compared(600, seed=1)
    assert found.excess.max(skipna=False) <= random_starts.TOLERANCE
    assert abs(found.mismatch).max(skipna=False) <= 1e-5
    assert (found.excess > -1e-6).mean() > 0.98  # so the descents are a match for it


def test_two_degrees_give_the_optimum_of_f2():
    inputs = globality.problems(1500, seed=2) | {"alpha": np.zeros(1500)}
    point = {name: xr.DataArray(values, dims="point") for name, values in inputs.items()}
    theirs = rfr.optimize(**point, lam=1, variance="free")
    powers = zip(point.pop("f1").values ** 2, point.pop("f2").values ** 2, strict=True)
    ours = best(xr.DataArray([{"powers": each} for each in powers], dims="point"), **point)
    np.testing.assert_allclose(ours.objective, theirs.objective, rtol=1e-9, atol=1e-14)
    np.testing.assert_array_equal(ours.phase, theirs.phase)
    np.testing.assert_allclose(ours.shares[:, :2].T, [theirs.t, theirs.t2], atol=1e-6)


def test_the_lower_of_two_minima_wins_on_each_side_of_a_jump():
    """Past ψ₁ = 1, degree 1 is either shrunk and alone, or unshrunk beside degree 2."""
    point = {"d": 10, "psi1": np.linspace(1.001, 1.5, 200), "psi2": 100, "tau": 3.4}
    ours = best({"powers": [1, 0.25]}, **point)
    theirs = rfr.optimize(f1=1, f2=0.5, lam=1, variance="free", **point)
    np.testing.assert_allclose(ours.objective, theirs.objective, rtol=1e-11)
    table = rfr.boundaries(ours, "psi1")[["degree_below", "degree_above", "kind"]]
    assert table.to_numpy().tolist() == [[1, 2, "jump"]]


@pytest.mark.parametrize(
    ("d", "psi1", "psi2", "taus"), [(9, 19.55, 65, (0.19, 0.2)), (4, 6.49, 40, (0.28, 0.29))]
)
def test_the_error_has_no_step_where_the_optimum_jumps(d, psi1, psi2, taus):
    """The first jump is far, and the second lies beside its critical point."""
    found = best("relu", d=d, psi1=psi1, psi2=psi2, tau=np.linspace(*taus, 5000))
    moves = abs(found.shares.diff("tau")).max("k")
    assert moves.max() > 20 * moves.median()
    rises = found.test_error.diff("tau")
    assert rises.max() < 1.2 * rises.min()


@pytest.mark.parametrize(
    "point",
    [
        {"teacher": "relu", "d": 8, "psi1": 300, "psi2": 50, "tau": 0.3},
        {"teacher": "sign", "d": 4, "psi1": 2000, "psi2": 9, "tau": 0},
        {"teacher": {"powers": [0, 1, 0, 2]}, "d": 30, "psi1": 7, "psi2": 4000, "tau": 1},
        {"teacher": {"powers": [0, 0, 1]}, "d": 10**6, "psi1": 10, "psi2": 1e9, "tau": 0.5},
        {"teacher": "tanh", "d": 6, "psi1": INF, "psi2": 20, "tau": 0.1},
    ],
)
def test_the_moments_make_an_activation_with_the_optimums_error(point):
    found = best(lam=0.03, **point)
    sigma = polynomial_activation(point["d"], found.moments.values.tolist())
    risks = rfr.evaluate(sigma, lam=0.03, outputs=["test_error", "t"], **point)
    assert float(risks.test_error) == pytest.approx(float(found.test_error), rel=1e-11)
    if "powers" in point["teacher"]:
        powers = point["teacher"]["powers"]
        mean_share = np.average(found.shares[: len(powers)], weights=powers)
        assert float(risks.t) == pytest.approx(mean_share, rel=1e-9)


def test_no_tuned_activation_beats_it():
    psi = [0.3, 1, 5.375, 20, 400, INF]
    point = {"teacher": ["relu", "step"], "d": 8, "psi1": psi, "psi2": psi, "tau": [0, 0.3]}
    with pytest.warns(UserWarning, match="degrees above 16"):
        tuned = rfr.tune_ridge(["linear", "relu", "step", "gelu"], **point).test_error
    assert (tuned >= best(**point).test_error * (1 - 1e-12)).all()


def test_an_infinite_width_gives_bayes_rule():
    powers = np.array([1, 0, 0.3, 1e-40])
    found = best({"powers": powers}, d=7, psi1=INF, psi2=12, tau=0.2)
    squares = found.moments.values[:4] ** 2
    np.testing.assert_allclose(squares / squares[0], powers, rtol=1e-13)
    assert found.degree == 4


def test_infinite_data_fill_the_width_by_power_per_mode_without_a_ridge():
    # At d = 10 the degrees have 10, 54 and 210 modes, so degree 3 goes before degree 2.
    found = best({"powers": [1, 0.1, 1]}, d=10, psi1=[0.5, 1, 11.5, 22, 24.7, 100], psi2=INF)
    shares = [[0.5, 0, 0], [1, 0, 0], [1, 0, 0.5], [1, 0, 1], [1, 0.5, 1], [1, 1, 1]]
    np.testing.assert_allclose(found.shares[:, :3], shares, rtol=1e-14)
    np.testing.assert_allclose(found.test_error, (1 - np.array(shares)) @ [1, 0.1, 1], rtol=1e-14)
    np.testing.assert_array_equal(found.moments, np.where(found.shares > 0, INF, 0))
    nearly = best({"powers": [1, 0.1, 1]}, d=10, psi1=found.psi1, psi2=1e14)
    np.testing.assert_allclose(nearly.shares, found.shares, atol=1e-9)


def test_a_noiseless_teacher_that_fits_is_learned_exactly():
    found = best({"powers": [1, 1]}, d=10, psi1=[6.4, 7, INF], psi2=[6.5, 100], tau=0)
    assert (found.test_error == 0).all() and (found.shares[..., :2] == 1).all()


def test_without_noise_an_infinite_width_interpolates():
    found = best({"powers": [1, 1]}, d=10, psi1=INF, psi2=3, tau=0)
    assert float(found.shares[:2] @ xr.DataArray([1, 5.4], dims="k")) == pytest.approx(3)
    assert np.isinf(found.moments[:2]).all() and (found.shares < 1).all()


def test_a_degree_switches_on_where_its_slope_changes_sign():
    """So the share is continuous there, and the ψ₁ just below has it exactly off."""
    point = {"teacher": "tanh", "d": 10, "psi2": 3, "tau": 1}
    line = best(psi1=[3, 3000], **point)
    (psi1,) = rfr.boundaries(line, "psi1").query("degree_above == 3").psi1
    below, above = best(psi1=[psi1 * (1 - 1e-8), psi1 * (1 + 1e-8)], **point).shares.sel(k=3)
    assert below == 0 < above < 1e-8


@pytest.mark.parametrize(
    ("teacher", "degrees"),
    [
        ("tanh", range(1, 17, 2)),
        ("step", range(1, 17, 2)),
        ("relu", [1, *range(2, 17, 2)]),
        ("gelu", [1, *range(2, 17, 2)]),
        ("linear", [1]),
        (lambda z: 100 + z**3, [1, 3]),
    ],
)
def test_a_power_that_is_zero_by_symmetry_never_switches_on(teacher, degrees):
    found = best(teacher, d=[3, 10, 77, 10**5], psi1=INF, psi2=5)
    assert found.k[(found.shares > 0).any("d")].values.tolist() == list(degrees)


@pytest.mark.parametrize("scale", [1e-90, 1e90])
def test_the_error_scales_with_the_teacher_and_the_noise(scale):
    point = {"d": 9, "psi1": [0.5, 8, 300], "psi2": [2, 90]}
    unit = best({"powers": [1, 0.5, 0.25]}, tau=0.5, **point)
    scaled = best({"powers": np.array([1, 0.5, 0.25]) * scale**2}, tau=0.5 * scale, **point)
    np.testing.assert_allclose(scaled.test_error, unit.test_error * scale**2, rtol=1e-12)
    np.testing.assert_allclose(scaled.moments, unit.moments, rtol=1e-8)


def test_the_ends_of_the_range_have_an_optimum_that_more_of_either_never_harms():
    psi = [1e-15, 1e-6, 1, 1e6, 1e15, INF]
    teachers = ["sin", "abs", {"powers": [1e-30, 1, 1e-200]}]
    found = best(teachers, d=[3, 10**9], psi1=psi, psi2=psi, tau=[0, 1e-7, 1e7])
    assert (found.degree > 0).all() and not found.moments.isnull().any()
    assert ((found.shares >= 0) & (found.shares <= 1)).all()
    for dim in ("psi1", "psi2"):
        assert (found.test_error.diff(dim) <= 1e-12 * found.test_error).all()


def test_the_degree_holds_where_the_tightness_hardly_fixes_the_threshold():
    """Degree 3 has t = (1 + ε)/2 on a curve through this window, and degree 5 is nearly on."""
    psi1, psi2 = np.linspace(65.38, 65.43, 20), np.linspace(22.508, 22.512, 200)
    found = best("tanh", d=4, psi1=psi1, psi2=psi2, tau=0.25)
    assert (found.degree == 3).all()
    assert abs(found.shares.diff("psi2", n=3)).max() < 1e-12


def test_a_share_of_half_is_as_exact_as_any():
    """Degree 1 alone, as its share passes (1 + ε)/2, against the search of the paper's model."""
    point = {"psi1": 20, "psi2": 3, "tau": np.linspace(1.55, 1.56, 2000)}
    ours = best({"powers": [1]}, d=10, **point).shares.sel(k=1)
    tightness = ours * (1 - ours) / (20 - ours)
    assert (ours > (1 + tightness) / 2).any() and (ours < (1 + tightness) / 2).any()
    theirs = rfr.optimize(f1=1, lam=1, variance="free", **point).t
    np.testing.assert_allclose(ours, theirs, rtol=1e-11)


def test_a_degree_that_is_on_only_briefly_hides_no_minimum():
    """Just past one minimum in ε, degree 2 switches on and off again round a lower one."""
    point = {"d": 3, "psi1": 3.33195, "psi2": np.linspace(10.769, 10.772, 300), "tau": 0.042}
    found = best({"powers": [0.39, 0.21, 0.39, 0.16]}, **point)
    assert (abs(found.shares.diff("psi2")).max("k") > 3e-4).sum() == 1
    assert abs(found.test_error.diff("psi2", n=2)).max() < 1e-9
