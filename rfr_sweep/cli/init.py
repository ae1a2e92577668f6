"""rfr-sweep init"""

import shlex
from importlib.resources import files
from pathlib import Path

import click

from rfr_sweep.errors import InputError


@click.command()
@click.argument("name", default="sweep")
def init(name: str) -> None:
    """Write a commented starter spec to NAME.toml, by default sweep.toml."""
    path = Path(name if name.lower().endswith(".toml") else f"{name}.toml").expanduser()
    starter = files("rfr_sweep.cli").joinpath("starter.toml").read_bytes()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(starter)
    except FileExistsError as error:
        raise InputError(f"{error.filename} exists, and is left as it is") from None
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    command = ["rfr-sweep", "run", str(path), "-o", str(path.with_suffix(".zarr"))]
    click.echo(f"Wrote {path}. Edit it, then:\n\n  {shlex.join(command)}")
