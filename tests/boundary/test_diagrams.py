"""The outlines and regions of a picture, against closed forms and against the solver itself."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pytest
import shapely
import xarray as xr
from numpy.testing import assert_allclose

import rfr_sweep as rfr
from rfr_sweep.api.in_memory import compute_dataset
from rfr_sweep.api.plan import Plan
from rfr_sweep.boundary.bisection import PICTURE, TABLES
from rfr_sweep.boundary.survey import Survey
from rfr_sweep.errors import InputError
from rfr_sweep.models import TASKS
from rfr_sweep.results.progress import when_slow
from rfr_sweep.results.result import prepared
from rfr_sweep.tasks.inputs import read_inputs
from rfr_sweep.tasks.task import REQUIRED, Model, Phases, Task
from rfr_sweep.variables import Phase

PSI = ["psi1", "psi2"]


def diagram(best, axes=PSI, accuracy=PICTURE):
    [found] = Survey.of(prepared(best), axes, {}, accuracy=accuracy).diagrams({}).values()
    return found


def polygon(region, scale=np.log10):
    outside, *holes = map(scale, region.rings)
    return shapely.Polygon(outside, holes)


@pytest.mark.parametrize("accuracy", [PICTURE, TABLES], ids=["picture", "tables"])
def test_regions_have_the_phase_of_every_point_in_them(accuracy):
    psi, setting = np.geomspace(0.1, 100, 30), {"lam": 0.01, "snr": 1, "alpha": 0.3, "variance": 1}
    found = diagram(rfr.optimize(psi1=psi, psi2=psi, **setting), accuracy=accuracy)
    assert found.is_filled and bool(found.points) == accuracy.finds_points
    x, y = np.random.default_rng(0).uniform(-1, 2, (2, 50_000))
    truth = rfr.optimize(psi1=xr.DataArray(10**x), psi2=xr.DataArray(10**y), **setting).phase.values
    covered = np.zeros(x.size, int)
    for region in found.regions:
        covered += (inside := shapely.contains_xy(shape := polygon(region), x, y))
        wrong = inside & (truth != region.phase)
        assert shapely.dwithin(shape.boundary, shapely.points(x[wrong], y[wrong]), 3e-3).all()
    assert (covered == 1).all()


def test_a_coarse_lattice_gives_a_smooth_line_that_keeps_its_slope_to_the_frame():
    psi = np.geomspace(0.1, 100, 8)
    [path] = diagram(rfr.optimize(psi1=psi, psi2=psi, lam=0, snr=5)).outlines["continuous"]
    psi2 = np.geomspace(0.01, 1000, 20_000)
    edge = np.log10([psi2 + 5 * (psi2 - 1) ** 2 * np.minimum(1, psi2) / 2, psi2]).T
    drawn = shapely.LineString(np.log10(path))
    within = edge[((edge > -1) & (edge < 2)).all(axis=1)]
    assert shapely.distance(drawn, shapely.points(within)).max() < 3e-3
    ends = np.log10(path[[0, -1]])
    assert_allclose(np.abs(ends - 0.5).max(axis=1), 1.5 + 3 / 14)  # half a cell beyond
    assert shapely.distance(shapely.LineString(edge), shapely.points(ends)).max() < 0.02


def test_cells_that_are_not_computed_are_in_no_region_and_the_rest_is_filled():
    psi = np.geomspace(0.1, 100, 16)
    best = rfr.optimize(psi1=psi, psi2=1.1 * psi, lam=0, snr=1)
    best.phase[6:10, 5:9] = Phase.NOT_COMPUTED
    found, painted = diagram(best), np.zeros((16, 16), int)
    for region in found.regions:
        cells = np.meshgrid(np.log10(psi), np.log10(1.1 * psi), indexing="ij")
        painted += region.phase * shapely.contains_xy(polygon(region), *cells)
    assert not found.is_filled
    assert (painted == best.phase).all()


def test_a_band_has_regions_of_its_own():
    best = rfr.optimize(
        psi1=np.geomspace(1, 100, 9), psi2=3, lam=[0, 0.1, 1, 10], snr=1, variance=1
    )
    regions = diagram(best, ["psi1", "lam"]).regions
    band = {r.phase: r.rings[0][:, 0] for r in regions if r.rings[0][:, 1].max() < 0.03}
    assert_allclose([band[Phase.LINEAR].max(), band[Phase.NONLINEAR].min()], 5, rtol=1e-6)


def test_an_area_whose_line_is_missing_is_left_to_its_cells():
    """Between two values of d the boundary passes by, and crosses no section along τ."""
    best = rfr.optimize(
        d=[10, 1000], tau=[0.5, 0.5001], psi1=5, psi2=10, f1=1, f2=0.5, lam=1, variance="free"
    )
    assert set(best.phase.values.flat) == {Phase.LINEAR, Phase.NONLINEAR}
    assert diagram(best, ["d", "tau"]).regions == []


def test_derived_axes_have_no_lines_and_say_so():
    k, d = (xr.DataArray(v, {name: v}) for name, v in [("k", [0.01, 1]), ("d", [10, 100])])
    best = rfr.optimize(psi1=k * d, d=d, psi2=10, f1=1, f2=0.5, lam=1, variance="free")
    assert diagram(best, ["d", "k"]).regions == []
    with pytest.raises(InputError, match="lines cannot be found over d and k"):
        Survey.of(prepared(best), ["d", "k"], {}).require_lines()
    with pytest.raises(InputError, match="cannot bisect along d"):
        rfr.phase_lines(best, "d", "k")


@dataclass(frozen=True)
class Rings(Task):
    """The degree steps up on circles of radius 1 and 2 round (ψ₁, source) = (4, 0)."""

    name = "optimize"
    model = Model("rings", "rings")
    arguments: ClassVar = {"psi1": REQUIRED, "source": REQUIRED}
    default_outputs = ("phase", "degree", "objective")
    phases = Phases(
        meanings={Phase.LINEAR: "Degree 1.", Phase.NONLINEAR: "Any other."},
        order_parameters=lambda found: [found["objective"] / 9],
        order_outputs=("objective",),
        drawn=("phase",),
        explored=("phase",),
        label="degree",
    )

    @classmethod
    def read(cls, given):
        return cls(), read_inputs(**given)

    def compute(self, box, out, device):
        radius = np.hypot(box.inputs["psi1"] - 4, box.inputs["source"])
        degree = 1 + np.minimum(radius // 1, 2)
        values = {"phase": 1 + (degree > 1), "degree": degree, "objective": radius}
        for name, array in out.items():
            array[...] = values[name]


@pytest.fixture
def rings():
    TASKS.append(Rings)
    axes = {"psi1": np.linspace(1, 7, 7), "source": np.linspace(-3, 3, 7)}
    yield compute_dataset(Plan.of(*Rings.read(axes)))
    TASKS.remove(Rings)


def test_a_label_has_boundaries_also_along_an_input_that_changes_sign(rings):
    lines = rfr.phase_lines(rings[["phase"]], "psi1", "source")
    assert list(lines)[-7:] == [
        *("along", "phase_below", "phase_above", "degree_below", "degree_above", "kind", "line")
    ]
    for table in (lines, rfr.boundaries(rings, "psi1", "source")):
        inner = table[["degree_below", "degree_above"]].min(axis=1)
        assert set(inner) == {1, 2} and set(table.kind) == {"continuous"}
        assert_allclose(np.hypot(table.psi1 - 4, table.source), inner, rtol=1e-9)
    ends = lines.groupby("line")[["psi1", "source"]]
    assert len(ends) == 2 and ends.first().equals(ends.last())
    assert rfr.special_points(rings, "psi1", "source").empty


def test_regions_carry_the_label_and_can_have_holes(rings):
    regions = sorted(diagram(rings, ["psi1", "source"]).regions, key=lambda region: region.label)
    assert [(r.phase, r.label, len(r.rings)) for r in regions] == [(1, 1, 1), (2, 2, 2), (2, 3, 2)]
    shapes = [polygon(region, np.asarray) for region in regions]
    assert_allclose(shapely.area(shapes), [np.pi, 3 * np.pi, 49 - 4 * np.pi], rtol=3e-3)
    assert shapes[1].exterior.is_ccw and not shapes[1].interiors[0].is_ccw


def test_a_search_reports_only_once_it_is_slow(capsys):
    assert list(when_slow([1, 2], "Quick", patience=60)) == [1, 2]
    assert capsys.readouterr().err == ""
    said = ""
    for _ in when_slow([1, 2], "Lines", patience=0.01):
        while "Lines: 0%" not in said:  # during the first item
            said += capsys.readouterr().err
    assert (said + capsys.readouterr().err).splitlines()[-1].startswith("Lines: 100%")


@pytest.mark.parametrize(
    ("axes", "setting"),
    [
        (PSI, {"psi1": np.geomspace(0.1, 10, 21), "psi2": np.geomspace(0.1, 10, 21), "lam": 0}),
        (["lam", "alpha"], {"psi1": 2, "psi2": 3, "lam": [0, 0.5, 1], "alpha": [0, 0.5, 1]}),
    ],
    ids=["a phase of no width at psi = 1", "a line along the frame at lam = 0"],
)
def test_degenerate_lines_still_close_their_regions(axes, setting):
    found = diagram(rfr.optimize(**{"snr": 2, "alpha": 0.55, "variance": 1} | setting), axes)
    assert found.is_filled
    assert {region.phase for region in found.regions} == {1, 2, 3}


@pytest.mark.parametrize("stretch", [1, 1.1])
def test_a_phase_that_only_psi_1_has_gets_no_line(stretch):
    def best(size):
        psi = np.geomspace(0.1, 100, size)
        return rfr.optimize(psi1=psi, psi2=stretch * psi, lam=0, snr=1, alpha=0.45)

    on, off = best(16), best(17)
    near = rfr.optimize(psi1=[0.999, 1, 1.001], psi2=4, lam=0, snr=1, alpha=0.45)
    assert 1 in on.psi1 and near.phase.values.tolist() == [2, 1, 2]
    assert diagram(on).is_filled
    assert rfr.phase_lines(on).line.nunique() == rfr.phase_lines(off).line.nunique()
    assert_allclose(*(rfr.special_points(each)[PSI] for each in (on, off)), rtol=1e-6)


def test_the_dashes_of_a_sliver_start_together_at_its_tip():
    psi = np.geomspace(0.1, 0.5, 9)
    best = rfr.optimize(psi1=psi, psi2=psi, lam=1e-6, snr=1, alpha=0.3, variance=1)
    one, other = (path for path in diagram(best).outlines["jump"] if path[:, 0].min() < 0.4)
    assert (one[0] == other[0]).all() and one[0, 0] == pytest.approx(one[:, 0].min(), rel=1e-2)
