"""Atlases of stores that were copied in part or harmed, and of what xarray saved."""

import shutil

import pandas as pd
import pytest

import rfr_sweep as rfr
from rfr_sweep.results.origin import origin_of
from rfr_sweep.results.result import Result
from rfr_sweep.results.status import status, status_of, with_gaps
from rfr_sweep.store.opening import open_results
from rfr_sweep.store.storage import storage_at
from rfr_sweep.variables import Phase
from tests.atlas.stores import PLANE, make_store, pdf_pages, run_atlas
from tests.engine.toy import run_tiled

pytestmark = pytest.mark.filterwarnings("ignore:Consolidated metadata")


@pytest.mark.parametrize("lost", ["phase", "objective"])
def test_a_half_copied_store_is_drawn_as_unfinished(tmp_path, lost):
    store = make_store(tmp_path, **PLANE, outputs=["phase", "objective"])
    shutil.rmtree(store / lost / "c")
    result = run_atlas(store, tmp_path / "atlas", "--format", "png")
    assert (result.exit_code, f"lacks 1 shard of {lost}" in result.stderr) == (0, True)
    assert (tmp_path / "atlas/objective.png").exists()
    pages = pdf_pages(tmp_path / "atlas")
    assert all("UNFINISHED" in page for page in pages[1:])
    assert "not computed" in pages[2]


def test_the_files_tell_what_is_missing_where_nan_is_a_result(store):
    axes = {"psi1": [1, 2, 3, 4], "psi2": 9, "lam": 0, "snr": [1, 2]}
    run_tiled(axes | {"outputs": ["phase", "critical_t"]}, store, points=2)
    shutil.rmtree(store / "critical_t/c/2")
    found = open_results(storage_at(store))
    cells = with_gaps(found.dataset, found.tile, found.gaps).sel(psi1=[4, 3], snr=2).load()
    cells = Result(origin_of(cells), cells)
    for known in (status(cells), status_of(cells, "critical_t")):
        assert (known == Phase.NOT_COMPUTED).values.tolist() == [False, True]
    assert (status_of(cells, "phase") != Phase.NOT_COMPUTED).all()


@pytest.mark.parametrize(
    "harm", [lambda file: file.unlink(), lambda file: file.write_bytes(bytes(file.stat().st_size))]
)
def test_a_harmed_coordinate_is_named(tmp_path, harm):
    harm((store := make_store(tmp_path, **PLANE)) / "psi1/c/0")
    result = run_atlas(store, tmp_path / "atlas")
    assert result.exit_code == 1
    assert ("psi1/c/0" in result.stderr, "--verify" in result.stderr) == (True, True)


def test_a_result_that_xarray_saved_has_an_atlas(tmp_path):
    result = rfr.optimize(**PLANE, outputs=["phase"])
    result.to_zarr(tmp_path / "saved.zarr")
    assert run_atlas(tmp_path / "saved.zarr", tmp_path / "atlas").exit_code == 0
    table = pd.read_csv(tmp_path / "atlas/boundaries.csv")
    assert len(table) == len(rfr.boundaries(result, "psi1", "psi2")) > 0


@pytest.mark.parametrize(
    "save",
    [
        lambda part, path: part.to_zarr(path, consolidated=False),
        lambda part, path: part.to_zarr(path, zarr_format=2),
        lambda part, path: part.assign_attrs(complete=1).to_netcdf(path, engine="scipy"),
    ],
)
def test_a_saved_selection_of_a_store_opens_as_it_is(tmp_path, save):
    part = rfr.run(PLANE, tmp_path / "store").isel(psi1=slice(3, 9)).drop_encoding()
    save(part, tmp_path / "saved")
    found = open_results(storage_at(tmp_path / "saved"))
    assert (found.dataset.equals(part), found.gaps) == (True, {})
