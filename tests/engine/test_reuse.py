"""A run that copies from an earlier store writes the very files of a fresh run."""

import re
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
import zarr
from hypothesis import given, settings
from hypothesis import strategies as st

import rfr_sweep as rfr
from rfr_sweep.api.plan import Plan
from rfr_sweep.engine.preflight import RunLimits, RunOptions, Sweep
from rfr_sweep.engine.progress import Reporter
from rfr_sweep.engine.run import run_spec
from rfr_sweep.engine.tile import tile_files
from rfr_sweep.errors import InputError
from rfr_sweep.spec.reading import Spec
from rfr_sweep.store.parts import ArrayPart
from rfr_sweep.store.scratch import Scratch
from rfr_sweep.store.storage import storage_at
from rfr_sweep.store.store import Store
from rfr_sweep.store.tiling import TileLimits
from rfr_sweep.tasks.inputs import read_inputs
from rfr_sweep.tasks.task import Task
from tests.engine.support import command, contents, shards
from tests.engine.test_upgrades import Rounded
from tests.engine.toy import started, sweep, toy_plan

NAMES = ("psi1", "psi2", "lam", "snr", "alpha")


@dataclass(frozen=True)
class Counting(Task):
    """Every point has values of its own, and the task lists the boxes that it computes."""

    boxes: list = field(default_factory=list)
    training_seconds: float = 0  # of the work that `snr` and `alpha` share

    name = "counting"
    default_outputs = ("phase", "objective", "critical_t")
    shared_axes = ("snr", "alpha")
    compiles = False

    def compute(self, box, out, device):
        self.boxes.append(box.shape)
        values = sum(box.inputs[name] * 7.3**power for power, name in enumerate(NAMES))
        values = np.broadcast_to(values, box.shape)
        every = {"phase": 1 + values % 3 // 1, "objective": 0.093 + values % 0.017}
        every["critical_t"] = values[..., None] / [1, 3, 7]
        for name, array in out.items():
            array[...] = every[name]

    def own_sizes(self, output):
        return {"root": 3} if output == "critical_t" else {}

    def seconds_per_point(self, inputs):
        return 1e-7 + self.training_seconds / (inputs["snr"].size * inputs["alpha"].size)

    @property
    def points(self):
        return sum(map(np.prod, self.boxes))


def counting_spec(task=None, outputs=None, dtype="float64", digits=None, **axes):
    inputs = read_inputs(**dict.fromkeys(NAMES, 0.5) | axes)
    return Spec(Plan.of(task or Counting(), inputs, outputs), dtype, None, {}, digits)


def run(spec, store, old=None, tiles=None, **options):
    limits = RunLimits(tiles or TileLimits())
    options = RunOptions(workers=1, limits=limits, reuse=old and storage_at(old), **options)
    run_spec(spec, storage_at(store), options, Reporter())
    return store


def reused(text):
    return int(re.search(r"Reused ([\d,]+) of", text)[1].replace(",", ""))


def points_of(spec, where=True):
    """The inputs of each point of the lattice, or of those that a mask picks."""
    axes = [spec.plan.inputs.variables[name].set_dims(spec.plan.sizes).values for name in NAMES]
    return set(zip(*(axis[where].ravel() for axis in axes), strict=True))


VALUES = st.sampled_from([0.5, 0.125, 0.25, 0.375, 0.625, 0.75])
AXIS = st.lists(VALUES, max_size=4).map(lambda more: [*dict.fromkeys([*more, 0.5])]) | st.just(0.5)
LATTICE = st.fixed_dictionaries(dict.fromkeys(NAMES, AXIS))
TILES = st.builds(
    TileLimits,
    points=st.sampled_from([24, 100, 10_000]),
    chunk_cells=st.sampled_from([2, 9, 20]),
    one_chunk_points=st.sampled_from([1, 30]),
)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(LATTICE, LATTICE, TILES, TILES, st.integers(0, 3))
def test_it_computes_just_what_the_old_store_lacks(before, after, old_tiles, new_tiles, lost):
    """Values come in any order, scalars and axes change places, and the tiles differ."""
    with tempfile.TemporaryDirectory() as folder:
        old = run(counting_spec(**before), Path(folder, "old"), tiles=old_tiles)
        for shard in shards(old, "objective")[1::2][:lost]:
            shard.unlink()
        untouched, spec = contents(old), counting_spec(**after)
        new = run(spec, Path(folder, "new"), old, new_tiles)
        fresh = run(counting_spec(**after), Path(folder, "fresh"), tiles=new_tiles)
        assert (contents(new), contents(old)) == (contents(fresh), untouched)
        is_stored = ~np.isnan(zarr.open_array(old / "objective", mode="r")[...])
        held = len(points_of(spec) & points_of(counting_spec(**before), is_stored))
        assert spec.plan.task.points == spec.plan.points - held
        sweep = Sweep.checked(spec, None, RunOptions(reuse=storage_at(old)))
        assert sweep.overlap.points_done() == held


def test_inputs_that_share_dimensions_are_matched_together(tmp_path):
    def tied(rows):
        grid = xr.DataArray(np.array(rows, float), dims=("a", "b"))
        return counting_spec(psi1=grid, psi2=grid[:, 0] + 1, snr=[1, 2])

    old = run(tied([[1, 2], [3, 4]]), tmp_path / "old")
    new = run(spec := tied([[3, 2, 4], [1, 5, 2]]), tmp_path / "new", old)
    assert spec.plan.task.points == 4
    assert contents(new) == contents(run(tied([[3, 2, 4], [1, 5, 2]]), tmp_path / "fresh"))


@pytest.mark.parametrize(("seconds", "boxes"), [(0, [(2, 1, 1), (2, 1, 2)]), (0.1, [(2, 2, 2)])])
def test_dear_shared_work_is_done_once(tmp_path, capsys, seconds, boxes):
    old = run(counting_spec(psi1=[1, 2], snr=1, alpha=0), tmp_path / "old")
    task, axes = Counting([], seconds), {"psi1": [1, 2], "snr": [1, 2], "alpha": [0, 0.5]}
    new = run(counting_spec(task, **axes), tmp_path / "new", old)
    assert (task.boxes, reused(capsys.readouterr().out)) == (boxes, 2)
    assert contents(new) == contents(run(counting_spec(**axes), tmp_path / "fresh"))


def test_a_quick_task_computes_the_rims_of_a_shifted_lattice(tmp_path):
    axes = {"snr": np.arange(1.0, 129), "outputs": ["phase"]}
    old = run(counting_spec(psi1=range(2, 258), psi2=range(2, 258), **axes), tmp_path / "old")
    spec = counting_spec(psi1=range(1, 258), psi2=range(1, 258), **axes)
    sweep = Sweep.checked(spec, None, RunOptions(reuse=storage_at(old)))
    region = sweep.tiling.region(middle := 4)
    part, overlap = spec.plan.part(region), sweep.overlap.part(region)
    (fresh, _), (files, outcome) = (
        ([b"".join(pieces) for _, pieces in files], outcome)
        for files, outcome in (
            tile_files(part, sweep.tiling, middle, held, Scratch()) for held in (None, overlap)
        )
    )
    assert files == fresh
    copied, rims = (+outcome.copying.points).values()
    assert (copied + rims, rims) == (128**3, 128**3 - 127 * 127 * 128)


EXACT, SINGLE, FOUR = {}, {"dtype": "float32"}, {"digits": 4}


@pytest.mark.parametrize(
    ("before", "after", "is_copied"),
    [
        *[(EXACT, kept, True) for kept in (SINGLE, FOUR, SINGLE | FOUR)],
        *[(kept, kept, True) for kept in (SINGLE, {"digits": 1}, {"digits": 2}, SINGLE | FOUR)],
        *[(kept, EXACT, False) for kept in (SINGLE, FOUR)],
        *[(kept, FOUR, False) for kept in (SINGLE, {"digits": 3}, {"digits": 5})],
        (FOUR, {"outputs": ["phase"]}, True),
        (EXACT, {"outputs": ["critical_t"]}, True),
        ({"outputs": ["phase", "objective"]}, EXACT, False),
    ],
)
def test_digits_and_outputs(tmp_path, capsys, before, after, is_copied):
    psi, tiles = np.arange(1.0, 41), TileLimits(chunk_cells=64, one_chunk_points=1)
    old = run(counting_spec(psi1=psi[::2], snr=psi, **before), tmp_path / "old", tiles=tiles)
    new = run(spec := counting_spec(psi1=psi, snr=psi, **after), tmp_path / "new", old, tiles)
    assert spec.plan.task.points == (800 if is_copied else 1600)
    assert is_copied or re.search("reused .*(rounded|lacks critical_t)", capsys.readouterr().out)
    fresh = run(counting_spec(psi1=psi, snr=psi, **after), tmp_path / "fresh", tiles=tiles)
    assert contents(new) == contents(fresh)


@pytest.fixture
def old(tmp_path):
    return sweep(toy_plan(), tmp_path / "old.zarr")


def flip(path, position):
    content = bytearray(path.read_bytes())
    content[position] ^= 4
    path.write_bytes(content)


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: flip(path, 20),
        lambda path: flip(path, -7),
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes() * 2),
    ],
)
def test_a_damaged_shard_is_computed_and_left_alone(old, store, log, undisturbed, capsys, damage):
    damage(old / "objective/c/2/0")
    (old / "phase/c/0/0").unlink()
    before = contents(old)
    sweep(toy_plan(tiles=5, log=log), store, reuse=storage_at(old))
    said = capsys.readouterr()
    assert (started(log), contents(old)) == ([1, 3, 5], before)
    assert contents(store) == undisturbed(tiles=5)
    assert re.search("objective/c/2/0 of .* is damaged", said.err)
    assert "Reused 80 of 200 points" in said.out
    for reason in ("in damaged shards", "in tiles that it has not finished", "outside its lattice"):
        assert f"40 {reason}" in said.out


