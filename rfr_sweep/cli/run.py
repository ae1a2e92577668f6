"""rfr-sweep run"""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import current_thread, main_thread

import click

from rfr_sweep.errors import RESUME_HINT, RunError


@click.command()
@click.argument("spec")
@click.option("-o", "--output", "store", metavar="STORE", help="A folder or an fsspec URL.")
@click.option("--workers", type=int, metavar="N", help="Threads on this machine. [default: all]")
@click.option("--part", metavar="K/N", help="Only share K of N, from 0: one job of an array.")
@click.option("--scheduler", metavar="ADDRESS", help="A running Dask scheduler, or its file.")
@click.option("--device", metavar="[cpu|cuda]", help="Where the kernels run. [default: cpu]")
@click.option("--dry-run", is_flag=True, help="Estimate size, memory and time; write nothing.")
@click.option("--overwrite", is_flag=True, help="Replace an existing store; do not resume it.")
@click.option("--reuse", metavar="OLD", help="Copy the points that this earlier store holds.")
def run(
    spec: str,
    store: str | None,
    workers: int | None,
    part: str | None,
    scheduler: str | None,
    device: str | None,
    dry_run: bool,
    overwrite: bool,
    reuse: str | None,
) -> None:
    """Sweep the TOML file SPEC into a Zarr store.

    The same command again resumes an unfinished store, with any number of workers. To widen
    a sweep, run the wider spec into a new store with --reuse.
    """
    if store is None and not dry_run:
        raise click.UsageError("Missing option '-o' / '--output'.")
    with _stopping_on_signals():
        from rfr_sweep.spec.reading import read_spec

        checked = read_spec(spec, device)  # before the imports that a bad spec need not wait for

        from rfr_sweep.engine.dry_run import forecast
        from rfr_sweep.engine.preflight import RunOptions, Sweep
        from rfr_sweep.engine.progress import Reporter
        from rfr_sweep.engine.run import run_spec
        from rfr_sweep.store.parts import ArrayPart
        from rfr_sweep.store.storage import storage_at

        storage = None if store is None else storage_at(store)
        share = None if part is None else ArrayPart.read(part)
        old = None if reuse is None else storage_at(reuse)
        options = RunOptions(scheduler, workers, overwrite, part=share, reuse=old)
        if storage is None or dry_run:
            sweep = Sweep.checked(checked, storage, options)
            click.echo("Timing a few tiles, after compiling any kernel not cached...", err=True)
            click.echo("\n".join(forecast(sweep, storage)))
        else:
            run_spec(checked, storage, options, Reporter())


@contextmanager
def _stopping_on_signals() -> Iterator[None]:
    """The first signal finishes the tiles in hand and releases batch jobs. A second one kills."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
        numbers.append(signal.SIGHUP)

    def stop(number: int, frame: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        with suppress(OSError):  # print is not safe in a signal handler
            os.write(2, b"\nStopping after the tiles in hand. Interrupt again to stop at once.\n")
        raise KeyboardInterrupt(signal.Signals(number).name)

    before = {n: signal.signal(n, stop) for n in numbers if current_thread() is main_thread()}
    try:
        yield
    except KeyboardInterrupt as interrupt:
        raise RunError(f"stopped by {interrupt}. {RESUME_HINT}") from None
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
