"""An atlas's page: one file that holds its data, and needs no network."""

from importlib.resources import files
from math import prod

import numpy as np
import xarray as xr

from rfr_sweep.atlas import style
from rfr_sweep.atlas.arrangement import Arrangement, Limits, figure_variables
from rfr_sweep.atlas.description import Section, thinning
from rfr_sweep.atlas.page.activation import activation_content
from rfr_sweep.atlas.page.content import (
    Json,
    axis_content,
    every_cell_content,
    variable_content,
    winner_content,
)
from rfr_sweep.atlas.page.document import document
from rfr_sweep.atlas.page.lines import lines_content
from rfr_sweep.atlas.page.sampling import PageSample, Sampler
from rfr_sweep.boundary.survey import Survey
from rfr_sweep.errors import InputError
from rfr_sweep.results.axes import value_labels
from rfr_sweep.results.lattice import Picks, typical_index
from rfr_sweep.results.reading import Track
from rfr_sweep.results.result import Result
from rfr_sweep.results.status import status
from rfr_sweep.variables import Phase

_NUMBER_BYTES, _PHASE_BYTES = 3.0, 0.03  # first guesses, after compression and base64
_USUAL_DEGREES = 8  # of a cell's polynomial, each of which takes a number


def offline_page(
    result: Result,
    arrangement: Arrangement,
    name: str,
    sections: dict[str, Section],
    limits: Limits,
    track: Track,
    survey: Survey | None,
) -> bytes:
    """The page for `result`, thinned until it fits. Its lines are those of the `survey`."""
    phases = result.phases
    variables = list(dict.fromkeys([*(phases.explored if phases else ()), *result.names]))
    about = {"sections": list(sections.items())}
    room = limits.page_bytes - len(_page(name, about))
    for_phases = _PHASE_BYTES * min(prod(result.sizes.values()), limits.page_phases)
    moments = _USUAL_DEGREES if phases and phases.label else 0
    for_a_cell = _NUMBER_BYTES * max(len(set(variables) - {"phase"}) + moments, 1)
    sampler = Sampler(result, arrangement, limits, survey.picks if survey else {})
    sample = sampler.read(variables, int(max(room - for_phases, room / 2) / for_a_cell), track)
    while True:
        content = _content(sample, arrangement, variables, survey)
        content["notes"] = _notes(result.dataset, sample, survey if content["lines"] else None)
        page = _page(name, content | about)
        if (excess := len(page) - limits.page_bytes) <= 0:
            return page
        fewer = sampler.thinned(sample, int(sample.size / (1.05 * (1 + excess / room) ** 1.25)))
        if fewer.size == sample.size:
            raise InputError("this store has too many values for a page. Choose some with --sel.")
        sample = fewer


def _notes(dataset: xr.Dataset, sample: PageSample, survey: Survey | None) -> list[str]:
    notes, advice = [], "To see more, make an atlas of a part with --sel."
    if not dataset.attrs.get("complete", True):
        notes.append("The run is unfinished. Grey cells are not computed yet.")
    if thinned := "; ".join(thinning(dataset, sample.picks)):
        notes.append(f"The axes are thinned to keep this page small: {thinned}. {advice}")
    if thinned := "; ".join(thinning(sample.status.to_dataset(name="phase"), sample.kept)):
        notes.append(
            f"Only the phase is given in every cell. The numbers are thinned, to {thinned}, "
            f"and the pointer goes to the nearest cell that has them. {advice}"
        )
    if survey:
        plane = " and ".join(style.described(dim).symbol for dim in survey.axes)
        some = {dim: index for dim, index in survey.picks.items() if dim not in survey.axes}
        where = "".join(f"; {phrase}" for phrase in thinning(dataset, some))
        notes.append(
            "The exact lines are solid where the optimum moves continuously, and dashed where it "
            f"jumps. They were found over {plane}{where}. --x, --y and --sel choose others."
        )
    if added := [name for name in sample.cells.names if name not in dataset]:
        notes.append(f"Not in the store, and computed for this page: {', '.join(added)}.")
    return notes


def _content(
    sample: PageSample, arrangement: Arrangement, variables: list[str], survey: Survey | None
) -> Json:
    cells = sample.cells
    fixed = [name for name in cells.fixed_inputs if name not in cells.sizes]
    equations = [style.equation(n, value_labels(cells.dataset[n])[0], tex=False) for n in fixed]
    first = _first_cell(sample, arrangement, survey.picks if survey else {})
    winners = winner_content(cells)
    return {
        "axes": [
            axis_content(sample.status[dim])
            | {"kept": kept.tolist(), "start": int(kept[first[dim]])}
            for dim, kept in sample.kept.items()
        ],
        "variables": [*(variable_content(cells, n, sample.regimes) for n in variables), *winners],
        "status": every_cell_content(sample.status),
        "lines": lines_content(survey, sample.picks) if survey else None,
        "start": _first_view(cells, arrangement, winners),
        "digits": style.kept_digits(cells.dataset),
        "conditions": [*style.run_notes(cells), *equations],
        "activation": activation_content(cells),
    }


def _first_view(cells: Result, arrangement: Arrangement, winners: list[Json]) -> Json:
    """The variable and the axes: which activation wins if they compete, else the first figure."""
    x, y = arrangement.x, None if arrangement.as_curves else arrangement.y
    if winners and x in (dims := winners[0]["dims"]):
        return {"x": x, "y": y if y in dims else None, "variable": "winner"}
    if cells.phases and cells.phases.label and y:
        return {"x": x, "y": y, "variable": cells.phases.label}
    skipped = int(arrangement.as_curves and cells.phases is not None)  # the phase makes no curve
    return {"x": x, "y": y, "variable": figure_variables(cells)[skipped]}


def _first_cell(sample: PageSample, arrangement: Arrangement, searched: Picks) -> dict[str, int]:
    """Where the sliders start: a typical view with lines, of those with the most cells done."""
    cells = sample.cells
    typical = {dim: typical_index(cells.dataset[dim]) for dim in cells.sizes}
    for dim in set(searched) - set(arrangement.plane):
        if (lined := np.flatnonzero(np.isin(sample.picks[dim], searched[dim]))).size:
            typical[dim] = int(lined[typical_index(cells.dataset[dim][lined])])
    done = (status(cells) != Phase.NOT_COMPUTED).sum(
        arrangement.x if arrangement.as_curves else arrangement.plane
    )
    sliders, fullest = list(map(str, done.dims)), np.argwhere(done.values == done.values.max())
    nearest = np.abs(fullest - [typical[dim] for dim in sliders]).sum(axis=1).argmin()
    return typical | dict(zip(sliders, fullest[nearest].tolist(), strict=True))


def _page(name: str, content: Json) -> bytes:
    return document(f"Atlas of {name}", content, files("rfr_sweep.atlas.page") / "stored")
