"""What holds of every task in `TASKS`, and so of any new one."""

import json
from dataclasses import replace
from math import prod

import numpy as np
import pytest
import xarray as xr

import rfr_sweep as rfr
from rfr_sweep.api.in_memory import compute_dataset
from rfr_sweep.errors import InputError
from rfr_sweep.models import TASKS
from rfr_sweep.results.origin import origin_of
from rfr_sweep.variables import INPUTS
from tests.engine.support import contents
from tests.tasks.cases import CASES, plan_of, solve

KINDS = {f"{kind.name} {kind.model.name}": kind for kind in TASKS}

every_task = pytest.mark.parametrize("key", KINDS)
every_case = pytest.mark.parametrize(
    ("key", "case"),
    [pytest.param(key, c, id=f"{key} {i}") for key in CASES for i, c in enumerate(CASES[key])],
)
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@every_task
def test_its_cases_reach_each_phase_and_each_correction(key):
    kind, plans = KINDS[key], [plan_of(key, case) for case in CASES[key]]
    assert {type(plan.task) for plan in plans} == {kind}
    for correction in kind.history.corrections:
        assert any(correction.affects(plan.inputs.variables) for plan in plans), correction.what
    if kind.phases:
        phases = [solve(key, case, ["phase"]).phase.values.ravel() for case in CASES[key]]
        assert set(np.concatenate(phases)) == set(kind.phases.meanings)


@every_case
def test_every_declared_output_is_written_everywhere(key, case):
    plan = plan_of(key, case)
    whole = tuple(slice(0, size) for size in plan.sizes.values())
    results = []
    for litter in (-7, -9):
        out = plan.allocate(tuple(plan.sizes.values()))
        for array in out.values():
            array.fill(np.array(litter).astype(array.dtype))
        results.append(plan.compute(whole, out))
    np.testing.assert_equal(*results)


def test_an_output_that_no_kernel_fills_is_an_error():
    class Boastful(KINDS["thresholds isotropic"]):
        optional_outputs = ("gain",)

    plan = replace(rfr.thresholds.plan(psi1=2, psi2=3, snr=1), task=Boastful(), outputs=("gain",))
    with pytest.raises(NotImplementedError, match="Boastful declares gain"):
        compute_dataset(plan)


@every_case
def test_a_point_equals_its_cell_whatever_the_outputs(key, case):
    lattice, random = solve(key, case), np.random.default_rng(0)
    axes = {name: values for name, values in case.items() if isinstance(values, list)}
    for output in [*lattice] * 2:
        cell = {name: random.integers(len(values)) for name, values in axes.items()}
        point = solve(key, case | {name: axes[name][i] for name, i in cell.items()}, [output])
        np.testing.assert_array_equal(point[output], lattice[output].isel(cell), str(cell))
    for output in lattice:
        xr.testing.assert_identical(solve(key, case, [output])[output], lattice[output])


@every_case
def test_a_result_leads_back_to_its_task(key, case):
    result = solve(key, case)
    origin = origin_of(result)
    assert origin.kind is KINDS[key]
    if "data" in case:
        with pytest.raises(InputError, match="only the hash of its data"):
            _ = origin.plan
    else:
        again = compute_dataset(replace(origin.plan, outputs=tuple(result)))
        xr.testing.assert_identical(again, result)


@every_case
def test_its_store_holds_the_calls_numbers_and_a_spec_that_repeats_them(key, case, tmp_path):
    result = solve(key, case)
    first = rfr.run({"task": KINDS[key].name, **case, "outputs": [*result]}, tmp_path / "first")
    xr.testing.assert_equal(first, result)
    rows = {"data": case["data"]} if "data" in case else {}  # a store has only their hash
    second = rfr.run(json.loads(first.attrs["spec"]) | rows, tmp_path / "second")
    xr.testing.assert_equal(second, first)
    assert second.attrs["manifest"] == first.attrs["manifest"]


@every_case
def test_a_sweep_that_reuses_a_narrower_one_equals_a_fresh_run(key, case, tmp_path, capsys):
    wider = {"task": KINDS[key].name, **case, "outputs": plan_of(key, case).outputs}
    fewer = {name: values[::-2] for name, values in case.items() if isinstance(values, list)}
    fewer |= {"repeats": 1} if "repeats" in case else {}
    old = rfr.run(wider | fewer, tmp_path / "old")
    points = prod(size for dim, size in old.sizes.items() if dim in INPUTS)
    rfr.run(wider, tmp_path / "new", reuse=tmp_path / "old")
    rfr.run(wider, tmp_path / "fresh")
    assert contents(tmp_path / "new") == contents(tmp_path / "fresh")
    assert f"Reused {points:,} of" in capsys.readouterr().out
