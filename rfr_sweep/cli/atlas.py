"""``rfr-sweep atlas``."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

import click

from rfr_sweep.errors import InputError

T = TypeVar("T")


@click.command()
@click.argument("store")
@click.option(
    "-o",
    "--output",
    "folder",
    required=True,
    metavar="FOLDER",
    type=Path,
    help="Where to write the atlas.",
)
@click.option("--x", metavar="NAME", help="The axis across each panel.")
@click.option("--y", metavar="NAME", help="The axis up each panel, or from curve to curve.")
@click.option("--rows", metavar="NAME", help="The axis from one row of panels to the next.")
@click.option("--cols", metavar="NAME", help="The axis from one column of panels to the next.")
@click.option(
    "--sel",
    "selections",
    metavar="NAME=VALUE",
    multiple=True,
    help="Use only this part: alpha=0.3, alpha=0,0.5 or psi1=1:10. May be repeated.",
)
@click.option(
    "--format",
    "formats",
    type=click.Choice(["png", "svg"]),
    multiple=True,
    help="Also write each figure as a file of its own.",
)
@click.option(
    "--pages",
    type=click.IntRange(min=1),
    default=3,
    show_default=True,
    help="The most pages for each variable.",
)
@click.option(
    "--all-boundaries",
    is_flag=True,
    help="Search every plane of a large store, however long it takes.",
)
def atlas(store: str, folder: Path, selections: tuple[str, ...], **options: Any) -> None:
    """Draw the phase diagrams of STORE: a path or a URL, or a result that xarray saved.

    Writes index.html to explore it, atlas.pdf to print, boundaries.csv with the exact place of
    each transition, and special_points.csv with the points where the lines end.
    """
    from rfr_sweep.machine import collect_garbage_rarely

    collect_garbage_rarely()
    from rfr_sweep.atlas.arrangement import Roles
    from rfr_sweep.atlas.build import Options, write_atlas
    from rfr_sweep.results.status import with_gaps
    from rfr_sweep.store.opening import open_results
    from rfr_sweep.store.storage import storage_at

    roles = Roles(*(options.pop(role) for role in ("x", "y", "rows", "cols")))
    chosen = Options(roles, _parse_selections(selections), **options)
    found = open_results(storage := storage_at(store))
    dataset = with_gaps(found.dataset, found.tile, found.gaps)
    if folder.resolve().is_relative_to(Path(str(storage)).resolve()):
        raise InputError(f"{folder} is inside the store: choose a folder beside it")
    written = write_atlas(dataset, _name(str(storage)), folder, chosen, _track)
    for note in (*found.notes, *written.notes):
        click.echo(f"Note: {note}", err=True)
    for path in written.files:
        click.echo(f"Wrote {path}")


def _parse_selections(texts: Iterable[str]) -> dict[str, list[str]]:
    selections: dict[str, list[str]] = {}
    for text in texts:
        name, _, values = text.partition("=")
        if not name.strip() or not values.strip():
            raise InputError(f"--sel takes NAME=VALUE, as in alpha=0.3, not {text!r}")
        selections.setdefault(name.strip(), []).append(values)
    return selections


def _name(store: str) -> str:
    """The last part of the address alone. The rest may hold a home folder or a token."""
    last_url = urlsplit(store.rpartition("::")[2])
    path = Path(last_url.path) if "://" in store else Path(store).resolve()
    return path.name or "a store"


def _track(items: Sequence[T], description: str) -> Iterable[T]:
    from rich.console import Console
    from rich.progress import track

    if not items:
        return items
    return track(items, description.ljust(10), console=Console(stderr=True))
