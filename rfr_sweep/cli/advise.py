"""rfr-sweep advise"""

from pathlib import Path

import click

from rfr_sweep.text import choice

_MOST_FEATURES = 10**6


@click.command()
@click.argument("file", type=Path)
@click.option("--target", metavar="COLUMN", required=True, help="The column to predict.")
@click.option("--features", metavar="N", required=True, help="The number of random features.")
@click.option(
    "--scale",
    metavar="global|columns|sphere|none",
    default="global",
    show_default=True,
    help="How the inputs are scaled. Use columns if their units differ.",
)
@click.option("--max-rows", metavar="M", help="The most rows to train on.  [default: 4000]")
@click.option("--seed", type=click.IntRange(0), default=0, help="Of the split and the features.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
def advise(
    file: Path,
    target: str,
    features: str,
    scale: str,
    max_rows: str | None,
    seed: int,
    as_json: bool,
) -> None:
    """Rank the named activations for the table in FILE, each at its best ridge.

    FILE is a CSV file of up to 250 MB, with a header. All its columns but the target are inputs.
    A fifth of the rows is held out, to check the predictions.
    """
    from rich.console import Console
    from rich.progress import Progress

    from rfr_sweep.api import advice
    from rfr_sweep.cli.advise_text import json_text, plain_text
    from rfr_sweep.models.data.rows import LARGEST_MOST_ROWS, USUAL_MOST_ROWS
    from rfr_sweep.numeric import read_count
    from rfr_sweep.simulation.user_data import SCALINGS, UserData
    from rfr_sweep.tables.csv_file import read_csv_file
    from rfr_sweep.tables.examples import Examples

    width, scale = (
        read_count("--features", features, _MOST_FEATURES),
        choice("scale", scale, SCALINGS),
    )
    most_rows = read_count("--max-rows", max_rows or USUAL_MOST_ROWS, LARGEST_MOST_ROWS)
    table = read_csv_file(file.expanduser(), target)
    trial = advice.Trial(
        UserData.of(Examples.of(table.columns), None, scale), width, most_rows, seed
    )
    with Progress(console=Console(stderr=True)) as bar:
        task = bar.add_task("Activations", total=advice.STEPS)
        found = advice.advise(trial, lambda: bar.advance(task))
    click.echo(json_text(found, table) if as_json else plain_text(found, table))
