"""Writing the atlas of a Dataset into a folder."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from math import prod
from pathlib import Path

import xarray as xr
from matplotlib.figure import Figure

from rfr_sweep.atlas.arrangement import (
    Arrangement,
    Limits,
    Roles,
    arrange,
    choose_values,
    figure_variables,
)
from rfr_sweep.atlas.description import Section, describe, thinning
from rfr_sweep.atlas.figures.cover import cover
from rfr_sweep.atlas.figures.series import figures
from rfr_sweep.atlas.figures.winners import Contest
from rfr_sweep.atlas.folder import publish, staging_in
from rfr_sweep.atlas.page.offline import offline_page
from rfr_sweep.atlas.printing import Printout, printer
from rfr_sweep.atlas.searching import Scope
from rfr_sweep.boundary.survey import Survey
from rfr_sweep.errors import InputError
from rfr_sweep.machine import available_cores
from rfr_sweep.results.agreement import confirm
from rfr_sweep.results.lattice import Picks
from rfr_sweep.results.progress import step
from rfr_sweep.results.reading import Track, silently
from rfr_sweep.results.result import Result, prepared
from rfr_sweep.results.selection import Selections, selected, standard_selections
from rfr_sweep.results.status import completed
from rfr_sweep.variables import ABSCISSAS


@dataclass(frozen=True)
class Options:
    roles: Roles = field(default_factory=Roles)
    selections: Selections = field(default_factory=dict)
    formats: tuple[str, ...] = ()  # of single figures, beside the PDF
    pages: int | None = None  # the most for each variable
    all_boundaries: bool = False
    limits: Limits = field(default_factory=Limits)


@dataclass(frozen=True)
class Atlas:
    files: list[Path]
    notes: list[str]  # what a reader should know before trusting them


@dataclass(frozen=True)
class Contents:
    """What an atlas will show, decided before any figure is drawn."""

    result: Result  # the selected part
    arrangement: Arrangement
    drawn: Picks
    scope: Scope
    sections: dict[str, Section]
    notes: Section
    contest: Contest | None

    @classmethod
    def of(cls, dataset: xr.Dataset, options: Options) -> "Contents":
        whole = prepared(dataset)
        options = replace(options, selections=standard_selections(whole, options.selections))
        part, arrangement, drawn = _plan(selected(whole, options.selections), options)
        if part.phases:
            confirm(part)
        scope = Scope.of(part, arrangement.plane, drawn, options.limits, options.all_boundaries)
        notes = _notes(part.dataset, options, drawn, scope)
        roles, most = options.roles.checked(part), options.limits.cells_decoded
        contest = Contest.of(part, roles, _named(options), options.pages, most)
        return cls(part, arrangement, drawn, scope, describe(whole), notes, contest)

    def cover(self, name: str) -> Callable[[], Figure]:
        notes = {"This atlas": self.notes} if self.notes else {}
        return partial(cover, name, self.sections | notes)

    @property
    def panels(self) -> int:
        """About how many the figures have."""
        within = (*self.arrangement.plane, *self.arrangement.averaged)
        each = prod(index.size for dim, index in self.drawn.items() if dim not in within)
        return each * len(figure_variables(self.result))

    def drawings(
        self, survey: Survey | None = None, track: Track = silently
    ) -> dict[str, Callable[[], Figure]]:
        survey = survey or self.scope.survey(track)
        variables, arrangement = figure_variables(self.result), self.arrangement
        abscissa = [ABSCISSAS[arrangement.x]] if arrangement.x in ABSCISSAS else []
        label = self.result.phases and self.result.phases.label
        needed = [*variables, label] if label and label not in variables else variables
        cells = self.result.read(self.drawn, needed + abscissa, track)
        with step("Solving what is not stored", track):
            cells = completed(cells, needed)
        table = survey.table if survey and arrangement.as_curves else None
        diagrams = survey.diagrams(self.drawn) if survey and not arrangement.as_curves else {}
        drawings = figures(cells, arrangement, variables, table, diagrams)
        return drawings | (self.contest.drawings(track) if self.contest else {})


def build_atlas(
    dataset: xr.Dataset, name: str, folder: Path, options: Options, track: Track = silently
) -> Atlas:
    """Write the page, the PDF and the tables. An earlier atlas stays until all are made."""
    with step("Checking the cells", track):
        contents = Contents.of(dataset, options)
    part, arrangement, limits = contents.result, contents.arrangement, options.limits
    apart = contents.panels > limits.panels_drawn_here and available_cores() > 1
    with staging_in(folder) as staging, printer(apart) as printing:
        survey = contents.scope.survey(track)

        def printout() -> Printout:
            drawings = contents.drawings(survey, track)
            return Printout(staging, contents.cover(name), drawings, options.formats)

        printing.begin(printout)
        contents.scope.write_tables(staging, survey, track)
        (staging / "index.html").write_bytes(
            offline_page(part, arrangement, name, contents.sections, limits, track, survey)
        )
        printing.finish(printout, track)
        files = publish(staging)
    return Atlas(files, [text for _, text in contents.notes])


def _plan(result: Result, options: Options) -> tuple[Result, Arrangement, Picks]:
    roles = options.roles.checked(result)
    for name in roles.taken():
        if name not in result.sizes:
            varying = ", ".join(result.sizes) or "none"
            raise InputError(f"{name} is fixed in this store. Its axes are: {varying}")
    if not set(result.sizes) - {"repeat", *result.own_dims}:
        result = result.read({}, result.names).with_axes(result.fixed_inputs[:1])
    named = _named(options)
    arrangement = arrange(result, roles, named)
    for name in arrangement.plane[: 1 if arrangement.as_curves else 2]:
        result.axis(name).require_drawable()
    drawn = choose_values(result, arrangement, named, options.pages, options.limits.cells_decoded)
    return result, arrangement, drawn


def _named(options: Options) -> list[str]:
    """The axes whose values the user has listed one by one."""
    return [name for name, texts in options.selections.items() if ":" not in "".join(texts)]


def _notes(dataset: xr.Dataset, options: Options, drawn: Picks, scope: Scope) -> Section:
    notes = []
    if not dataset.attrs.get("complete", True):
        notes.append(("unfinished", "The run is unfinished. Grey cells are not computed yet."))
    if options.selections:
        chosen = "; ".join(f"{k} = {', '.join(v)}" for k, v in options.selections.items())
        notes.append(("selection", f"This atlas is of the part {chosen}."))
    if thinned := thinning(dataset, drawn):
        advice = "Choose others with --sel, --rows, --cols and --pages."
        notes.append(("figures", f"The figures show {'; '.join(thinned)}. {advice}"))
    if thinned := thinning(dataset, scope.tabled):
        advice = "--all-boundaries searches the whole store."
        notes.append(("boundaries", f"boundaries.csv covers only {'; '.join(thinned)}. {advice}"))
    if scope.has_points and (thinned := thinning(dataset, scope.surveyed)):
        found = "The lines and special_points.csv are from"
        notes.append(("special points", f"{found} {'; '.join(thinned)}. --sel chooses others."))
    return notes
