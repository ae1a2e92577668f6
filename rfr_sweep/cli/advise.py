"""rfr-sweep advise"""

from functools import partial
from pathlib import Path

import click

_MOST_FEATURES = 10**6


@click.command()
@click.argument("file", type=Path)
@click.option("--target", metavar="COLUMN", required=True, help="The column to predict.")
@click.option("--features", metavar="N", required=True, help="The number of random features.")
@click.option(
    "--scale",
    metavar="auto|global|columns|sphere|none",
    help="How the inputs are scaled. auto takes the better of global and columns.  "
    "[default: global]",
)
@click.option("--drop", metavar="A,B", multiple=True, help="Columns to leave out.")
@click.option(
    "--missing",
    metavar="VALUE",
    multiple=True,
    help="What stands for a missing value, beside an empty cell, NA and ?. May be repeated.",
)
@click.option("--encoding", metavar="NAME", help="Of a text file.  [default: utf-8]")
@click.option("--no-header", is_flag=True, help="The columns have no names: call them 0, 1, 2, ...")
@click.option("--max-rows", metavar="M", help="The most rows to train on.  [default: 4000]")
@click.option("--seed", type=click.IntRange(0), default=0, help="Of the split and the features.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
def advise(
    file: Path,
    target: str,
    features: str,
    scale: str | None,
    drop: tuple[str, ...],
    missing: tuple[str, ...],
    encoding: str | None,
    no_header: bool,
    max_rows: str | None,
    seed: int,
    as_json: bool,
) -> None:
    """Rank the named activations for the table in FILE, each at its best ridge.

    FILE is a CSV, Parquet or .xlsx file of up to 250 MB. Its columns of numbers and of categories
    are the inputs, and a note states whatever is left out. A fifth of the rows is held out, to
    check the predictions.
    """
    from rfr_sweep.api import advice
    from rfr_sweep.cli.advise_script import script
    from rfr_sweep.cli.advise_text import json_text, paragraph, plain_text
    from rfr_sweep.models.data.rows import LARGEST_MOST_ROWS, USUAL_MOST_ROWS
    from rfr_sweep.models.data.scales import default_scale_notes, read_scale, with_scale
    from rfr_sweep.numeric import read_count
    from rfr_sweep.results.progress import when_slow
    from rfr_sweep.simulation.user_data import UserData
    from rfr_sweep.tables.examples import Examples
    from rfr_sweep.tables.options import Reading
    from rfr_sweep.tables.table import table_of

    width, scale = read_count("--features", features, _MOST_FEATURES), read_scale(scale)
    most_rows = read_count("--max-rows", max_rows or USUAL_MOST_ROWS, LARGEST_MOST_ROWS)
    path, reading = file.expanduser(), Reading.of(target, drop, missing, encoding, not no_header)
    source = with_scale(UserData.of(Examples.of(table_of(path, reading)), None), scale)
    trial = advice.Trial(source, width, most_rows, seed)
    first_notes = default_scale_notes(source)
    for note in first_notes if not as_json else ():  # before the long part
        click.echo(paragraph(f"Note: {note}") + "\n")
    found = advice.advise(trial, partial(when_slow, patience=0))
    code = script(found, path, reading)
    click.echo(json_text(found, first_notes, code) if as_json else plain_text(found, code))
