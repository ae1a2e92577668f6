"""Writing the atlas of a Dataset into a folder."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib.style
import pandas as pd
import xarray as xr
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from rfr_sweep.analysis.boundaries import columns, crossable, search_cost, transitions
from rfr_sweep.analysis.cells import completed, evidence, has_phases
from rfr_sweep.analysis.lattice import Picks, fixed_inputs, prepared, selected, with_axes
from rfr_sweep.analysis.reading import Track, read, silently
from rfr_sweep.atlas.arrangement import (
    Arrangement,
    Roles,
    arrange,
    checked_roles,
    choose_values,
    figure_variables,
)
from rfr_sweep.atlas.figures.cover import cover, describe, thinning
from rfr_sweep.atlas.figures.series import PRINT_STYLE, figures
from rfr_sweep.atlas.page.explorer import explorer
from rfr_sweep.errors import InputError, RunError

# Points that may be solved for boundaries.csv. A store too large to search is slow to read as well.
_MOST_FOR_THE_STORE, _MOST_FOR_A_PART = 15 * 10**7, 5 * 10**7


@dataclass(frozen=True)
class Options:
    roles: Roles = field(default_factory=Roles)
    selections: Mapping[str, list[str]] = field(default_factory=dict)
    formats: tuple[str, ...] = ()  # of single figures, beside the PDF
    pages: int = 3  # for each variable
    all_boundaries: bool = False


@dataclass(frozen=True)
class Atlas:
    files: list[Path]
    notes: list[str]  # what a reader should know before trusting them


def write_atlas(
    dataset: xr.Dataset, name: str, folder: Path, options: Options, track: Track = silently
) -> Atlas:
    """Write index.html, atlas.pdf and boundaries.csv. An earlier atlas stays until all are made."""
    whole = prepared(dataset)
    dataset, arrangement, picks = _plan(selected(whole, options.selections), options)
    table_picks = _table_picks(dataset, arrangement, picks, options.all_boundaries)
    notes = _notes(dataset, options, picks, table_picks)
    sections = describe(whole)
    first_page = partial(cover, name, sections | ({"This atlas": notes} if notes else {}))
    with _staging(folder) as staging:
        drawings = _drawings(dataset, arrangement, picks, track)
        _write_figures(staging, first_page, drawings, options.formats, track)
        del drawings  # they hold their cells
        _write_table(staging / "boundaries.csv", dataset, arrangement, table_picks, track)
        page = explorer(dataset, arrangement, name, sections, track)
        (staging / "index.html").write_bytes(page.encode())
        files = [path.replace(folder / path.name) for path in sorted(staging.iterdir())]
    return Atlas(files, [text for _, text in notes])


def _plan(dataset: xr.Dataset, options: Options) -> tuple[xr.Dataset, Arrangement, Picks]:
    roles = checked_roles(dataset, options.roles)
    for name in roles.taken():
        if name not in dataset.dims:
            varying = ", ".join(map(str, dataset.dims)) or "none"
            raise InputError(f"{name} is fixed in this store. Its axes are: {varying}")
    if not set(dataset.dims) - {"repeat", "root"}:
        dataset = with_axes(dataset.load(), fixed_inputs(dataset)[:1])
    listed = [name for name, texts in options.selections.items() if ":" not in "".join(texts)]
    arrangement = arrange(dataset, roles, listed)
    return dataset, arrangement, choose_values(dataset, arrangement, listed, options.pages)


def _drawings(
    dataset: xr.Dataset, arrangement: Arrangement, picks: Picks, track: Track
) -> dict[str, Callable[[], Figure]]:
    variables = figure_variables(dataset)
    abscissa = ["t"] if arrangement.x == "node" else []
    cells = read(dataset[evidence(dataset, variables + abscissa)], picks, track)
    return figures(completed(cells, variables), arrangement, variables)


def _table_picks(
    dataset: xr.Dataset, arrangement: Arrangement, drawn: Picks, everything: bool
) -> Picks:
    """All the store if that is affordable, else the drawn planes, else only the drawn cells."""
    planes = {dim: index for dim, index in drawn.items() if dim not in arrangement.plane}
    for picks, most in [({}, _MOST_FOR_THE_STORE), (planes, _MOST_FOR_A_PART)]:
        cost = search_cost(dataset, crossable(dataset, arrangement.plane), picks)
        if everything or cost <= most:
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


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    """A scratch folder inside `folder`, from which finished files are moved into place."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        scratch = TemporaryDirectory(prefix=".partial-", dir=folder)
    except OSError as error:
        raise InputError(f"cannot write into the folder {folder}: {error.strerror}") from None
    try:
        with scratch as path:
            yield Path(path)
    except OSError as error:
        raise RunError(f"could not write the atlas into {folder}: {error}") from error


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
            table.to_csv(file, columns=header, header=False, index=False)
