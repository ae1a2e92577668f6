"""Vectorised loops, shared curves and threads give what the plain scalar search gives."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import dask
import numba
import numpy as np
import pytest
import xarray as xr

import rfr_sweep as rfr
from rfr_sweep.kernels.minimum.curves import curve_for, kind_of
from rfr_sweep.theory.curves.curve import layer_width
from rfr_sweep.theory.curves.fixed_shape import FixedShape
from rfr_sweep.theory.curves.fixed_variance import FixedVariance
from rfr_sweep.theory.curves.ridgeless import Ridgeless
from rfr_sweep.theory.optimum import phase_of
from rfr_sweep.theory.risk import Weights
from rfr_sweep.theory.search.minimum import global_minimum
from rfr_sweep.theory.search.roots import Question
from tests.kernels.named import optimum_by
from tests.points import (
    REGIMES,
    hard_points,
    log_uniform,
    next_to_boundaries,
    scattered,
    variance_of,
)

EVERYTHING = ["phase", "objective", "test_error", "sensitivity", "mu1", "mu_star", "t"]
EVERYTHING += ["linear_share", "slope", "curvature", "critical_t", "x"]
SPECTRA = [
    rfr.Spectrum(np.geomspace(1, 1e-6, 7), signal=[1, 0, 1, 0, 1, 0, 1], name="ladder"),
    rfr.Spectrum([30, 1, 0], [1, 4, 9], [1, 3, 0], [1, 2, 1], name="shifted and singular"),
]
LATTICE = {
    "psi1": [0.3, 1, 1.4, 1.5, np.inf],
    "psi2": [1, 1.5, 20],
    "lam": [0, 1e-9, 0.1],
    "snr": np.geomspace(0.1, 100, 13),
    "tau": [0, 0.5, 2],
    "f_star": [0, 0.3],
    "alpha": np.linspace(0, 1, 11),
}
KINDS = {"ridgeless": Ridgeless, "free": FixedShape, "fixed": FixedVariance}


@numba.njit(error_model="numpy")
def search_one_by_one(kind, inputs, out):
    for i in range(len(inputs)):
        curve = curve_for(kind, inputs[i, 0], inputs[i, 1], inputs[i, 2])
        weights = Weights(1 / inputs[i, 3], inputs[i, 4])
        best = global_minimum(Question(curve, layer_width(curve), weights))
        out[i, 0], out[i, 1], out[i, 2] = phase_of(best), best.objective, best.position.t


@pytest.mark.parametrize("regime", REGIMES)
def test_the_kernels_agree_with_the_scalar_search(regime):
    """At λ = 0 the two do not even share a method."""
    points, variance = hard_points(regime, 100_000, seed=30), variance_of(regime)
    if regime != "free":
        near = next_to_boundaries(hard_points(regime, 20_000, seed=31), variance, seed=32)
        points = {name: np.concatenate([points[name], near[name]]) for name in points}
    inputs = np.column_stack(list((points | {"lam": points["lam"] * (regime == "fixed")}).values()))
    plain = np.empty((len(inputs), 3))
    search_one_by_one(kind_of(KINDS[regime]), inputs, plain)
    points["variance"] = regime != "free"
    for kernel in ("scan", "walk"):
        fast = optimum_by(kernel, points, ["phase", "objective", "t"])
        np.testing.assert_array_equal(fast["phase"], plain[:, 0])
        np.testing.assert_allclose(fast["objective"], plain[:, 1] * points["snr"], rtol=1e-13)
        np.testing.assert_allclose(fast["t"], plain[:, 2], rtol=1e-8)


def as_points(axes):
    grids = np.meshgrid(*axes.values(), indexing="ij")
    return scattered({name: grid.ravel() for name, grid in zip(axes, grids, strict=True)})


def assert_same_bits(lattice, points):
    for name, values in lattice.items():
        np.testing.assert_array_equal(values.values.ravel(), points[name].values.ravel(), name)


@pytest.mark.parametrize("variance", [1, "free"])
def test_a_lattice_has_the_bits_of_its_points(variance):
    options = {"variance": variance, "outputs": EVERYTHING}
    axes = LATTICE | {"psi2": [0.4, *LATTICE["psi2"]]}
    assert_same_bits(rfr.optimize(**axes, **options), rfr.optimize(**as_points(axes), **options))


def test_an_evaluated_lattice_has_the_bits_of_its_points():
    names = ["relu", "linear"]
    assert_same_bits(rfr.evaluate(names, **LATTICE), rfr.evaluate(names, **as_points(LATTICE)))


@pytest.mark.parametrize("name", EVERYTHING)
def test_an_output_does_not_depend_on_which_others_are_wanted(name):
    axes = LATTICE | {"snr": [1, 9], "variance": 1}
    alone, together = rfr.optimize(**axes, outputs=name), rfr.optimize(**axes, outputs=EVERYTHING)
    xr.testing.assert_identical(alone, together[[name]])


def test_dimensions_may_mix_curves_and_settings_in_any_order():
    rng = np.random.default_rng(33)
    inputs = {
        "psi1": xr.DataArray(rng.uniform(0.5, 3, (4, 3)), dims=["c", "a"]),
        "psi2": [1.2, 2],
        "lam": xr.DataArray([0, 0.1, 0], dims="a"),
        "snr": xr.DataArray(rng.uniform(0.5, 3, (5, 4)), dims=["b", "c"]),
        "tau": xr.DataArray([1, 2], dims="e"),
        "alpha": xr.DataArray(rng.random(5), dims="b"),
    }
    found = rfr.optimize(**inputs, variance=1, outputs=EVERYTHING)
    flat = {
        k: found[k].broadcast_like(found.t).transpose(*found.t.dims).values.ravel() for k in inputs
    }
    assert_same_bits(found, rfr.optimize(**scattered(flat), variance=1, outputs=EVERYTHING))


def many_blocks(threads=None):
    widths = np.geomspace(0.1, 10, 50)
    axes = LATTICE | {"psi1": widths, "psi2": widths, "tau": 1, "f_star": 0}
    return rfr.optimize(**axes, variance=1, outputs=["phase", "objective"], threads=threads)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_dask_and_forks_change_nothing():
    expected = many_blocks(threads=1)
    results = [many_blocks(threads=3)]
    results += dask.compute(*(dask.delayed(many_blocks)(2) for _ in range(3)), scheduler="threads")
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        results.append(pool.submit(many_blocks, 2).result(timeout=300))
    for result in results:
        xr.testing.assert_identical(result, expected)


def extreme_points(regime, count, seed):
    """Hard points, with some of their inputs moved far beyond any use."""
    points, rng = hard_points(regime, count, seed), np.random.default_rng(seed)
    for name, reach in (("psi1", 1e30), ("psi2", 1e30), ("snr", 1e100), ("lam", 1e100)):
        far = points[name] * log_uniform(rng, 1 / reach, reach, count)
        points[name] = np.where(rng.random(count) < 0.3, far, points[name])
    tiny = log_uniform(rng, 1e-40, 1, count)
    points["alpha"] = np.choose(rng.choice(4, count), [points["alpha"], tiny, 1 - tiny, 0])
    return points


def awkward_points(regime, count):
    parts = [hard_points(regime, count, seed=34), extreme_points(regime, count, seed=35)]
    if regime != "free":
        parts.append(next_to_boundaries(parts[0], 1, seed=36, nearest=1e-12))
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


@pytest.mark.parametrize("regime", REGIMES)
def test_a_phase_needs_no_other_output(regime):
    points = awkward_points(regime, 30_000) | {"variance": regime == "fixed"}
    searched = optimum_by("scan", points, ["phase", "objective"])["phase"]
    for kernel in ("scan", "walk"):
        np.testing.assert_array_equal(optimum_by(kernel, points, ["phase"])["phase"], searched)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("spectrum", [None, *SPECTRA])
@pytest.mark.parametrize("count", [1, 3, 45])
def test_the_phases_of_a_lattice_need_no_other_output(spectrum, count):
    curves = scattered(at_any_ridge(hard_points("fixed", 150, seed=38)), ["psi1", "psi2", "lam"])
    settings = {"snr": np.geomspace(0.5, 1e5, count), "alpha": [0.2, 0, 1][:count]}
    call = {**curves, **settings, "spectrum": spectrum, "variance": 1}
    xr.testing.assert_identical(
        rfr.optimize(**call, outputs="phase"), rfr.optimize(**call)[["phase"]]
    )


def at_any_ridge(points):
    """With some of the points made ridgeless, and some of those put at the threshold."""
    points["lam"][::3], points["psi1"][::12] = 0, points["psi2"][::12]
    return points


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("spectrum", SPECTRA)
@pytest.mark.parametrize("variance", [1, "free"])
def test_one_setting_on_a_spectrum_has_the_bits_of_several(spectrum, variance):
    points = scattered(at_any_ridge(awkward_points("fixed", 300)))
    alphas = xr.concat([points["alpha"], 0 * points["alpha"]], "column")
    options = {"variance": variance, "spectrum": spectrum}
    both = rfr.optimize(**points | {"alpha": alphas}, **options)
    for column in range(2):
        alone = rfr.optimize(**points | {"alpha": alphas[column]}, **options)
        assert_same_bits(both.isel(column=column), alone)
    assert_same_bits(rfr.optimize(**points, **options, outputs="phase"), both.isel(column=0))


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_point_on_the_sphere_has_the_same_bits_in_any_company():
    """A batch's walks share the lanes, and a batch with α = 0 throughout skips the sensitivity."""
    points = scattered(awkward_points("free", 500))
    alphas = xr.concat([points["alpha"], 0 * points["alpha"]], "column")
    options = {"d": 24, "f2": 1, "variance": "free"}
    both = rfr.optimize(**points | {"alpha": alphas}, **options)
    for column in range(2):
        inputs = {
            name: values[::-1] for name, values in (points | {"alpha": alphas[column]}).items()
        }
        backwards = both.isel(column=column, point=slice(None, None, -1))
        assert_same_bits(backwards, rfr.optimize(**inputs, **options))