class Gapped(Counting):
    def compute(self, box, out, device):
        super().compute(box, out, device)
        np.copyto(out["objective"], np.nan, where=box.inputs["psi1"] > 4)


def test_a_chunk_of_nan_that_xarray_has_dropped_is_copied_as_nan(tmp_path):
    """Saving a store over itself writes its shards again, without the chunks that are all fill."""
    psi, tiles = np.arange(1.0, 9), TileLimits(chunk_cells=16, one_chunk_points=1)
    old = run(counting_spec(Gapped(), psi1=psi, snr=psi), tmp_path / "old", tiles=tiles)
    size = (shard := old / "objective/c/0/0").stat().st_size
    xr.open_zarr(old, chunks=None).load().to_zarr(old, mode="r+")
    assert shard.stat().st_size < size
    wider = {"psi1": psi[::-1], "snr": [*psi, 9]}
    new = run(spec := counting_spec(Gapped(), **wider), tmp_path / "new", old, tiles)
    fresh = run(counting_spec(Gapped(), **wider), tmp_path / "fresh", tiles=tiles)
    assert (contents(new), spec.plan.task.points) == (contents(fresh), 8)


def set_attributes(**attrs):
    return lambda old: Store.find(storage_at(old)).set_attributes(**attrs)


@pytest.mark.parametrize(
    ("harm", "options", "reason"),
    [
        (str, {"scale": 2.0}, "another problem (scale: the store has 1.0, this run has 2.0)"),
        (str, {"task": Rounded}, "results_version 1, whose bits differ"),
        (set_attributes(results_versions="1,2"), {}, "results_version 1 and 2"),
        (set_attributes(device="cpu,cuda"), {}, "the device cpu,cuda"),
        (lambda old: flip(old / "snr/c/0", 30), {}, "its snr is lost or damaged"),
    ],
)
def test_it_says_why_nothing_is_reused(old, store, log, capsys, harm, options, reason):
    harm(old)
    sweep(toy_plan(log=log, **options), store, reuse=storage_at(old))
    said = capsys.readouterr()
    assert (started(log), reason in said.err, reason in said.out) == ([1, 2, 3, 4], True, True)


