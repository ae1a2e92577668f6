"""`optimal_activation` keeps its promise in every model, and takes a result in any form."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import rfr_sweep as rfr
from rfr_sweep.activations.polynomial import polynomial_activation
from rfr_sweep.activations.sphere import multiplicity
from rfr_sweep.errors import InputError
from rfr_sweep.variables import Phase

CELLS = 240
PLANE = {"psi1": [8, 0.5, 1.1], "psi2": [20, 3], "lam": 1, "f1": 1, "tau": 0.1}
SPHERE = PLANE | {"d": 12, "f2": 0.2}
NULL_AND_SHIFTED = rfr.Spectrum([16, 1, 0], [1, 4, 5], [1, 1, 0], [1, 3, 1])
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def hard_points(seed, widths):
    """Scattered points, many of them on or beside special values."""
    random = np.random.default_rng(seed)

    def draw(special, low, high, share=0.4):
        beside = 1 + random.choice([-1, 0, 0, 0, 1], CELLS) * 10 ** random.uniform(-9, -2, CELLS)
        usual = 10 ** random.uniform(low, high, CELLS)
        chosen = np.where(
            random.random(CELLS) < share, random.choice(special, CELLS) * beside, usual
        )
        return xr.DataArray(chosen, dims="cell")

    return {
        **{name: draw([1, np.inf, *widths], -2, 4) for name in ("psi1", "psi2")},
        **{"lam": draw([1], -9, 3), "f1": draw([1], -2, 2), "tau": draw([0], -5, 1)},
        **{"f_star": draw([0], -3, 0, 0.7), "alpha": draw([0, 0, 0, 1], -3, 0, 0.6).clip(max=1)},
    }


def assert_promise(call, variance, mean_square):
    best = rfr.optimize(**call, variance=variance)
    found = rfr.evaluate(rfr.optimal_activation(best), **call).objective
    assert found.dims == best.objective.dims
    assert (found <= 1.001 * best.objective + 1e-9 * mean_square).all()
    return best, found


@pytest.mark.parametrize("spectrum", [None, rfr.Spectrum.power_law(200, 8, 0.01), NULL_AND_SHIFTED])
@pytest.mark.parametrize("variance", [1, "free"])
def test_it_reaches_the_optimum_of_a_linear_target(spectrum, variance):
    call = hard_points(0, [0.5]) | {"spectrum": spectrum}
    is_ridgeless = (np.arange(CELLS) % 8 == 0) & (call["psi1"] != call["psi2"])
    call["lam"] = call["lam"].where(~is_ridgeless, 0)
    best, found = assert_promise(call, variance, call["f1"] ** 2 + call["f_star"] ** 2)
    assert np.isinf(best.mu1).any() == (variance == "free")
    assert (found >= best.objective * (1 - 1e-6) - 1e-12)[~is_ridgeless].all()


@pytest.mark.parametrize("d", [3, 24, 1000])
def test_it_reaches_the_best_quadratic(d):
    rho = (d + 2) * (d - 1) / (2 * d)
    call = hard_points(d, [rho, 1 + rho]) | {"d": d, "f2": [0, 0.01, 1]}
    squares = call["f1"] ** 2 + call["f_star"] ** 2 + xr.DataArray(call["f2"], dims="f2") ** 2
    best, _ = assert_promise(call, "free", squares)
    is_limit = np.isinf(best.mu1) | np.isinf(best.mu_star)
    assert (is_limit & (best.t == 1)).any()
    assert (is_limit & (best.t < 1) & (best.t2 < 1)).any()


@pytest.mark.parametrize("d", [3, 10])
@pytest.mark.parametrize(
    ("teacher", "degrees", "mean_square"),
    [("tanh", (1, 3, 5), 0.39), ({"powers": [0, 1e-4, 3, 0, 0, 0, 2]}, (3, 7, 2), 5)],
)
def test_it_reaches_the_optimum_of_a_teacher(teacher, degrees, mean_square, d):
    points = hard_points(d, np.cumsum([multiplicity(d, k) / d for k in degrees]))
    call = {name: points[name] for name in ("psi1", "psi2", "lam", "tau")}
    call |= {"d": d, "teacher": teacher}
    assert_promise(call, "free", mean_square)
    assert np.isinf(rfr.optimize(**call, variance="free", outputs="moments").moments).any()


@pytest.mark.parametrize("outputs", ["degree", "shares", ["phase", "moments"]])
def test_they_pair_along_teachers_and_d_from_a_store(outputs, store):
    call = {"teacher": ["relu", "tanh"], "d": [10, 5], "psi1": [6, 60], "psi2": 120, "lam": 1}
    stored = rfr.run(call | {"variance": "free", "outputs": outputs, "digits": 3}, store)
    call["teacher"].reverse()
    found = rfr.evaluate(rfr.optimal_activation(stored), **call).objective
    np.testing.assert_allclose(found, rfr.optimize(**call, variance="free").objective, rtol=1e-3)


def test_it_takes_the_best_way_to_a_limit_that_depends_on_the_way():
    modes = 1 + 1002 * 999 / 2000
    call = {"d": 1000, "psi1": modes, "psi2": modes, "lam": 1, "tau": 0}
    assert_promise(call | {"f1": [0.01, 40], "f2": [0.0015, 1]}, "free", 0)


def test_it_reaches_the_limit_of_infinite_data_at_a_fixed_ratio():
    call = {"ratio": [0.5, 3], "psi2": np.inf, "lam": [0, 1], "snr": 1, "alpha": [0, 0.5]}
    assert_promise(call, 1, 1)


def test_the_ridgeless_linear_phase_gives_the_exactly_linear_activation():
    call = {"psi1": 2, "psi2": 3, "lam": 0, "snr": 1}
    best, found = assert_promise(call, None, 1)
    assert best.phase == Phase.LINEAR
    assert rfr.optimal_activation(best).mu_star == 0
    assert found < 0.9 * best.objective


def test_a_simulation_pairs_them_by_label_and_finds_the_optimum():
    best = rfr.optimize(**SPHERE, variance="free")
    sigma = pickle.loads(pickle.dumps(rfr.optimal_activation(best)))
    assert sigma.psi1.values.tolist() == PLANE["psi1"]
    runs = rfr.simulate(sigma, **SPHERE | {"psi1": [1.1, 8], "psi2": [20]}, repeats=30)
    expected = best.sel(psi1=[1.1, 8], psi2=[20])
    assert np.isinf(expected.mu1).any()
    assert (abs(runs.test_error.median("repeat") / expected.test_error - 1) < 0.2).all()


def test_they_pair_along_spectra_and_their_exponents():
    laws = {"size": 300, "capacity": [0, 1], "source": 1}
    best = rfr.optimize(**PLANE, spectrum=[laws, laws | {"size": 30}], variance=1)
    part = rfr.evaluate(
        rfr.optimal_activation(best), **PLANE, spectrum=[laws | {"size": 30, "capacity": [1, 0]}]
    )
    np.testing.assert_allclose(part.objective, best.objective[..., 1:, ::-1], rtol=1e-9)


def test_a_run_takes_them_and_its_spec_repeats_it(store, tmp_path):
    call = {"teacher": "tanh", "d": 6, "psi1": [60, 2], "psi2": [120, 3], "lam": 1, "tau": 0.1}
    best = rfr.optimize(**call, variance="free")
    first = rfr.run({"task": "evaluate", "activation": rfr.optimal_activation(best), **call}, store)
    assert (abs(first.objective / best.objective - 1) < 1e-3).all()
    xr.testing.assert_equal(rfr.run(json.loads(first.attrs["spec"]), tmp_path / "again"), first)


def names(activations):
    return activations.copy(data=np.vectorize(lambda each: each.name)(activations))


@pytest.mark.parametrize("stored", [{"outputs": "phase"}, {"outputs": "mu1"}, {"digits": 2}])
def test_a_store_gives_the_activations_of_the_call(stored, store):
    call = SPHERE | {"variance": "free"}
    expected = names(rfr.optimal_activation(rfr.optimize(**call))).sortby(["psi1", "psi2"])
    xr.testing.assert_equal(names(rfr.optimal_activation(rfr.run(call | stored, store))), expected)


@pytest.mark.parametrize(
    "select",
    [
        lambda each: each.sel(psi2=3),
        lambda each: each.transpose("psi2", "psi1", ...),
        lambda each: each.isel(psi1=[2, 0, 2]),
        lambda each: each.stack(cell=["psi1", "psi2"]).isel(cell=[5, 0]),
        lambda each: xr.concat([each, each], pd.Index(["a", "b"], name="copy")),
    ],
)
def test_a_selection_gives_that_selection_of_them(select):
    best = rfr.optimize(**PLANE | {"lam": 0.01}, variance=1, outputs=["phase", "critical_t"])
    whole = rfr.optimal_activation(best)
    xr.testing.assert_equal(names(rfr.optimal_activation(select(best))), select(names(whole)))
    assert rfr.optimal_activation(best.isel(psi1=0, psi2=1)) == whole[0, 1].item()


def test_a_cell_without_an_optimum_is_refused_by_name(store):
    for outputs in ("phase", "objective"):
        best = rfr.optimize(psi1=[1, 3], psi2=3, lam=0, snr=1, outputs=outputs)
        with pytest.raises(InputError, match="undefined in 1 of its 2 cells, first at psi1 = 3,"):
            rfr.optimal_activation(best)
    rfr.run(PLANE | {"variance": 1}, store, part="1/2")
    with pytest.raises(InputError, match="not_computed in 6 of its 6 cells"):
        rfr.optimal_activation(xr.open_zarr(store))


def test_what_is_no_result_of_optimize_is_refused():
    best = rfr.optimize(**PLANE, variance=1)
    wide = best.expand_dims(copy=2**18)
    for given, message in [
        (rfr.evaluate("relu", **PLANE), "result of optimize, not of evaluate"),
        (best.mu1, "expected an xarray.Dataset"),
        (best.sel(psi2=3, drop=True), "lost its psi2"),
        (best.assign_attrs(variance=0.01), "disagrees with its inputs"),
        (wide, "takes up to 1,048,576"),
    ]:
        with pytest.raises(InputError, match=message):
            rfr.optimal_activation(given)


@pytest.mark.parametrize("d", [3, 10, 400])
def test_a_polynomials_exact_moments_are_those_that_quadrature_finds(d):
    exact = polynomial_activation(d, [1, -0.5, 0.25, 0, 0.1, 0, 0.01])
    measured = rfr.Activation.from_function(lambda x: exact.function(x))
    for name in ("mu0", "mu1", "mu_star", "derivative_norm1", "derivative_norm2"):
        assert getattr(exact, name) == pytest.approx(getattr(measured, name), rel=1e-9)
    risks = rfr.evaluate([exact, measured], **SPHERE | {"d": [d, 7]})
    xr.testing.assert_allclose(*(risks.isel(activation=i, drop=True) for i in (0, 1)), rtol=1e-9)
    table = {"sphere": d, "moments": exact.function.moments}
    assert rfr.evaluate(table, **SPHERE).activation == exact.name
    with pytest.raises(InputError, match="both sphere and moments"):
        rfr.evaluate(table | {"mu1": 1}, **SPHERE)
    x = np.linspace(-1, 1, 5)
    np.testing.assert_allclose(eval(exact.name), exact.function(x), rtol=1e-3, atol=1e-4)
