"""The driver's account of a run. Apart from one flag a tile, it does not grow with the sweep."""

from math import prod

import numpy as np

from rfr_sweep.api.plan import Plan
from rfr_sweep.engine.copying import Copying
from rfr_sweep.engine.progress import Advance, Reporter
from rfr_sweep.engine.tile import Outcome, count_categories, describe_tile
from rfr_sweep.errors import RESUME_HINT, RunError
from rfr_sweep.store.shards import DamagedError, decode_cells
from rfr_sweep.store.store import Inventory, Store
from rfr_sweep.text import counted
from rfr_sweep.variables import OUTPUTS

_MOST_LISTED = 20


class Tally:
    def __init__(self, plan: Plan, store: Store, reporter: Reporter) -> None:
        self.plan, self.store, self._reporter = plan, store, reporter
        self._computed = np.zeros(store.tiling.tiles, bool)
        self._categories = OUTPUTS[plan.tallied].categories[1:] if plan.tallied else ()
        self._counts = np.zeros(len(self._categories), np.int64)
        self._has_warned = False
        self.copying = Copying()  # of all the tiles, in a run that reuses a store
        self.errors: dict[int, str] = {}  # the first few of this round, by tile

    @property
    def tiles_computed(self) -> int:
        return int(self._computed.sum())

    def record(self, advance: Advance, outcome: Outcome) -> None:
        if outcome.error is not None:
            self._record_failure(outcome.tile, outcome.error, outcome.is_fatal)
        elif not self._computed[outcome.tile]:
            self._computed[outcome.tile] = True
            self._counts += outcome.counts or 0
            advance(prod(self.store.tiling.extent(outcome.tile)))
            if outcome.copying:
                self._record_copying(outcome.copying)

    def _record_copying(self, tile: Copying) -> None:
        self.copying.points += tile.points
        if tile.trouble and not self.copying.trouble:
            self.copying.trouble = tile.trouble
            self._reporter.note(f"Note: {tile.trouble}. What cannot be copied is computed.")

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
        return f"{describe_tile(self.plan, self.store.tiling, tile)} failed: {error}"

    def failure_report(self, inventory: Inventory) -> RunError:
        missing = len(inventory.missing)
        lines = [self._failure(tile, error) for tile, error in sorted(self.errors.items())]
        if missing > len(lines):
            lines.append(f"{counted(missing - len(lines), 'tile')} not listed")
        heading = f"{missing:,} of {counted(len(inventory.tiles), 'tile')} kept failing:"
        return RunError("\n  ".join([heading, *lines]) + f"\n{RESUME_HINT}")

    def summary(self, most_read_back: int) -> list[str]:
        """Each category's share. The tiles of earlier runs are read back, or a sample of them."""
        if self.plan.tallied is None:
            return []
        earlier = np.flatnonzero(~self._computed)
        read = np.random.default_rng(0).choice(earlier, min(len(earlier), most_read_back), False)
        counts = self._counts.astype(float)
        if len(read):
            weight = self.store.tiling.points_in(earlier) / self.store.tiling.points_in(read)
            counts += weight * np.sum([self._stored_counts(tile) for tile in read.tolist()], axis=0)
        sampled = "" if len(read) == len(earlier) else ", from a sample of the tiles"
        shares = map(_share, self._categories, counts / counts.sum())
        return [f"{self.plan.tallied.capitalize()}s{sampled}: {', '.join(shares)}"]

    def _stored_counts(self, tile: int) -> tuple[int, ...]:
        tiling, storage = self.store.tiling, self.store.storage
        array = tiling.arrays[-1]
        key = array.key(tiling.position(tile))
        try:
            return count_categories(array.name, decode_cells(array, storage.read(key) or b""))
        except DamagedError as error:
            raise RunError(
                f"{key} is damaged: {error}. Run `rfr-sweep status --verify` on the store, and "
                "then this command again."
            ) from None


def _share(category: str, share: float) -> str:
    """A rare category must not print as an absent one."""
    return f"{category} <0.1%" if 0 < share < 0.001 else f"{category} {share:.1%}"
