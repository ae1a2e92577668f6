"""A result leads back to its task, or is refused by name."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.figure import Figure

import rfr_sweep as rfr
from rfr_sweep.api.in_memory import compute_dataset
from rfr_sweep.atlas.build import Contents, Options, build_atlas
from rfr_sweep.errors import InputError
from rfr_sweep.results.origin import origin_of

LINE = {"psi1": np.geomspace(0.1, 100, 40), "psi2": 3, "lam": 0.01, "snr": 1}
GRID = {"psi1": [0.5, 2, 8], "psi2": [1.5, 3], "snr": [1, 5], "tau": 2}
SPECTRA = [rfr.Spectrum([3, 0.1], [1, 2], [1, 1], [1, 2]), rfr.Spectrum.power_law(300, 0.2, 1)]
RESULTS = {
    "optimize": lambda: rfr.optimize(**GRID, lam=[0, 0.1], variance=2),
    "variances": lambda: rfr.optimize(**GRID, lam=0.1, variance=[2, 0.1]),
    "free": lambda: rfr.optimize(**GRID, lam=0.1, variance="free"),
    "evaluate": lambda: rfr.evaluate(["relu", np.cos, rfr.Activation(1, 2)], **GRID, lam=0.1),
    "tune_ridge": lambda: rfr.tune_ridge("tanh", **GRID),
    "landscape": lambda: rfr.landscape(**GRID, lam=0.1, variance=[1, 2], num=5),
    "thresholds": lambda: rfr.thresholds(**GRID),
    "simulate": lambda: rfr.simulate("relu", **GRID, lam=0.1, d=4, repeats=2, seed=3),
    "sphere": lambda: rfr.optimize(**GRID, lam=0.1, variance="free", d=[5, 9], f2=[0, 1]),
    "on a sphere": lambda: rfr.tune_ridge(["relu", rfr.Activation(1, 2)], **GRID, d=9),
    "spectra": lambda: rfr.optimize(**GRID, lam=[0, 0.1], variance=2, spectrum=SPECTRA),
    "pairs": lambda: rfr.evaluate("relu", **GRID, lam=0.1, d=900, spectrum=SPECTRA[0]),
    "gaussian": lambda: rfr.simulate("relu", **GRID, lam=1, d=4, repeats=1, spectrum=SPECTRA[:1]),
}


def saved(dataset, folder):
    dataset.to_zarr(folder, consolidated=False)
    return xr.open_zarr(folder, consolidated=False).load()


CHANGES = {
    "as it is": lambda found, folder: found,
    "selected": lambda found, folder: found.sel(psi1=2, snr=[5]),
    "last": lambda found, folder: found.isel({d: -1 for d in found.dims if d != "node"}),
    "joined": lambda found, folder: xr.concat([found.sel(snr=5), found.sel(snr=1)], "case"),
    "saved": saved,
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("task", RESULTS)
def test_the_rebuilt_plan_gives_the_result_again(task, change, tmp_path):
    found = CHANGES[change](RESULTS[task](), tmp_path)
    again = compute_dataset(origin_of(found).plan)
    for name, values in found.items():
        np.testing.assert_array_equal(again[name].transpose(*values.dims), values)


def test_a_store_is_solved_again_at_its_own_labels(store):
    stored = rfr.run({"task": "evaluate", "activation": ["tanh", "relu"], "lam": 1, **GRID}, store)
    origin = origin_of(stored)
    found = origin.solve(origin_of(stored.sel(activation="relu")).inputs, ["objective"])
    np.testing.assert_array_equal(found["objective"], stored.objective.sel(activation="relu"))


def at(variance):
    return rfr.optimize(**LINE, variance=variance)


def last_boundary(dataset):
    return rfr.boundaries(dataset).psi1.max()


def test_a_variance_coordinate_goes_before_the_attribute():
    joined = xr.concat([at(1), at(0.05)], pd.Index([1, 0.05], name="variance"))
    assert joined.attrs["variance"] == 1
    assert last_boundary(joined.sel(variance=0.05)) == pytest.approx(12.34, abs=0.005)
    pd.testing.assert_frame_equal(rfr.boundaries(joined), rfr.boundaries(at([1, 0.05])))
    title = rfr.plot_phase(joined.sel(variance=0.05), ax=Figure().subplots()).get_title()
    assert "variance = 0.05" in title and "variance = 1" not in title


def test_free_may_be_a_label_of_joined_results():
    joined = xr.concat([at(1), at("free")], pd.Index([1, "free"], name="variance"))
    assert rfr.boundaries(joined.sel(variance="free")).empty
    assert last_boundary(joined.sel(variance=1)) == last_boundary(at(1))


def test_one_variance_is_an_attribute_and_several_are_an_axis():
    one, several = at(0.05), at([1, 0.05])
    assert (one.attrs["variance"], "variance" in one.coords) == (0.05, False)
    assert (several.phase.dims, "variance" in several.attrs) == (("psi1", "variance"), False)
    xr.testing.assert_equal(several.sel(variance=0.05, drop=True), one)


def test_a_boundary_along_the_variance_has_its_closed_form():
    best = rfr.optimize(psi1=np.inf, psi2=4, lam=0.5, snr=3, variance=[0.1, 100])
    assert rfr.boundaries(best, "variance").variance.item() == pytest.approx(0.5 * 3 * 4, rel=1e-9)


def unlabelled():
    return xr.concat([at(1), at(0.05)], "run")


WRONG = {
    "joined": (unlabelled, "attribute variance = 1"),
    "second": (lambda: unlabelled().isel(run=1), r"assign_coords\(variance="),
    "only phases": (lambda: unlabelled().isel(run=1)[["phase"]], "phase disagrees"),
    "only values": (lambda: unlabelled().isel(run=1)[["mu1"]], "mu1 disagrees"),
    "no values": (lambda: xr.concat([at(1), at(0.05)], "variance"), "variance has no values"),
    "moved": (lambda: at(1).assign_coords(tau=2), "objective disagrees"),
    "no attributes": (lambda: at(1).drop_attrs(), "lacks the attribute `task`"),
    "only the task": (lambda: at(1).drop_attrs().assign_attrs(task="optimize"), "needs a variance"),
    "no variance": (lambda: at([1, 2]).sel(variance=2, drop=True), "needs a variance"),
    "no default": (lambda: at(1).drop_vars("tau"), "lost its tau"),
    "no signal": (lambda: at(1).drop_vars("snr"), "snr is missing"),
    "another model": (lambda: at(1).assign_attrs(model="later"), "unknown model"),
}


@pytest.mark.parametrize(("dataset", "message"), WRONG.values(), ids=WRONG)
def test_whatever_solves_again_refuses_by_name(dataset, message, tmp_path):
    wrong, axes = dataset(), Figure().subplots()
    for use in (
        lambda: rfr.boundaries(wrong),
        lambda: rfr.plot_phase(wrong, y="run" if "run" in wrong.dims else "psi2", ax=axes),
        lambda: build_atlas(wrong, "wrong", tmp_path, Options()),
    ):
        with pytest.raises(InputError, match=message):
            use()
    assert not list(tmp_path.iterdir())


def test_one_wrong_phase_among_more_than_are_sampled_is_found():
    psi = np.geomspace(0.1, 100, 1000)
    best = rfr.optimize(psi1=psi, psi2=psi, lam=0, snr=1, outputs="phase")
    best.phase[1, 501] = 3
    with pytest.raises(InputError, match="holds purely_nonlinear, but optimize gives linear"):
        rfr.boundaries(best)


def test_what_does_not_change_the_inputs_changes_no_boundary():
    best = rfr.optimize(**LINE | {"snr": [1, 2], "alpha": [0, 0.1]}, variance=1)
    expected = sorted(rfr.boundaries(best).psi1)
    for same in (
        best.stack(case=("snr", "alpha")),
        best.assign_coords(ratio=best.psi1 / best.psi2, d=100),
        best.where(best.psi1 > 0.1),
    ):
        assert sorted(rfr.boundaries(same).psi1) == expected


def test_a_function_is_not_rebuilt_as_a_quadratic():
    runs = rfr.simulate(np.cos, d=4, psi1=1, psi2=2, lam=0.1, snr=1, repeats=1)
    with pytest.raises(InputError, match="'cos' was given as a Python function"):
        _ = origin_of(runs).plan


@pytest.mark.parametrize(
    ("key", "text", "expected"),
    [
        ("Activation", "mu1=1, mu_star=0.2", ["mu1=1, mu_star=0.2"]),
        ("activation", "{ Mu_Star = 0.20, mu1 = 1.0 },ReLU", ["relu", "mu1=1, mu_star=0.2"]),
        ("activations", "Leaky-ReLU, relu", ["relu", "leaky_relu"]),
        ("lambda", "0", [0]),
        ("λ", "1e-1,∞", [0.1, np.inf]),
    ],
)
def test_a_selection_is_spelled_as_in_a_spec(key, text, expected, store):
    names = ["relu", "leaky_relu", {"mu1": 1, "mu_star": 0.2}]
    axes = {"psi1": [1, 2], "psi2": 3, "lam": [0, 0.1, np.inf], "snr": 1}
    risks = rfr.run({"task": "evaluate", "activation": names, **axes}, store)
    part = Contents.of(risks, Options(selections={key: [text]})).result.dataset
    assert part["activation" if key[0] in "aA" else "lam"].values.tolist() == expected


def test_boundaries_import_no_matplotlib():
    code = "import sys, rfr_sweep as rfr; rfr.boundaries; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_store_that_holds_a_known_fault_stays_usable():
    best = rfr.optimize(psi1=[3, 4], psi2=1, lam=0, f1=1, tau=0, alpha=[0.4, 0.5])
    assert best.phase.sel(psi1=3, alpha=0.5) == 1
    best.phase.loc[3, 0.5] = 2  # as version 1 had it
    with pytest.warns(UserWarning, match="since corrected"):
        rfr.boundaries(best.assign_attrs(results_version=1))
    with pytest.raises(InputError, match="phase disagrees"):
        rfr.boundaries(best.assign_attrs(results_version=2))
