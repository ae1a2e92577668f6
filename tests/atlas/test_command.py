"""`rfr-sweep atlas` on real stores."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import xarray as xr
import zarr
from matplotlib.image import imread

import rfr_sweep as rfr
from rfr_sweep.atlas.arrangement import Limits
from rfr_sweep.atlas.build import Contents, Options, build_atlas
from rfr_sweep.results import reading
from rfr_sweep.results.result import prepared
from rfr_sweep.store.store import open_store
from tests.atlas.stores import PLANE, make_atlas, make_store, pdf_pages, run_atlas


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return make_store(tmp_path_factory.mktemp("store"), **PLANE, alpha=[0, 0.5], dtype="float32")


def table(folder):
    return pd.read_csv(folder / "boundaries.csv")


def test_the_files_of_an_atlas(store, tmp_path):
    make_atlas(store, tmp_path, "--format", "png", "--format", "svg")
    figures = {f"{v}.{f}" for v in ("phase", "objective", "linear_share") for f in ("png", "svg")}
    written = {path.name for path in tmp_path.iterdir()}
    assert written == {"index.html", "atlas.pdf", "boundaries.csv", "special_points.csv", *figures}
    assert imread(tmp_path / "phase.png").std() > 0.1
    assert ElementTree.parse(tmp_path / "phase.svg").getroot().tag.endswith("svg")
    expected = rfr.boundaries(xr.open_zarr(store), "psi1", "psi2")
    pd.testing.assert_frame_equal(table(tmp_path), expected, rtol=1e-13, atol=0)
    cover, *pages = pdf_pages(tmp_path)
    assert "24 values from 0.1 to 100 on a log scale" in cover
    assert "without the label noise" in cover
    assert len(pages) == 3
    assert all("variance free" in page and "SNR = 1" in page for page in pages)


def notes_of_atlas(store, folder, all_boundaries=False, **limits):
    options = Options(all_boundaries=all_boundaries, limits=Limits(**limits))
    return " ".join(build_atlas(open_store(store), "test", folder, options).notes)


def notes_of_tables(store, folder, all_boundaries=False, **limits):
    """The same, without the time that figures and the page take."""
    options = Options(all_boundaries=all_boundaries, limits=Limits(**limits))
    contents = Contents.of(open_store(store), options)
    contents.scope.write_tables(folder, contents.scope.survey(reading.silently), reading.silently)
    return " ".join(text for _, text in contents.notes)


def test_a_large_search_is_limited_to_the_planes_drawn_and_says_so(tmp_path):
    store = make_store(tmp_path, **PLANE, tau=[1, 2])
    notes = notes_of_tables(store, tmp_path, points_for_the_store=10_000)
    assert "boundaries.csv covers only τ = 1 (1 of 2)" in notes
    assert set(table(tmp_path).tau) == {1}
    notes_of_tables(store, tmp_path, all_boundaries=True, points_for_the_store=10_000)
    assert set(table(tmp_path).tau) == {1, 2}


def test_a_huge_plane_is_thinned_evenly_and_its_boundaries_stay_exact(tmp_path):
    psi = {"log": [0.1, 100], "num": 2048}
    store = make_store(tmp_path, **PLANE | {"psi1": psi, "psi2": psi}, outputs=["phase"])
    searched = {"points_for_the_store": 10_000, "points_for_a_part": 10_000}
    notes = notes_of_atlas(store, tmp_path / "atlas", cells_decoded=13 * 13 * 128**2, **searched)
    assert "covers only ψ₁ at 13 of its 2048 values; ψ₂ at 13 of its 2048 values" in notes
    psi1, psi2 = table(tmp_path / "atlas")[["psi1", "psi2"]].to_numpy().T
    assert len(psi1) > 4
    np.testing.assert_allclose(psi1, psi2 + (psi2 - 1) ** 2 * np.minimum(psi2, 1) / 2, rtol=1e-9)


@pytest.mark.parametrize("outputs", [["phase"], ["objective"]])
def test_an_unfinished_run(tmp_path, outputs):
    store = make_store(tmp_path, **PLANE, outputs=outputs)
    array = zarr.open_array(store / outputs[0])
    array[:, 12:] = array.fill_value
    zarr.open_group(store).attrs["complete"] = False
    result = run_atlas(store, tmp_path / "atlas")
    assert "unfinished" in result.stderr
    assert all("not computed" in p and "undefined" in p for p in pdf_pages(tmp_path / "atlas")[1:])
    assert 0 < table(tmp_path / "atlas").psi2.max() <= xr.open_zarr(store).psi2[11]


def test_an_evaluate_store_has_no_boundaries(tmp_path):
    spec = {"task": "evaluate", "activation": ["relu", "tanh"], "outputs": ["test_error"]}
    folder = make_atlas(make_store(tmp_path, **PLANE, **spec), tmp_path / "atlas")
    assert table(folder).empty
    [_, page, _] = pdf_pages(folder)  # the last is the map of winners
    assert all(word in page for word in ("Test error", "relu", "tanh"))


class RangeHandler(SimpleHTTPRequestHandler):
    """Shards are read by byte range, which the standard handler ignores."""

    def do_GET(self):
        if "Range" not in self.headers or not (file := self.content()):
            return super().do_GET()
        first, last = self.headers["Range"].removeprefix("bytes=").split("-")
        part = file[int(first) : int(last or len(file)) + 1] if first else file[-int(last) :]
        self.send_response(206)
        self.send_header("Content-Length", str(len(part)))
        self.end_headers()
        return self.wfile.write(part)

    def content(self):
        path = Path(self.translate_path(self.path))
        return path.read_bytes() if path.is_file() else None

    def log_message(self, *args):
        pass


@contextmanager
def serving(folder):
    with HTTPServer(("127.0.0.1", 0), partial(RangeHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_url(store, tmp_path):
    with serving(store.parent) as address:
        make_atlas(f"{address}/{store.name}", tmp_path, "--sel", "alpha=0.5", "--all-boundaries")
    expected = rfr.boundaries(xr.open_zarr(store).sel(alpha=0.5), "psi1", "psi2")
    pd.testing.assert_frame_equal(table(tmp_path), expected)
    assert "127.0.0.1" not in (tmp_path / "index.html").read_text().split("<script>")[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--x", "psi3"], "unknown axis 'psi3'"),
        (["--rows", "snr"], "snr is fixed in this store"),
        (["--x", "alpha", "--cols", "alpha"], "alpha is given twice"),
        (["--y", "psi1", "--rows", "psi2", "--cols", "alpha"], "no axis is left for x"),
        (["--sel", "alpha"], "takes NAME=VALUE"),
        (["--sel", "alpha=0.4"], "Nearest values: 0, 0.5"),
        (["--sel", "snr=2"], "Nearest values: 1"),
        (["--sel", "alpha=big"], "is not a number"),
        (["--sel", "alfa=0"], "did you mean 'alpha'"),
    ],
)
def test_bad_options_write_nothing(store, tmp_path, options, message):
    result = run_atlas(store, tmp_path / "atlas", *options)
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert message in result.stderr


def test_bad_places(store, tmp_path):
    xr.Dataset({"phase": ("x", [1])}).to_zarr(tmp_path / "foreign.zarr", consolidated=False)
    (tmp_path / "file").write_text("mine")
    for source, folder, message in [
        (tmp_path / "foreign.zarr", tmp_path / "atlas", "not an rfr-sweep store"),
        (tmp_path / "nothing", tmp_path / "atlas", "nothing"),
        (store, tmp_path / "file", "cannot write into"),
        (store, store / "atlas", "inside the store"),
    ]:
        result = run_atlas(source, folder)
        assert result.exit_code == 2
        assert message in result.stderr
    assert (tmp_path / "file").read_text() == "mine"


def test_a_damaged_store_leaves_the_earlier_atlas(tmp_path):
    store = make_store(tmp_path, **PLANE)
    [shard] = [path for path in (store / "t" / "c").rglob("*") if path.is_file()]
    shard.write_bytes(shard.read_bytes()[:-9])  # only the last stage reads t
    folder = tmp_path / "atlas"
    folder.mkdir()
    (folder / "atlas.pdf").write_text("earlier")
    result = run_atlas(store, folder)
    assert result.exit_code == 1
    assert "--verify" in result.stderr
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"atlas.pdf": "earlier"}


def test_reading_picks_needs_only_their_chunks(tmp_path):
    values = np.random.default_rng(0).random((20, 9, 12))
    whole = xr.Dataset({"t": (("psi1", "psi2", "snr"), values)}, attrs={"task": "optimize"})
    whole = whole.assign_coords({dim: 1.0 + np.arange(n) for dim, n in whole.sizes.items()})
    whole.to_zarr(tmp_path, encoding={"t": {"chunks": (4, 9, 1)}}, consolidated=False)
    picks = {"psi1": np.array([0, 3, 5, 17]), "snr": np.array([1, 2, 3, 7, 11])}
    for chunk in (tmp_path / "t" / "c").glob("*/*/*"):
        if int(chunk.parts[-3]) not in picks["psi1"] // 4 or int(chunk.name) not in picks["snr"]:
            chunk.write_bytes(b"reading this fails")
    stored = prepared(xr.open_zarr(tmp_path, chunks=None, consolidated=False)).dataset
    for cells_per_read in (2**22, 80):
        found = reading.read(stored, picks, cells_per_read=cells_per_read)
        np.testing.assert_array_equal(found.t, whole.t.isel(picks))


def test_special_points_are_marked_and_listed_whichever_process_draws(tmp_path):
    axis = {"log": [1, 100], "num": 16}
    store = make_store(tmp_path, ratio=axis, psi2=3, lam=0.01, snr=axis, variance=1)
    for name, most in [("here", 100), ("apart", 0)]:
        notes_of_atlas(store, tmp_path / name, panels_drawn_here=most)
    here, apart = (pdf_pages(tmp_path / name) for name in ("here", "apart"))
    assert here == apart and all("critical point" in page for page in here[1:])
    points = pd.read_csv(tmp_path / "here" / "special_points.csv")
    np.testing.assert_allclose(points[["ratio", "snr"]], [(26.5546287664, 5.96200514472)], 1e-6)


def test_special_points_of_many_planes_are_limited_and_the_table_is_not(tmp_path):
    store = make_store(tmp_path, **PLANE, tau=[1, 2])
    notes = notes_of_tables(store, tmp_path, planes_followed=1)
    assert "special_points.csv are from τ = 1 (1 of 2)" in notes
    assert set(table(tmp_path).tau) == {1, 2}


def test_a_slow_model_is_searched_on_a_coarser_lattice(tmp_path):
    store = make_store(tmp_path, **PLANE | {"psi1": {"log": [0.1, 100], "num": 200}})
    notes = notes_of_tables(store, tmp_path, seconds_per_point=1e-12)
    assert "covers only ψ₁ at 32 of its 200 values" in notes


ULPS = [1 + step * 2.0**-52 for step in range(8)]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("axes", "refusal"),
    [
        ({"psi1": ULPS}, "too close together to draw"),
        ({"psi1": [1, 1e308]}, "must lie between"),
        ({"psi1": [*ULPS, 2, 30], "snr": ULPS[:2]}, None),
        ({"psi1": [1e-300, 1, 1e300, "inf"], "psi2": [2, 3]}, None),
        ({"psi1": {"log": [1e-300, 1e300], "num": 3}, "psi2": 3, "snr": [1e-300]}, None),
    ],
)
def test_odd_axes_give_an_atlas_or_a_refusal(tmp_path, axes, refusal):
    store = make_store(tmp_path, **PLANE | axes)
    result = run_atlas(store, tmp_path / "atlas", "--x", "psi1")
    assert result.exit_code == (2 if refusal else 0)
    assert (refusal or "") in result.stderr
