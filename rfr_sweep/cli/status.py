"""rfr-sweep status"""

import json
from dataclasses import asdict

import click


@click.command()
@click.argument("store")
@click.option("--verify", is_flag=True, help="Check every checksum, and delete damaged files.")
@click.option("--parts", metavar="N", help="Print the missing ones of N parts, for sbatch --array.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.pass_context
def status(
    context: click.Context, store: str, verify: bool, parts: str | None, as_json: bool
) -> None:
    """Show how far STORE is, also during a run. Exit 0 only if it is complete and sound.

    After --verify has deleted damaged files, the next run recomputes just their tiles. With
    --parts, only the list goes to standard output: all of them, if there is no store yet.
    """
    from rfr_sweep.numeric import read_count
    from rfr_sweep.store.parts import MOST_PARTS
    from rfr_sweep.store.status import read_status
    from rfr_sweep.store.storage import storage_at

    count = None if parts is None else read_count("parts", parts, MOST_PARTS)
    found = read_status(storage_at(store), verify, count)
    if as_json:
        click.echo(json.dumps(asdict(found)))
    else:
        click.echo("\n".join(found.lines()), err=count is not None)
        if count:
            click.echo(f"Missing parts:{'' if found.missing_parts else ' none'}", err=True)
        if found.missing_parts:
            click.echo(found.missing_parts)
    context.exit(0 if found.complete else 1)
