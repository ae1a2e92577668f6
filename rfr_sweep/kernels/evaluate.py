"""The risks of given activations on a block of points."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rfr_sweep.kernels.cuda import require_gpu
from rfr_sweep.kernels.simd.batches import (
    Batch,
    Rows,
    Settings,
    blank_setting,
    first_batch,
    load_settings,
    next_batch,
)
from rfr_sweep.kernels.simd.cache import kernel
from rfr_sweep.kernels.simd.lanes import Lanes, field_of, lanes_like
from rfr_sweep.kernels.simd.states import solve_lanes
from rfr_sweep.kernels.simd.table import Table, wanted
from rfr_sweep.theory.assessment import (
    Assessment,
    Case,
    Derivatives,
    assess,
    case_of,
    differentiate,
)
from rfr_sweep.theory.jit import inlined
from rfr_sweep.theory.setting import Setting
from rfr_sweep.theory.state import RootEstimate, first_estimate
from rfr_sweep.variables import Arrays, Floats, psi1_of

Answerer = Callable[[Case, float, Setting], Any]  # `assess` or `differentiate`
AnswerLanes = tuple[
    Lanes[Case], Lanes[RootEstimate], Lanes[Setting], Lanes[Any]
]  # Any: the answers
Outputs = tuple[Floats, ...]  # flat, with an empty one for each field that is not wanted


class Cases(NamedTuple):
    """An entry for every row."""

    psi1: Floats
    psi2: Floats
    lam: Floats
    mu1_sq: Floats
    mu_star_sq: Floats


def fill_assessment(inputs: Arrays, out: Arrays, device: str = "cpu") -> None:
    """`inputs` has the activations as `mu1_sq` and `mu_star_sq`."""
    if device == "cuda":
        require_gpu()
        from rfr_sweep.kernels.cuda.launch import assessment_launch, run_launch

        run_launch(assessment_launch(inputs), out)
        return
    table = Table.of(inputs)
    columns = (psi1_of(inputs), *(inputs[name] for name in Cases._fields[1:]))
    cases = Cases(*map(table.per_row, columns))
    rows, settings = np.arange(len(cases.lam)), table.settings(inputs)
    with table.flat(out) as flat:
        risks, derivatives = wanted(Assessment._fields, flat), wanted(Derivatives._fields, flat)
        _assessments(rows, cases, settings, risks, derivatives)


@inlined
def _load_cases(lanes: Lanes[Case], cases: Cases, batch: Batch) -> None:
    part = slice(batch.first, batch.first + batch.height)
    psi1, psi2, lam = cases.psi1[part], cases.psi2[part], cases.lam[part]
    mu1_sq, mu_star_sq = cases.mu1_sq[part], cases.mu_star_sq[part]
    for i in range(batch.height):
        lanes[i] = case_of(psi1[i], psi2[i], lam[i], mu1_sq[i], mu_star_sq[i])


@inlined
def _any_wanted(out: Outputs) -> bool:
    wanted_points = 0
    for array in out:
        wanted_points += len(array)
    return wanted_points > 0


@inlined
def _answer(question: Answerer, lanes: AnswerLanes, batch: Batch, start: int, out: Outputs) -> None:
    if not _any_wanted(out):
        return
    cases, roots, chosen, results = lanes
    if batch.width == 1:
        for i in range(batch.height):
            results[i] = question(cases[i], roots[i].w, chosen[i])
    else:  # the compiler hoists what the settings do not change
        for index in range(batch.height):
            case, w = cases[index], roots[index].w
            for i in range(index * batch.width, (index + 1) * batch.width):
                results[i] = question(case, w, chosen[i])
    for field in range(len(out)):
        part = out[field][start : start + batch.height * batch.width]
        values = field_of(results, field)
        for i in range(len(part)):
            part[i] = values[i]


@kernel
def _assessments(
    rows: Rows, table: Cases, settings: Settings, risks: Outputs, derivatives: Outputs
) -> None:
    example, setting = case_of(1.0, 1.0, 1.0, 1.0, 1.0), blank_setting()
    cases, roots = lanes_like(example), lanes_like(first_estimate(example.equation))
    equations, chosen = lanes_like(example.equation), lanes_like(setting)
    assessed = cases, roots, chosen, lanes_like(assess(example, 1.0, setting))
    differentiated = cases, roots, chosen, lanes_like(differentiate(example, 1.0, setting))
    batch = first_batch(rows, settings.columns)
    while batch.height:
        load_settings(chosen, settings, batch, rows)
        _load_cases(cases, table, batch)
        for i in range(batch.height):
            equations[i] = cases[i].equation
        solve_lanes(equations, roots, batch.height)
        start = batch.first * settings.columns + batch.column
        _answer(assess, assessed, batch, start, risks)
        _answer(differentiate, differentiated, batch, start, derivatives)
        batch = next_batch(batch, rows, settings.columns)
