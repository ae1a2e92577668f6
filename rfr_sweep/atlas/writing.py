"""`write_atlas`: from a user's store or Dataset, and the options as they are typed, to an atlas."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import xarray as xr

from rfr_sweep.atlas.arrangement import Roles
from rfr_sweep.atlas.build import Atlas, Options, build_atlas
from rfr_sweep.errors import InputError
from rfr_sweep.numeric import read_whole
from rfr_sweep.results.progress import when_slow
from rfr_sweep.results.selection import typed_selections
from rfr_sweep.results.status import with_gaps
from rfr_sweep.store.opening import open_results
from rfr_sweep.store.storage import Location, storage_at
from rfr_sweep.text import choice
from rfr_sweep.variables import Domain

_FORMATS = "png", "svg"
_PAGES = Domain(1, with_low=True, whole=True)


def write_atlas(
    dataset_or_store: xr.Dataset | Location,
    folder: Location,
    *,
    x: str | None = None,
    y: str | None = None,
    rows: str | None = None,
    cols: str | None = None,
    sel: Mapping[str, Any] | Sequence[str] | str = (),
    formats: Iterable[str] | str = (),
    pages: int | None = None,
    all_boundaries: bool = False,
) -> Atlas:
    """Write a page, a PDF and the boundaries as CSV into a folder, as `rfr-sweep atlas` does.

    Parameters:
        dataset_or_store: a result of any task, or the path or URL of a store or a saved result.
        folder: where to write. An earlier atlas there is replaced once the new one is whole.
        x, y: the axes across and up each panel. By default the two that are best resolved.
        rows, cols: the axes from panel to panel. By default the next two.
        sel: the part to use, as in ``{"alpha": [0, 0.5], "psi1": slice(1, 10)}``, or as the
            command's texts, such as "alpha=0,0.5".
        formats: "png", "svg" or both, to write each figure as a file of its own too.
        pages: the most pages for each variable. By default 3, or enough to leave out no name.
        all_boundaries: whether to search every plane of a large store, however long it takes.

    Returns:
        An object with the paths of the `files`, and `notes` on whatever they leave out.

    >>> import tempfile, rfr_sweep as rfr
    >>> best = rfr.optimize(psi1={"log": [0.1, 100], "num": 20}, psi2=[2, 3], lam=0, snr=1)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     [path.name for path in rfr.write_atlas(best, folder, sel={"psi2": 3}).files]
    ['atlas.pdf', 'boundaries.csv', 'index.html']
    """
    options = Options(
        Roles(x, y, rows, cols),
        typed_selections(sel or ()),
        _read_formats(formats or ()),
        None if pages is None else read_whole("pages", pages, _PAGES),
        all_boundaries,
    )
    dataset, address, notes = _opened(dataset_or_store)
    folder = Path(folder).expanduser()
    if address and folder.resolve().is_relative_to(Path(address).resolve()):
        raise InputError(f"{folder} is inside the store: choose a folder beside it")
    atlas = build_atlas(dataset, _name(address), folder, options, when_slow)
    return replace(atlas, notes=[*notes, *atlas.notes])


def _read_formats(typed: Iterable[str] | str) -> tuple[str, ...]:
    listed = [typed] if isinstance(typed, str) else typed
    return tuple(dict.fromkeys(choice("format", name, _FORMATS) for name in listed))


def _opened(source: xr.Dataset | Location) -> tuple[xr.Dataset, str, tuple[str, ...]]:
    """The cells, the address that they were read from if there is one, and what they lack."""
    if isinstance(source, xr.Dataset):
        return source, str(source.encoding.get("source", "")), ()
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"an atlas needs a whole Dataset, or the path of a store, not a {type(source).__name__}"
        )
    found = open_results(storage := storage_at(source))
    return with_gaps(found.dataset, found.tile, found.gaps), str(storage), found.notes


def _name(address: str) -> str:
    """The last part of the address alone. The rest may hold a home folder or a token."""
    if not address:
        return "a dataset"
    last_url = urlsplit(address.rpartition("::")[2])
    path = Path(last_url.path) if "://" in address else Path(address).resolve()
    return path.name or "a store"