@pytest.mark.parametrize("outputs", [["phase", "objective"], None])
def test_long_ridgeless_rows_have_the_bits_of_their_points(outputs):
    points = scattered(awkward_points("ridgeless", 400))
    others = np.random.default_rng(37).permutation(points["snr"].values)[:70]
    points["snr"] = xr.concat([points["snr"], *map(xr.DataArray, others)], "column")
    rows = rfr.optimize(**points, outputs=outputs)
    flat = {k: rows[k].broadcast_like(rows.phase).transpose(*rows.phase.dims) for k in points}
    flat = {name: array.values.ravel() for name, array in flat.items()}
    assert_same_bits(rows, rfr.optimize(**scattered(flat), outputs=outputs))


@pytest.mark.parametrize("regime", ["fixed", "free"])
def test_one_setting_a_curve_has_the_bits_of_several(regime):
    """With α = 0 everywhere, the first leaves out the sensitivity's slopes too."""
    points = scattered(awkward_points(regime, 17_000))
    alphas = xr.concat([points["alpha"], 0 * points["alpha"]], "column")
    options = {"variance": variance_of(regime)}
    both = rfr.optimize(**points | {"alpha": alphas}, **options)
    for column in range(2):
        alone = rfr.optimize(**points | {"alpha": alphas[column]}, **options)
        assert_same_bits(both.isel(column=column), alone)


@pytest.mark.parametrize("regime", ["fixed", "free"])
def test_the_walk_has_the_bits_of_the_scan(regime):
    points = awkward_points(regime, 17_000) | {"variance": regime == "fixed"}
    walked, scanned = (optimum_by(kernel, points, EVERYTHING[:8]) for kernel in ("walk", "scan"))
    np.testing.assert_equal(walked, scanned)


def test_one_setting_a_curve_has_the_bits_of_several_where_slopes_overflow():
    call = {"psi2": 1e-100, "lam": 1e100, "f1": 1, "tau": 1e150, "variance": 1}
    call["psi1"] = np.linspace(1e-100, 2e-100, 1000)
    with pytest.warns(UserWarning, match="results can be undefined or wrong"):
        alone, both = rfr.optimize(**call), rfr.optimize(**call, alpha=[0, 0.5])
    assert_same_bits(both.isel(alpha=0), alone)
