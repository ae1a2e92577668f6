"""Writing the atlas of a Dataset into a folder."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import matplotlib.style
import pandas as pd
import xarray as xr
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from rfr_sweep.analysis.agreement import confirm
from rfr_sweep.analysis.boundaries import columns, crossable, listed, search_cost, transitions
from rfr_sweep.analysis.cells import completed, evidence, has_phases
from rfr_sweep.analysis.lattice import Picks, fixed_inputs, prepared, with_axes
from rfr_sweep.analysis.reading import Track, read, silently
from rfr_sweep.analysis.selection import Selections, selected, standard_selections
from rfr_sweep.atlas.arrangement import (
    Arrangement,
    Roles,
    arrange,
    checked_roles,
    choose_values,
    figure_variables,
)
from rfr_sweep.atlas.description import Section, describe, thinning
from rfr_sweep.atlas.figures.cover import cover
from rfr_sweep.atlas.figures.series import PRINT_STYLE, figures
from rfr_sweep.atlas.figures.winners import Contest
from rfr_sweep.atlas.folder import publish, staging_in
from rfr_sweep.atlas.limits import Limits
from rfr_sweep.atlas.page.explorer import explorer
from rfr_sweep.errors import InputError


@dataclass(frozen=True)
class Options:
    roles: Roles = field(default_factory=Roles)
    selections: Selections = field(default_factory=dict)
    formats: tuple[str, ...] = ()  # of single figures, beside the PDF
    pages: int = 3  # for each variable
    all_boundaries: bool = False
    limits: Limits = field(default_factory=Limits)


@dataclass(frozen=True)
class Atlas:
    files: list[Path]
    notes: list[str]  # what a reader should know before trusting them


@dataclass(frozen=True)
class Contents:
    """What an atlas will show, decided before any figure is drawn."""

    dataset: xr.Dataset  # the selected part
    arrangement: Arrangement
    drawn: Picks
    tabled: Picks
    sections: dict[str, Section]
    notes: Section
    contest: Contest | None

    @classmethod
    def of(cls, dataset: xr.Dataset, options: Options) -> "Contents":
        whole = prepared(dataset)
        options = replace(options, selections=standard_selections(whole, options.selections))
        part, arrangement, drawn = _plan(selected(whole, options.selections), options)
        if has_phases(part):
            confirm(part)
        tabled = _table_picks(part, arrangement, drawn, options)
        notes = _notes(part, options, drawn, tabled)
        roles, most = checked_roles(part, options.roles), options.limits.cells_decoded
        contest = Contest.of(part, roles, _named(options), options.pages, most)
        return cls(part, arrangement, drawn, tabled, describe(whole), notes, contest)

    def cover(self, name: str) -> Figure:
        return cover(name, self.sections | ({"This atlas": self.notes} if self.notes else {}))

    def drawings(self, track: Track = silently) -> dict[str, Callable[[], Figure]]:
        variables = figure_variables(self.dataset)
        abscissa = ["t"] if self.arrangement.x == "node" else []
        cells = read(self.dataset[evidence(self.dataset, variables + abscissa)], self.drawn, track)
        drawings = figures(completed(cells, variables), self.arrangement, variables)
        return drawings | (self.contest.drawings(track) if self.contest else {})


def write_atlas(
    dataset: xr.Dataset, name: str, folder: Path, options: Options, track: Track = silently
) -> Atlas:
    """Write index.html, atlas.pdf and boundaries.csv. An earlier atlas stays until all are made."""
    contents = Contents.of(dataset, options)
    part, arrangement = contents.dataset, contents.arrangement
    with staging_in(folder) as staging:
        first_page = partial(contents.cover, name)
        _write_figures(staging, first_page, contents.drawings(track), options.formats, track)
        _write_table(staging / "boundaries.csv", part, arrangement, contents.tabled, track)
        page = explorer(part, arrangement, name, contents.sections, options.limits, track)
        (staging / "index.html").write_bytes(page.encode())
        files = publish(staging)
    return Atlas(files, [text for _, text in contents.notes])


def _plan(dataset: xr.Dataset, options: Options) -> tuple[xr.Dataset, Arrangement, Picks]:
    roles = checked_roles(dataset, options.roles)
    for name in roles.taken():
        if name not in dataset.dims:
            varying = ", ".join(map(str, dataset.dims)) or "none"
            raise InputError(f"{name} is fixed in this store. Its axes are: {varying}")
    if not set(dataset.dims) - {"repeat", "root"}:
        dataset = with_axes(dataset.load(), fixed_inputs(dataset)[:1])
    named = _named(options)
    arrangement = arrange(dataset, roles, named)
    drawn = choose_values(dataset, arrangement, named, options.pages, options.limits.cells_decoded)
    return dataset, arrangement, drawn


def _named(options: Options) -> list[str]:
    """The axes whose values the user has listed one by one."""
    return [name for name, texts in options.selections.items() if ":" not in "".join(texts)]


def _table_picks(
    dataset: xr.Dataset, arrangement: Arrangement, drawn: Picks, options: Options
) -> Picks:
    """All the store if that is affordable, else the drawn planes, else only the drawn cells."""
    planes = {dim: index for dim, index in drawn.items() if dim not in arrangement.plane}
    limits = options.limits
    for picks, most in [({}, limits.points_for_the_store), (planes, limits.points_for_a_part)]:
        cost = search_cost(dataset, crossable(dataset, arrangement.plane), picks)
        if options.all_boundaries or cost <= most:
            return picks
    return drawn


def _notes(
    dataset: xr.Dataset, options: Options, drawn: Picks, tabled: Picks
) -> list[tuple[str, str]]:
    notes = []
    if not dataset.attrs.get("complete", True):
        notes.append(("unfinished", "The run is unfinished. Grey cells are not computed yet."))
    if options.selections:
        chosen = "; ".join(f"{k} = {', '.join(v)}" for k, v in options.selections.items())
        notes.append(("selection", f"This atlas is of the part {chosen}."))
    if thinned := thinning(dataset, drawn):
        advice = "Choose others with --sel, --rows, --cols and --pages."
        notes.append(("figures", f"The figures show {'; '.join(thinned)}. {advice}"))
    if thinned := thinning(dataset, tabled):
        advice = "--all-boundaries searches the whole store."
        notes.append(("boundaries", f"boundaries.csv covers only {'; '.join(thinned)}. {advice}"))
    return notes


def _write_figures(
    folder: Path,
    first_page: Callable[[], Figure],
    drawings: Mapping[str, Callable[[], Figure]],
    formats: tuple[str, ...],
    track: Track,
) -> None:
    with matplotlib.style.context(PRINT_STYLE), PdfPages(folder / "atlas.pdf") as pdf:
        pdf.savefig(first_page())
        for stem in track(list(drawings), "Figures"):
            figure = drawings[stem]()
            pdf.savefig(figure)
            for suffix in formats:
                figure.savefig(folder / f"{stem}.{suffix}")


def _write_table(
    path: Path, dataset: xr.Dataset, arrangement: Arrangement, picks: Picks, track: Track
) -> None:
    header = columns(dataset)
    if has_phases(dataset) and arrangement.x in picks:  # whole lines would cross every chunk
        dataset, picks = read(dataset[evidence(dataset)], picks, track), {}
    with path.open("w", encoding="utf-8", newline="") as file:
        pd.DataFrame(columns=header).to_csv(file, index=False)
        for table in transitions(dataset, crossable(dataset, arrangement.plane), picks, track):
            listed(table, dataset).to_csv(file, header=False, index=False)
