"""The driver's account of a run. Apart from one flag a tile, it does not grow with the sweep."""

from math import prod

import numpy as np

from rfr_sweep.api.plan import Plan
from rfr_sweep.engine.progress import Advance, Reporter, counted, phase_shares
from rfr_sweep.engine.tile import Outcome, count_phases, describe_tile
from rfr_sweep.errors import RESUME_HINT, RunError
from rfr_sweep.store.shards import DamagedError, decode_cells
from rfr_sweep.store.store import Store
from rfr_sweep.variables import Phase

_MOST_LISTED = 20
_MOST_READ_BACK = 512


class Tally:
    def __init__(self, plan: Plan, store: Store, reporter: Reporter) -> None:
        self._plan, self.store, self._reporter = plan, store, reporter
        self._computed = np.zeros(store.tiling.tiles, bool)
        self._phase_counts = np.zeros(len(Phase), np.int64)
        self._has_warned = False
        self.errors: dict[int, str] = {}  # the first few of this round, by tile

    @property
    def tiles_computed(self) -> int:
        return int(self._computed.sum())

    def record(self, advance: Advance, outcome: Outcome) -> None:
        if outcome.error is not None:
            self._record_failure(outcome.tile, outcome.error, outcome.is_fatal)
        elif not self._computed[outcome.tile]:
            self._computed[outcome.tile] = True
            self._phase_counts += outcome.phase_counts or 0
            advance(prod(self.store.tiling.extent(outcome.tile)))

    def _record_failure(self, tile: int, error: str, is_fatal: bool) -> None:
        if is_fatal:
            raise RunError(f"{self._failure(tile, error)}\n{RESUME_HINT}")
        if not self._has_warned:
            self._reporter.note(
                f"{self._failure(tile, error)}\nFailed tiles are tried again later."
            )
            self._has_warned = True
        if len(self.errors) < _MOST_LISTED:
            self.errors[tile] = error

    def _failure(self, tile: int, error: str) -> str:
        return f"{describe_tile(self._plan, self.store.tiling, tile)} failed: {error}"

    def failure_report(self, missing: int) -> RunError:
        lines = [self._failure(tile, error) for tile, error in sorted(self.errors.items())]
        if missing > len(lines):
            lines.append(f"{counted(missing - len(lines), 'tile')} not listed")
        heading = f"{missing:,} of {counted(self.store.tiling.tiles, 'tile')} kept failing:"
        return RunError("\n  ".join([heading, *lines]) + f"\n{RESUME_HINT}")

    def phase_summary(self) -> str:
        """Over the whole store. The tiles of earlier runs are read back, or a sample of them."""
        earlier = np.flatnonzero(~self._computed)
        read = np.random.default_rng(0).choice(earlier, min(len(earlier), _MOST_READ_BACK), False)
        counts = self._phase_counts.astype(float)
        if len(read):
            weight = self.store.tiling.points_in(earlier) / self.store.tiling.points_in(read)
            counts += weight * np.sum([self._stored_counts(tile) for tile in read.tolist()], axis=0)
        title = "Phases" if len(read) == len(earlier) else "Phases, from a sample of the tiles"
        return f"{title}: {phase_shares(counts.tolist())}"

    def _stored_counts(self, tile: int) -> tuple[int, ...]:
        tiling, storage = self.store.tiling, self.store.storage
        phase = tiling.arrays[-1]
        key = phase.key(tiling.position(tile))
        try:
            return count_phases(decode_cells(phase, storage.read(key) or b""))
        except DamagedError as error:
            raise RunError(
                f"{key} is damaged: {error}. Run `rfr-sweep status --verify` on the store, and "
                "then this command again."
            ) from None