@pytest.mark.parametrize(
    "change",
    [
        lambda old: sweep(toy_plan(scale=2.0), old, overwrite=True),
        set_attributes(results_versions="1,2"),
        shutil.rmtree,
    ],
)
def test_nothing_is_copied_from_a_store_that_changes_meanwhile(old, change):
    spec = Spec(toy_plan(), "float64", None, {})
    found = Sweep.checked(spec, None, RunOptions(reuse=storage_at(old)))
    expected, region = (old / "objective/c/1/0").read_bytes(), found.tiling.region(1)
    change(old)
    part, overlap = spec.plan.part(region), found.overlap.part(region)
    files, outcome = tile_files(part, found.tiling, 1, overlap, Scratch())
    assert b"".join(dict(files)["objective/c/1/0"]) == expected
    assert (outcome.copying.points["copied"], bool(outcome.copying.trouble)) == (0, True)


def test_parts_reuse_and_any_run_resumes(old, store, log, undisturbed):
    for k in (0, 2):
        sweep(toy_plan(tiles=7, log=log), store, part=ArrayPart(k, 3), reuse=storage_at(old))
    assert min(started(log)) > 4
    assert contents(sweep(toy_plan(tiles=7), store)) == undisturbed(tiles=7)


def test_the_old_store_is_never_written(old, tmp_path):
    (link := tmp_path / "link").symlink_to(old)
    before = contents(old)
    for new in (old, link, old / "inside", f"file://{old}/"):
        with pytest.raises(InputError, match="is only read"):
            sweep(toy_plan(tiles=5), new, overwrite=True, reuse=storage_at(old))
    assert contents(old) == before


