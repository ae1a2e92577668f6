"""rfr-sweep status"""

import json
from dataclasses import asdict

import click


@click.command()
@click.argument("store")
@click.option("--verify", is_flag=True, help="Check every checksum, and delete damaged files.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.pass_context
def status(context: click.Context, store: str, verify: bool, as_json: bool) -> None:
    """Show how far STORE is, also during a run. Exit 0 only if it is complete and sound.

    After --verify has deleted damaged files, the next run recomputes just their tiles.
    """
    from rfr_sweep.store.status import read_status
    from rfr_sweep.store.storage import storage_at

    found = read_status(storage_at(store), verify)
    click.echo(json.dumps(asdict(found)) if as_json else "\n".join(found.lines()))
    context.exit(0 if found.complete else 1)
