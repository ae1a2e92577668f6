"""`capacity` and `source` are axes like the others."""

import json
import warnings

import numpy as np
import pytest
import xarray as xr
from click.testing import CliRunner

import rfr_sweep as rfr
from rfr_sweep.cli import main
from rfr_sweep.errors import InputError
from tests.atlas.stores import make_atlas, pdf_pages

POINT = {"psi1": 2, "psi2": 1.5, "lam": 0.01, "snr": 1}
LAWS = {"size": 40, "capacity": [0.75, 0, 1.5], "source": {"linear": [-0.5, 1], "num": 4}}
CALLS = {
    "optimize": POINT | {"variance": 1},
    "evaluate": POINT | {"activation": ["relu", "tanh"], "d": 50},
    "tune_ridge": {"activation": "relu", "psi1": 2, "psi2": 3, "snr": [1, 2]},
    "simulate": POINT | {"activation": "relu", "d": 40, "repeats": 1},
}
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def optimize(spectrum, **others):
    return rfr.optimize(spectrum=spectrum, **CALLS["optimize"] | others)


@pytest.mark.parametrize("task", CALLS)
def test_each_cell_has_the_bits_of_its_own_power_law(task):
    found = getattr(rfr, task)(spectrum=LAWS, **CALLS[task])
    assert found.test_error.dims[-2:] == ("capacity", "source")
    assert found.capacity.values.tolist() == LAWS["capacity"]
    assert found.source.values.tolist() == [-0.5, 0, 0.5, 1]
    for capacity, source in [(0.75, -0.5), (0, 0.5), (1.5, 1)]:
        alone = getattr(rfr, task)(
            spectrum=rfr.Spectrum.power_law(40, capacity, source), **CALLS[task]
        )
        for name, values in found.sel(capacity=capacity, source=source).items():
            np.testing.assert_array_equal(values, alone[name])


def test_one_value_gains_no_coordinate_and_a_list_of_one_is_a_dimension():
    one = {"size": 40, "capacity": np.float64(1), "source": "0.5"}
    xr.testing.assert_identical(optimize(one), optimize(rfr.Spectrum.power_law(40, 1, 0.5)))
    assert {"capacity", "source"}.isdisjoint(optimize(one).coords)
    assert optimize(one | {"source": [0.5]}).phase.sizes == {"source": 1}


def test_several_sizes_share_the_axes():
    found = optimize([LAWS, LAWS | {"size": 80, "name": "large"}])
    assert found.spectrum.values.tolist() == ["size=40", "large"]
    large = optimize(LAWS | {"size": 80})
    np.testing.assert_array_equal(found.objective.sel(spectrum="large"), large.objective)


def test_arrays_pair_with_them_by_label():
    lam = xr.DataArray([1, 2, 3], {"capacity": [0, 0.75, 1.5]}, "capacity")
    found = optimize(LAWS, lam=lam).sel(capacity=0.75)
    np.testing.assert_array_equal(found.objective, optimize(LAWS, lam=2).objective[0])


def test_a_users_own_dimensions_of_those_names_stay_theirs():
    laws = [[rfr.Spectrum.power_law(40, c, s) for c in (0, 1)] for s in (0.5, 1, 2)]
    laws = xr.DataArray(laws, {"source": ["a", "b", "c"], "capacity": [0, 1]})
    found = optimize(laws, psi1=[0.5, 4, 50])
    assert found.phase.dims == ("source", "capacity", "psi1")
    assert len(rfr.boundaries(found, "psi1"))


@pytest.mark.parametrize(
    ("spectrum", "message"),
    [
        (LAWS | {"capacity": [0, -1]}, "capacity = -1.0 is outside"),
        (LAWS | {"capacity": []}, "capacity is empty"),
        (LAWS | {"capacity": [0, 20]}, r"size\^capacity is beyond the limit"),
        (LAWS | {"source": [0, np.inf]}, "source = inf is outside"),
        (LAWS | {"source": {"linear": [0, 1]}}, "source: a range has num"),
        (LAWS | {"size": [40, 80]}, "size: .* is not a number"),
        ({"size": 40, "capacity": [0, 1]}, "size, capacity and source"),
        ([LAWS, {"eigenvalues": [1]}], "every spectrum of the list must be a power law"),
        ([LAWS, LAWS | {"source": [0, 1]}], "the same values of source"),
    ],
)
def test_bad_axes_are_refused_before_any_work(spectrum, message, store):
    with pytest.raises(InputError, match=message):
        rfr.optimize.plan(spectrum=spectrum, **CALLS["optimize"])
    with pytest.raises(InputError, match=message):
        rfr.run(CALLS["optimize"] | {"spectrum": spectrum}, store)


