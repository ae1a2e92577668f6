from itertools import product

import numpy as np
import pytest
import xarray as xr
from threadpoolctl import threadpool_info, threadpool_limits

from rfr_sweep import Activation, simplest_activation, simulate
from rfr_sweep.api import in_memory
from rfr_sweep.errors import InputError

SMALL = {"d": 10, "psi1": 2, "psi2": 3, "lam": 0.1, "snr": 2, "repeats": 2}


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_the_sizes_used_are_recorded():
    runs = simulate(
        ["relu", "tanh"], d=[7, 10], ratio=[0.33, 1], psi2=2.5, lam=0, f1=1, repeats=1,
        outputs="weight_norm",
    )  # fmt: skip
    assert runs.weight_norm.dims == ("ratio", "activation", "d", "repeat")
    assert list(runs.data_vars) == ["weight_norm"]
    assert runs.N.values.tolist() == [[6, 8], [18, 25]]
    assert runs.n_train.values.tolist() == [18, 25]


def test_a_point_has_the_same_bits_in_any_block():
    plan = simulate.plan(
        ["tanh", "linear"], d=9, psi1=[2, 5], psi2=3, lam=[0, 1e-3, 1], snr=[1, 4], f_star=0.5,
        repeats=2,
    )  # fmt: skip
    whole = plan.compute(tuple(slice(0, size) for size in plan.sizes.values()))
    for index in product(*map(range, plan.sizes.values())):
        for name, alone in plan.compute(tuple(slice(i, i + 1) for i in index)).items():
            assert alone.item() == whole[name][index]


def test_a_point_does_not_depend_on_the_rest_of_the_lattice():
    lattice = simulate(["tanh", "relu"], **SMALL | {"psi1": [1, 2], "lam": [0.1, 1], "repeats": 3})
    psi1, lam = (xr.DataArray(values, dims="point") for values in ([2, 1, 2], [0.1, 1, 1]))
    scattered = simulate("relu", **SMALL | {"psi1": psi1, "lam": lam})
    picked = lattice.sel(activation="relu", psi1=psi1, lam=lam, repeat=[0, 1])
    for name in scattered.data_vars:
        np.testing.assert_array_equal(scattered[name], picked[name])


def test_the_bits_do_not_depend_on_any_number_of_threads():
    call = {"d": 100, "psi1": 4, "psi2": 3, "lam": 0, "snr": 1, "repeats": 3}
    with threadpool_limits(1):
        serial = simulate("relu", **call, threads=1)
    with threadpool_limits(3):
        xr.testing.assert_identical(simulate("relu", **call, threads=3), serial)


def test_blas_has_one_thread_inside_and_gets_its_own_back():
    seen = []
    spy = Activation.from_function(lambda x: seen.append(blas_threads()) or np.tanh(x))
    seen.clear()
    with threadpool_limits(2):
        simulate(spy, **SMALL | {"d": 60, "repeats": 3}, threads=3, outputs="test_error")
        assert blas_threads() == {2}
    assert set.union(*seen) == {1}


def test_seeds_and_repeats_are_different_draws():
    errors = [simulate("relu", **SMALL, seed=seed).test_error for seed in (0, 1, 2**70)]
    assert len(np.unique(errors)) == 6


def test_moments_alone_are_realised_by_the_simplest_activation():
    bare, realised = Activation(0.8, 0.3, 0.1), simplest_activation(0.8, 0.3, 0.1)
    errors = simulate([bare, realised], **SMALL).test_error
    np.testing.assert_array_equal(errors[0], errors[1])


def test_snr_sets_the_signal_from_the_noise():
    noise = {"tau": 3, "f_star": 4}
    by_snr = simulate("relu", **SMALL | noise | {"snr": 4})
    by_f1 = simulate("relu", **SMALL | noise | {"snr": None, "f1": 10})
    np.testing.assert_array_equal(by_snr.test_error, by_f1.test_error)


def test_a_model_that_is_too_large_is_refused_with_its_size():
    with pytest.raises(InputError, match=r"needs \S+ GB of memory"):
        simulate("relu", **SMALL | {"d": [10, 10**6]})


def test_threads_give_way_when_only_one_model_fits(monkeypatch):
    call = SMALL | {"d": 100}
    plan = simulate.plan("relu", **call)
    one_model = plan.task.scratch_bytes(plan.inputs.variables)
    monkeypatch.setattr(in_memory, "available_memory", lambda: int(1.5 * one_model))
    monkeypatch.setattr(in_memory, "ThreadPoolExecutor", None)
    assert np.isfinite(simulate("relu", **call, threads=2).test_error).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"psi1": np.inf}, "psi1 = inf is outside"),
        ({"psi2": np.inf}, "psi2 = inf is outside"),
        ({"psi1": 0.01}, "N = psi1 d rounds to 0"),
        ({"psi2": 1e300}, "GB of memory"),
        ({"d": 10.5}, "whole numbers"),
        ({"d": None}, "d is missing"),
        ({"snr": None}, "snr is missing"),
        ({"repeats": 0}, "repeats = 0"),
        ({"seed": -1}, "seed must be"),
        ({"seed": 0.5}, "seed must be"),
        ({"init": "xaviar"}, "did you mean 'xavier'"),
        ({"init": ["sphere"]}, "unknown init"),
        ({"alpha": 0.5}, "unknown key 'alpha'"),
        ({"scale": "none"}, "only with data"),
    ],
)
def test_bad_input_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        simulate("relu", **SMALL | change)


def test_results_change_only_with_their_version():
    """Otherwise a resume would mix two kinds of draws in one store."""
    golden = {1: [1.022756053, 0.8059418722, 0.5799718497, 1.209969383, 0.9403569404]}
    plan = simulate.plan("tanh", **SMALL | {"f_star": 0.5, "repeats": 1})
    values = in_memory.compute_dataset(plan).to_dataarray().values.ravel()
    np.testing.assert_allclose(values, golden[plan.task.history.version], rtol=1e-8)
