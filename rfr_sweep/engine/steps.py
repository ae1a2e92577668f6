"""The course of a run: check, create or resume, compute what is missing, finish."""

import errno
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial

from rfr_sweep.engine.executors.threads import Executor, Threads
from rfr_sweep.engine.preflight import Sweep
from rfr_sweep.engine.progress import Reporter, counted, format_bytes, format_seconds, opening_lines
from rfr_sweep.engine.tally import Tally
from rfr_sweep.engine.tile import TileJob
from rfr_sweep.errors import RESUME_HINT, InputError, RunError
from rfr_sweep.store.creation import create_store, write_supporting_files
from rfr_sweep.store.metadata import DOCUMENT
from rfr_sweep.store.storage import Storage, partial_key
from rfr_sweep.store.store import Store, Survey

_ATTEMPTS = 3  # rounds in a row that finish no tile
_FAILED_WRITES = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)


@dataclass(frozen=True)
class Driver:
    sweep: Sweep
    storage: Storage
    overwrite: bool
    reporter: Reporter

    def run(self) -> None:
        start = time.monotonic()
        for note in (*self.sweep.advice, str(self.sweep)):
            self.reporter.note(note)
        try:
            with self.storage.without_new_empty_folder():
                tally, survey = self._fill()
            self._finish(tally.store)
            phases = [tally.phase_summary()] if "phase" in self.sweep.spec.plan.outputs else []
        except OSError as error:
            raise RunError(f"cannot write {self.storage}: {error}\n{RESUME_HINT}") from error
        heading = (
            f"Complete: {counted(self.sweep.spec.plan.points, 'point')} in "
            f"{format_bytes(survey.stored_bytes)}. This run computed {tally.tiles_computed:,} of "
            f"{counted(len(survey.is_done), 'tile')} in {format_seconds(time.monotonic() - start)}."
        )
        self.reporter.result("\n".join([heading, *phases, "", *opening_lines(str(self.storage))]))

    def _fill(self) -> tuple[Tally, Survey]:
        sweep, plan = self.sweep, self.sweep.spec.plan
        if sweep.existing and not sweep.points_left:
            return Tally(plan, sweep.existing, self.reporter), sweep.survey
        sweep.check_disk(self.storage)
        with self._probe():  # now, because the wait in a queue can take hours
            pass
        with self._executor() as executor:
            with self._probe() as probe:
                executor.check(self.storage, probe, plan.device)
            tally = Tally(plan, self._begin(), self.reporter)
            self.reporter.note(f"Running on {executor}")
            return tally, self._run_rounds(executor, tally)

    def _executor(self) -> AbstractContextManager[Executor]:
        if self.sweep.is_local:
            return nullcontext(Threads(self.sweep.local_workers()))
        from rfr_sweep.engine.executors import distributed as cluster

        if (options := self.sweep.spec.cluster) is not None:
            return cluster.from_queue(options, self.reporter)
        return cluster.from_client(self.sweep.placement.client, self.reporter)

    @contextmanager
    def _probe(self) -> Iterator[str]:
        """A file that shows the store to be writable, and that workers can look for."""
        key = partial_key(DOCUMENT)
        try:
            self.storage.write(key, key.encode())
        except OSError as error:
            if error.errno in _FAILED_WRITES:
                raise
            raise InputError(f"cannot write {self.storage}: {error}") from None
        try:
            yield key
        finally:
            self.storage.delete(key)

    def _begin(self) -> Store:
        sweep = self.sweep
        store = sweep.existing or create_store(
            sweep.spec, self.storage, sweep.tiling, self.overwrite
        )
        devices = {sweep.spec.plan.device}
        if done := len(sweep.survey.done):
            self.reporter.note(f"Resuming: {done:,} of {store.tiling.tiles:,} tiles are done")
            devices.update(store.root()["attributes"]["device"].split(","))
        if len(devices) > 1:
            self.reporter.note("Note: this store mixes devices, which differ in the last digits.")
        store.set_attributes(complete=False, device=",".join(sorted(devices)))
        write_supporting_files(store, sweep.spec)
        return store

    def _run_rounds(self, executor: Executor, tally: Tally) -> Survey:
        """Run what is missing, and look again. Only the files say that a tile is done."""
        plan, store = self.sweep.spec.plan, tally.store
        make_job, survey, fruitless = partial(TileJob.of, store, plan), store.survey(), 0
        with self.reporter.progress(store.tiling.points_in(survey.done), plan.points) as advance:
            while (before := len(survey.missing)) and fruitless < _ATTEMPTS:
                tally.errors.clear()
                executor.run(make_job, survey.missing, partial(tally.record, advance))
                survey = store.survey()
                fruitless = 0 if len(survey.missing) < before else fruitless + 1
        if len(survey.missing):
            raise tally.failure_report(len(survey.missing))
        return survey

    def _finish(self, store: Store) -> None:
        write_supporting_files(store, self.sweep.spec)
        store.set_attributes(complete=True)
        with suppress(OSError):  # a finished store may be read-only
            store.sweep_partial_files()