def test_they_belong_in_the_table(store):
    with pytest.raises(InputError, match="give it in spectrum's table"):
        optimize({"size": 40, "source": 1}, capacity=[0, 1])
    with pytest.raises(InputError, match="give it in spectrum's table"):
        rfr.run(POINT | {"capacity": [0, 1]}, store)


def test_point_takes_one_value():
    options = [f"--{name}={value}" for name, value in POINT.items()]
    result = CliRunner().invoke(
        main, ["point", *options, "--spectrum", "size = 40, capacity = [0, 1], source = 1"]
    )
    assert result.exit_code == 2
    assert "point takes one value of capacity" in result.stderr


def test_a_spec_sweeps_them_in_parts_and_resumes_with_no_others(store, tmp_path):
    (spec := tmp_path / "laws.toml").write_text(
        "psi1 = 2\npsi2 = 1.5\nlam = 0.01\nsnr = 1\nvariance = 1\n[spectrum]\nsize = 40\n"
        'Capacity = [0.75, "0", 1.5]\nsource = { linear = [-0.5, 1], num = 4 }\n'
    )
    for part in ("0/2", "1/2"):
        rfr.run(spec, store, part=part)
    stored = rfr.run(spec, store)
    xr.testing.assert_equal(stored, optimize(LAWS).sortby("capacity"))
    again = json.loads(stored.attrs["spec"])
    assert again["spectrum"]["source"] == LAWS["source"]
    assert rfr.run(again, store).attrs["complete"]
    with pytest.raises(InputError, match="capacity: the store has"):
        rfr.run(again | {"spectrum": LAWS | {"capacity": [0, 0.5, 1.5]}}, store)


@pytest.mark.parametrize(
    ("along", "table"),
    [
        ("capacity", {"size": 40, "capacity": [0, 3], "source": 0.5}),
        ("source", {"size": 40, "capacity": 1.5, "source": [-2, 0, 2]}),
        ("source", {"size": 40, "capacity": 2, "source": [-2, 2]}),
    ],
)
def test_a_boundary_along_one_parts_the_phases_of_two_power_laws(along, table):
    found = rfr.boundaries(optimize(table), along)
    assert len(found)
    for row in found.itertuples():
        sides = [optimize(table | {along: getattr(row, along) + step}) for step in (-1e-8, 1e-8)]
        assert sides[0].phase != sides[1].phase


def test_a_selection_is_solved_again_unless_it_has_lost_one():
    best = optimize(LAWS, psi1=[0.5, 4, 50])
    alone = optimize(rfr.Spectrum.power_law(40, 0.75, 0.5), psi1=[0.5, 4, 50])
    found = rfr.boundaries(best.sel(capacity=0.75, source=0.5), "psi1")
    assert found.psi1.tolist() == rfr.boundaries(alone, "psi1").psi1.tolist() != []
    with pytest.raises(InputError, match="lost its capacity"):
        rfr.boundaries(best.sel(capacity=0.75, drop=True), "psi1")


def test_an_atlas_has_one_as_an_axis(store, tmp_path):
    laws = {"size": 40, "capacity": [1, 3], "source": 0.5}
    rfr.run(CALLS["optimize"] | {"spectrum": laws, "outputs": "phase"}, store)
    folder = make_atlas(store, tmp_path / "atlas")
    assert "capacity" in pdf_pages(folder)[-1].split()
    assert len((folder / "boundaries.csv").read_text().splitlines()) > 1


@pytest.mark.parametrize(
    ("spectrum", "words"),
    [
        (LAWS | {"size": 400}, "from capacity = 0.75 up"),
        ([rfr.Spectrum.power_law(400, c, 1) for c in (0, 1, 1.5, 2)], "3 of the 4 spectra"),
    ],
)
def test_a_warning_that_holds_for_many_spectra_is_given_once(spectrum, words):
    with warnings.catch_warnings(record=True, action="always") as caught:
        optimize(spectrum)
        rfr.evaluate("relu", spectrum=spectrum, **POINT)
    assert [words in str(each.message) for each in caught] == [True, True]
    with warnings.catch_warnings(record=True, action="always") as caught:
        rfr.evaluate("relu", spectrum=spectrum, d=200, **POINT)
    assert ["less than one dimension" in str(each.message) for each in caught] == [False, True]
