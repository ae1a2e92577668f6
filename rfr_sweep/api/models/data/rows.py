"""The rows that an estimate rests on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.simulation.draws import Sample
from rfr_sweep.simulation.frames import require_varying
from rfr_sweep.simulation.user_data import UserData
from rfr_sweep.text import counted

USUAL_MOST_ROWS = 4000  # which take 0.4 GB. It is fixed, so that results do not follow the machine.


@dataclass(frozen=True, eq=False)
class Rows:
    source: UserData
    picks: NDArray[np.intp]  # each distinct row among the `used` ones
    used: int
    seed: int

    @classmethod
    def of(cls, source: UserData, most: int, seed: int) -> "Rows":
        examples = source.examples()
        picks = np.arange(source.n_unreserved)
        if len(picks) > most:
            picks = np.sort(np.random.default_rng(seed).choice(picks, most, replace=False))
        # A twin predicts its row exactly, so a few would make interpolation look free of error.
        # Where most rows have one, as with a few discrete columns, new rows will have one too.
        first = np.sort(np.unique(examples.x[picks], axis=0, return_index=True)[1])
        distinct = picks[first] if 2 * len(first) >= len(picks) else picks
        require_varying(examples.y[distinct], "the target y")
        return cls(source, distinct, len(picks), seed)

    @cached_property
    def key(self) -> tuple[str, str, bytes]:
        """Equal for equal numbers, also after a trip to another process."""
        return self.source.digest, self.source.scale, self.picks.tobytes()

    def sample(self) -> Sample:
        return self.source.scaled(self.picks, self.picks[:0])

    @property
    def scratch_bytes(self) -> int:
        """Of one decomposition: the kernel, LAPACK's workspace, and copies of the rows."""
        return 8 * self.used * (3 * self.used + 4 * self.source.d)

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
        if repeats := self.used - len(self.picks):
            notes.append(
                f"The inputs of {counted(repeats, 'row')} repeat those of an earlier one. The "
                "estimate counts only the first, so it is of the error on unseen inputs."
            )
        return notes
