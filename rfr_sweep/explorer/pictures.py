"""The answers that make a picture: the cells of a view, and its lines."""

from math import ceil
from time import perf_counter
from typing import Any

import numpy as np
import xarray as xr

from rfr_sweep.api.in_memory import compute_arrays
from rfr_sweep.api.plan import Plan
from rfr_sweep.atlas.page.content import Json, narrowed, packed, scale_content
from rfr_sweep.atlas.page.lines import diagram_content, uprights
from rfr_sweep.boundary.survey import Survey
from rfr_sweep.errors import InputError
from rfr_sweep.explorer.request import Request
from rfr_sweep.explorer.work import Errand
from rfr_sweep.results.result import prepared, regime_of
from rfr_sweep.variables import OUTPUTS, Floats

MOST_SECONDS = 120  # of one lattice on one core, by the task's own estimate

_SECONDS_PER_BAND = 0.2  # after which abandoned work stops
_MOST_FOR_A_SCALE = 20_000  # cells from which the ends of a colour scale are taken


def cells(request: Request, errand: Errand) -> Json:
    """The phases and the output, with x as the faster index, and the places of the cells."""
    request.require_axes(1, 2)
    name, label, start = request.output, request.model.phases.label, perf_counter()
    plan = request.plan(["phase", name])
    found = _solved(plan, errand).transpose(*request.axes[::-1])
    answer: Json = {"seconds": perf_counter() - start, "status": packed(found.phase.values)}
    if name == label:
        answer["values"] = packed(regime_of(found.phase.values, found[name].values).astype(np.int8))
    elif name != "phase":
        values = found[name].values.ravel()
        sample = values[:: len(values) // _MOST_FOR_A_SCALE | 1]  # an odd step meets every column
        # A colour for 0 or ∞ is set apart only if there is such a cell, however few they are.
        sample = np.r_[sample, np.unique(values[np.isinf(values) | (values == 0)])]
        answer["values"] = packed(narrowed(found[name]).values)
        answer["scale"] = scale_content(sample, name, OUTPUTS[name].symbol)
    inputs = plan.inputs.variables
    notes = [*errand.warnings, *plan.task.caveats(inputs), *plan.task.advice(inputs)]
    places = [found[axis].values.tolist() for axis in request.axes]
    return answer | {"places": places, "warnings": notes}


def lines(request: Request, errand: Errand) -> Json | None:
    """The exact boundaries, special points and regions. None if no axis can be crossed."""
    request.require_axes(1, 2)
    result = prepared(regimes(request, errand))
    if not result.crossable(request.axes):
        return None
    survey = Survey.of(result, request.axes, {}, errand.track)
    if len(request.axes) == 2:
        [diagram] = survey.diagrams({}).values()
    else:
        [diagram] = uprights(survey, {}, result.axis(request.axes[0]))
    return diagram_content(diagram, _listed) | {"warnings": list(dict.fromkeys(errand.warnings))}


def regimes(request: Request, errand: Errand) -> xr.Dataset:
    """The view's phases, with the model's label if it has one."""
    return _solved(request.plan(["phase", *filter(None, [request.model.phases.label])]), errand)


def _solved(plan: Plan, errand: Errand) -> xr.Dataset:
    """In bands along the first axis, between which the errand can stop."""
    seconds = plan.points * plan.task.seconds_per_point(plan.inputs.variables)
    if seconds > MOST_SECONDS:
        raise InputError(
            f"these {plan.points:,} cells would take about {seconds:.0f} s, and the explorer's "
            f"limit is {MOST_SECONDS} s. Save the view as a spec, and run that."
        )
    length, *others = plan.sizes.values()
    step = ceil(length / ceil(seconds / _SECONDS_PER_BAND))
    rest = [slice(0, size) for size in others]
    bands = [
        compute_arrays(plan.part((slice(start, min(start + step, length)), *rest)))
        for start in errand.track(range(0, length, step))
    ]
    return plan.dataset({name: np.concatenate([band[name] for band in bands]) for name in bands[0]})


def _listed(points: Floats) -> Any:
    """JSON has no NaN."""
    return np.where(np.isnan(points), np.array(None), points).tolist()
