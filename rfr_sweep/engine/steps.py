"""The three steps of any run: initialise the store, compute tiles, and finalise it."""

from contextlib import suppress
from functools import partial

from rfr_sweep.engine.executors.base import Executor
from rfr_sweep.engine.preflight import Sweep
from rfr_sweep.engine.progress import Reporter
from rfr_sweep.engine.tally import Tally
from rfr_sweep.engine.tile import TileJob
from rfr_sweep.spec.reading import Spec
from rfr_sweep.store.creation import create_store, write_supporting_files
from rfr_sweep.store.storage import Storage
from rfr_sweep.store.store import Store, Survey
from rfr_sweep.store.versions import MIXED, check_resumable, versions_in

_ATTEMPTS = 3  # rounds in a row that finish no tile


def initialise(sweep: Sweep, storage: Storage, reporter: Reporter) -> Store:
    """Create the store or join it, and record what is about to write to it."""
    spec, plan = sweep.spec, sweep.spec.plan
    store = sweep.existing or create_store(spec, storage, sweep.tiling, sweep.options.overwrite)
    attrs, devices = store.root()["attributes"], {plan.device}
    check_resumable(attrs, plan, str(storage))  # another version may have created it meanwhile
    if done := len(sweep.survey.done):
        reporter.note(f"Resuming: {done:,} of {store.tiling.tiles:,} tiles are done")
        devices.update(attrs["device"].split(","))
    if len(devices) > 1:
        reporter.note("Note: this store mixes devices, which differ in the last digits.")
    writers = {"device": ",".join(sorted(devices))}
    if len(versions := versions_in(attrs) | {plan.task.results_version}) > 1:
        writers[MIXED] = ",".join(map(str, sorted(versions)))
        reporter.note(
            f"Note: this store mixes the results versions {writers[MIXED]}, which may differ in "
            "the last digits."
        )
    store.set_attributes(complete=False, **writers)
    write_supporting_files(store, spec)
    return store


def compute(tally: Tally, executor: Executor, reporter: Reporter) -> Survey:
    """Run what is missing, and look again. Only the files say that a tile is done."""
    plan, store = tally.plan, tally.store
    make_job, survey, fruitless = partial(TileJob.of, store, plan), store.survey(), 0
    with reporter.progress(store.tiling.points_in(survey.done), plan.points) as advance:
        while (before := len(survey.missing)) and fruitless < _ATTEMPTS:
            tally.errors.clear()
            executor.run(make_job, survey.missing, partial(tally.record, advance))
            survey = store.survey()
            fruitless = 0 if len(survey.missing) < before else fruitless + 1
    if len(survey.missing):
        raise tally.failure_report(len(survey.missing))
    return survey


def finalise(store: Store, spec: Spec) -> None:
    """Mark a store that has all its tiles as complete."""
    write_supporting_files(store, spec)
    store.set_attributes(complete=True)
    with suppress(OSError):  # a finished store may be read-only
        store.sweep_partial_files()
