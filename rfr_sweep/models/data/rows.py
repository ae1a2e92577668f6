"""The rows that an estimate rests on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.simulation.draws import Sample
from rfr_sweep.simulation.user_data import UserData
from rfr_sweep.tables.sizes import require_varying
from rfr_sweep.text import counted

USUAL_MOST_ROWS = 4000  # which take 0.7 GB. It is fixed, so that results do not follow the machine.
LARGEST_MOST_ROWS = 10**5


def drawn_rows(size: int, most: int, seed: int) -> NDArray[np.intp]:
    """All of `size` rows, or `most` of them at random, in their order."""
    picks = np.arange(size)
    if size > most:
        picks = np.sort(np.random.default_rng(seed).choice(picks, most, replace=False))
    return picks


@dataclass(frozen=True, eq=False)
class Rows:
    source: UserData
    picks: NDArray[np.intp]
    seed: int

    @classmethod
    def of(cls, source: UserData, most: int, seed: int) -> "Rows":
        picks = drawn_rows(source.n_unreserved, most, seed)
        require_varying(source.examples().y[picks], "the target y")
        return cls(source, picks, seed)

    @property
    def used(self) -> int:
        return len(self.picks)

    @cached_property
    def key(self) -> tuple[str, str, bytes]:
        """Equal for equal numbers, also after a trip to another process."""
        return self.source.digest, self.source.scale, self.picks.tobytes()

    def sample(self) -> Sample:
        return self.source.scaled(self.picks, self.picks[:0])

    @property
    def scratch_bytes(self) -> int:
        """Of one decomposition: the kernel, its eigenvectors, LAPACK's workspace and the rows."""
        return 8 * self.used * (5 * self.used + 4 * self.source.d)

    def notes(self) -> list[str]:
        source, notes = self.source, []
        if source.has_test_set:
            notes.append(
                f"The test set of {counted(source.n_test, 'row')} is left out: the estimate rests "
                "on the training rows. simulate measures the error on it."
            )
        if self.used < source.n_unreserved:
            notes.append(
                f"The estimate rests on a subsample of {self.used:,} of the "
                f"{source.n_unreserved:,} rows, drawn with seed = {self.seed}. "
                "max_rows sets its size."
            )
        return notes