SPEC = {"psi1": [1, 2, 8], "psi2": 3, "lam": 0, "snr": 1}


def test_the_command_names_counts_and_does_it(tmp_path, store):
    rfr.run(SPEC, old := tmp_path / "old.zarr")
    (spec := tmp_path / "spec.toml").write_text("psi1 = [1, 4, 8]\npsi2 = 3\nlam = 0\nsnr = [1, 5]")
    assert f"--reuse {old}" in command("run", spec, "-o", old).stderr
    refusal = command("run", spec, "-o", store, "--reuse", tmp_path / "none")
    assert (refusal.exit_code, "cannot reuse" in refusal.stderr) == (2, True)
    forecast = command("run", spec, "-o", store, "--reuse", old, "--dry-run").stdout
    assert (bool(re.search("reused +2 of 6 points", forecast)), store.exists()) == (True, False)
    assert reused(command("run", spec, "-o", store, "--reuse", old).stdout) == 2
    command("run", spec, "-o", tmp_path / "fresh")
    assert contents(store) == contents(tmp_path / "fresh")


SMALL = {"task": "simulate", "activation": "relu", "d": 4, "psi1": 2, "psi2": 3, "lam": 0.1}
SMALL |= {"snr": 1, "repeats": 2}
MINE = [{"mu1": 1, "mu_star": 0.5, "mu0": mu0, "name": "mine"} for mu0 in (0, 1)]
STEPS = [{"eigenvalues": [largest, 1], "name": "steps"} for largest in (4, 9)]
TAUGHT = SMALL | {"snr": None, "teacher": [np.sin, "relu"]}
LAW = {"size": 4, "capacity": 0.5, "source": 1}
LAWS = LAW | {"capacity": [0, 0.5, 1], "source": [1, 2]}


@pytest.mark.parametrize(
    ("base", "before", "after", "count"),
    [
        (SMALL, {}, {"repeats": 3, "lam": [0.1, 1], "snr": [1, 2]}, 2),
        (SMALL, {"activation": ["tanh", "relu"]}, {"activation": ["abs", "relu", "tanh"]}, 4),
        (SMALL, {"activation": [np.sin, np.cos]}, {"activation": np.cos}, 2),
        (SMALL, {"activation": ["relu", MINE[0]]}, {"activation": [MINE[1], "relu"]}, 2),
        (SMALL, {"spectrum": STEPS[0]}, {"spectrum": STEPS}, 2),
        (SMALL, {"spectrum": STEPS[0]}, {"spectrum": STEPS[1]}, "values of spectrum"),
        (SMALL, {"spectrum": LAW}, {"spectrum": LAWS}, 2),
        (SMALL, {"spectrum": LAW | {"source": [2, 3]}}, {"spectrum": LAWS}, 2),
        (SMALL, {"spectrum": LAWS}, {"spectrum": [STEPS[0], LAW, LAW | {"capacity": 1}]}, 4),
        (SMALL, {"spectrum": LAW}, {"spectrum": LAWS | {"size": 2}}, "values of spectrum"),
        (TAUGHT, {"d": [4, 6]}, {"d": [5, 6], "teacher": ["tanh", "relu", np.sin]}, 4),
        (TAUGHT, {"teacher": np.sin}, {"d": [3, 4]}, 2),
        (TAUGHT, {}, {"teacher": np.sin}, 2),
        (TAUGHT, {"teacher": lambda x: x**2}, {"teacher": lambda x: x**3}, "values of"),
        (SMALL, {}, {"seed": 1}, "seed: the store has 0"),
        (SMALL, {}, {"f2": [0, 1]}, "inputs: the store has"),
        (SMALL, {}, {"snr": 2}, "values of snr"),
        (SPEC, {"variance": 2}, {"variance": [1, 2]}, 3),
        (SPEC, {"variance": [1, 2]}, {"variance": 2}, 3),
        (SPEC, {"variance": "free"}, {"variance": 1}, "another problem"),
        (SPEC, {}, {"task": "evaluate", "activation": "relu"}, "task: the store has"),
    ],
)
def test_what_makes_two_points_the_same(tmp_path, capsys, base, before, after, count):
    rfr.run(base | before, tmp_path / "old")
    rfr.run(base | after, tmp_path / "new", reuse=tmp_path / "old")
    said = capsys.readouterr().out
    assert count in said if isinstance(count, str) else reused(said) == count
    rfr.run(base | after, tmp_path / "fresh")
    assert contents(tmp_path / "new") == contents(tmp_path / "fresh")
