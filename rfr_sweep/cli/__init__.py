"""The ``rfr-sweep`` command. Each command imports its work late, so that --help is instant."""

import logging
import sys
import warnings
from functools import cache, partial
from typing import Any

import click

from rfr_sweep._version import __version__
from rfr_sweep.cli.advise import advise
from rfr_sweep.cli.atlas import atlas
from rfr_sweep.cli.explore import explore
from rfr_sweep.cli.init import init
from rfr_sweep.cli.point import point
from rfr_sweep.cli.run import run
from rfr_sweep.cli.status import status
from rfr_sweep.errors import InputError, RunError


class _Commands(click.Group):
    """Turns the package's own errors into a message and an exit status."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (InputError, RunError) as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2 if isinstance(error, InputError) else 1)


class _Notes(logging.Handler):
    """Prints each message once, to whatever is stderr by then: a progress bar takes its place."""

    def __init__(self) -> None:
        super().__init__()
        self._print = cache(lambda text: print(text, file=sys.stderr))

    def emit(self, record: logging.LogRecord) -> None:
        self._print(record.getMessage())


def _format_warning(said: set[str], message: Warning | str, *place: Any, **source: Any) -> str:
    """Once, though a command may make several calls, and without the file and the line."""
    text = f"Warning: {message}\n"
    is_new = text not in said
    said.add(text)
    return text if is_new else ""


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="rfr-sweep")
def main() -> None:
    """Optimal activation functions for random features regression, at billions of points.

    Exit status 2 means bad input, and 1 a failed or unfinished run.
    """
    warnings.formatwarning = partial(_format_warning, set())
    if sys.stderr.isatty():  # somebody waits, and a first compilation takes many seconds
        logger = logging.getLogger("rfr_sweep")
        logger.setLevel(logging.INFO)
        logger.handlers = [_Notes()]


main.add_command(explore)
main.add_command(init)
main.add_command(run)
main.add_command(status)
main.add_command(atlas)
main.add_command(point)
main.add_command(advise)
