"""The user's rows in place of the synthetic data: the held-out split and the scaling."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.errors import InputError
from rfr_sweep.simulation.draws import Draw, Sample, Stream, to_sphere
from rfr_sweep.tables.examples import Data, Examples, reread_examples
from rfr_sweep.tables.options import AS_IT_IS, Reading
from rfr_sweep.tables.sizes import refuse_tiny, spreads
from rfr_sweep.variables import Floats

_CENTRED = "X and y are centred on their training means, and "
SCALINGS = {
    "global": _CENTRED + "X is divided by one number, so that the training mean of |x|^2 is d.",
    "columns": _CENTRED + "each column of X is divided by its training standard deviation.",
    "sphere": _CENTRED + "each row of X is scaled to length sqrt(d).",
    "none": "X and y are used as they are.",
}
TEST_FRACTION = 0.2


@dataclass(frozen=True)
class UserData:
    """A file stays a path, so that its rows do not travel with every tile."""

    source: Examples | Path
    digest: str
    d: int
    n_available: int  # for training
    n_test: int
    has_test_set: bool
    notes: tuple[str, ...]
    scale: str = "global"
    asked_scale: str | None = None  # as it was given, which may be "auto" or nothing
    reading: Reading = AS_IT_IS  # of the file

    def by_path(self, data: Data, reading: Reading) -> "UserData":
        """Without the rows themselves, if they were read from the file `data`."""
        if not isinstance(data, str | os.PathLike):
            return self
        return replace(self, source=Path(data).expanduser().resolve(), reading=reading)

    @classmethod
    def of(cls, examples: Examples, test_fraction: float | None = None) -> "UserData":
        rows, d = examples.x.shape
        if examples.n_set_aside and test_fraction is not None:
            raise InputError("the data brings its own test set, so leave test_fraction out")
        n_test = examples.n_set_aside or round(rows * (test_fraction or TEST_FRACTION))
        if n_test < 1 or rows - n_test < 2:
            raise InputError(
                f"the data has too few rows: its {rows} leave {rows - n_test} for training and "
                f"{n_test} for testing, and at least 2 and 1 are needed"
            )
        refuse_tiny(spreads(examples.y), "the target")
        about = examples.n_set_aside > 0, examples.notes
        return cls(examples, examples.digest(), d, rows - n_test, n_test, *about)

    def at_scale(self, scale: str, asked: str | None) -> "UserData":
        widths = spreads(self.examples().x)
        if scale == "columns" and widths.any():
            refuse_tiny(widths[widths > 0].min(), "one of the inputs")
        refuse_tiny(widths.max(), "the widest of the inputs")
        return replace(self, scale=scale, asked_scale=asked)

    @property
    def n_unreserved(self) -> int:
        """The rows that are in no test set of the user's own."""
        return self.n_available + (0 if self.has_test_set else self.n_test)

    @property
    def is_centred(self) -> bool:
        return self.scale != "none"

    def examples(self) -> Examples:
        if isinstance(self.source, Path):
            return reread_examples(self.source, self.reading, self.digest)
        return self.source

    def sample(self, draw: Draw) -> Sample:
        """Each repeat shuffles the rows anew, but for a test set that the user has set aside."""
        order = np.arange(self.n_available + self.n_test)
        draw.generator(Stream.TRAINING_POINTS).shuffle(order[: self.n_unreserved])
        return self.scaled(order[: draw.n_train], order[self.n_available :])

    def scaled(
        self, train: NDArray[np.intp], test: NDArray[np.intp], clamp: bool = False
    ) -> Sample:
        """These rows, scaled by the means and sizes of the first, and clamped to their range."""
        examples = self.examples()
        x_train, x_test = (np.ascontiguousarray(examples.x[rows], float) for rows in (train, test))
        y_train, y_test = (examples.y[rows, None].astype(float) for rows in (train, test))
        if clamp:
            x_test = x_test.clip(x_train.min(axis=0), x_train.max(axis=0))
        if self.is_centred:
            x_train, x_test = _scaled(*_centred(x_train, x_test), self.scale)
            y_train, y_test = _centred(y_train, y_test)
        return Sample(x_train, y_train, x_test, y_test)


def _centred(train: Floats, test: Floats) -> tuple[Floats, Floats]:
    """By way of the first row, which makes a constant column exactly 0."""
    mean = train[0] + np.mean(train - train[0], axis=0)
    return train - mean, test - mean


def _scaled(train: Floats, test: Floats, scale: str) -> tuple[Floats, Floats]:
    if scale == "sphere":
        return to_sphere(train), to_sphere(test)
    size = np.sqrt(np.mean(train * train, axis=0 if scale == "columns" else None))
    size = np.where(size > 0, size, 1)
    return train / size, test / size
