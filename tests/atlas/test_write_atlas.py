"""`write_atlas`, which the command calls. Its tests cover the rest."""

import pytest
import xarray as xr

import rfr_sweep as rfr
from rfr_sweep.errors import InputError
from tests.atlas.stores import PLANE, make_atlas, make_store, pdf_pages


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return make_store(tmp_path_factory.mktemp("store"), **PLANE, alpha=[0, 0.3, 0.5])


def test_a_dataset_gives_what_the_command_gives_for_its_store(store, tmp_path):
    typed = "--x psi2 --cols alpha --sel alpha=0,0.5 --sel psi1=1:30 --format svg"
    command = make_atlas(store, tmp_path / "command", *typed.split())
    options = {"x": "psi2", "cols": "alpha", "formats": "SVG"}
    options["sel"] = {"alpha": [0, 0.5], "psi1": slice(1, 30)}
    atlas = rfr.write_atlas(xr.open_zarr(store), str(folder := tmp_path / "dataset"), **options)
    assert atlas.files == [folder / path.name for path in sorted(command.iterdir())]
    assert atlas.notes == ["This atlas is of the part alpha = 0, 0.5; psi1 = 1:30."]
    assert pdf_pages(folder) == pdf_pages(command)
    assert (folder / "boundaries.csv").read_text() == (command / "boundaries.csv").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"formats": ["png", "jpg"]}, "unknown format 'jpg'"),
        ({"pages": 0}, "pages = 0 is not allowed"),
        ({"sel": {"alpha": []}}, "no value of alpha"),
        ({"sel": {"alpha": 0.4}}, "Nearest values: 0, 0.3, 0.5"),
        ({"sel": {"psi1": slice(1, 9, 2)}}, "is not a number"),
        ({"sel": 3}, "sel takes"),
        ({"rows": "alfa"}, "did you mean 'alpha'"),
    ],
)
def test_bad_options_write_nothing(store, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        rfr.write_atlas(store, tmp_path / "atlas", **options)
    assert not list(tmp_path.iterdir())


def test_bad_sources(store, tmp_path):
    with pytest.raises(InputError, match="not a DataArray"):
        rfr.write_atlas(xr.open_zarr(store).phase, tmp_path)
    with pytest.raises(InputError, match="inside the store"):
        rfr.write_atlas(xr.open_zarr(store), store / "atlas")
