"""``rfr-sweep atlas``."""

from pathlib import Path
from typing import Any

import click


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
    help="The most pages for each variable.  [default: 3, or enough to leave out no name]",
)
@click.option(
    "--all-boundaries",
    is_flag=True,
    help="Search every plane of a large store, however long it takes.",
)
def atlas(store: str, folder: Path, **options: Any) -> None:
    """Draw the phase diagrams of STORE: a path or a URL, or a result that xarray saved.

    Writes index.html to explore it, atlas.pdf to print, boundaries.csv with the exact place of
    each transition, and special_points.csv with the points where the lines end.
    """
    from rfr_sweep.machine import collect_garbage_rarely

    collect_garbage_rarely()
    from rfr_sweep.atlas.writing import write_atlas

    written = write_atlas(store, folder, **options)
    for note in written.notes:
        click.echo(f"Note: {note}", err=True)
    for path in written.files:
        click.echo(f"Wrote {path}")
