"""The user's rows in place of the synthetic data: the held-out split and the scaling."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rfr_sweep.errors import InputError
from rfr_sweep.simulation.draws import Draw, Sample, Stream, to_sphere
from rfr_sweep.simulation.examples import Data, Examples, read_examples, reread_examples
from rfr_sweep.variables import Floats

_CENTRED = "X and y are centred on their training means, and "
SCALINGS = {
    "global": _CENTRED + "X is divided by one number, so that the training mean of |x|^2 is d.",
    "columns": _CENTRED + "each column of X is divided by its training standard deviation.",
    "sphere": _CENTRED + "each row of X is scaled to length sqrt(d).",
    "none": "X and y are used as they are.",
}
_DEFAULT_TEST_FRACTION = 0.2


@dataclass(frozen=True)
class UserData:
    """A file stays a path, so that its rows do not travel with every tile."""

    source: Examples | Path
    digest: str
    d: int
    n_available: int  # for training
    n_test: int
    scale: str

    @classmethod
    def read(cls, data: Data, test_fraction: float | None, scale: str) -> "UserData":
        examples = read_examples(data)
        rows, d = examples.x.shape
        if examples.n_set_aside and test_fraction is not None:
            raise InputError("the data brings its own test set, so leave test_fraction out")
        n_test = examples.n_set_aside or round(rows * (test_fraction or _DEFAULT_TEST_FRACTION))
        if n_test < 1 or rows - n_test < 2:
            raise InputError(
                f"the data has too few rows: its {rows} leave {rows - n_test} for training and "
                f"{n_test} for testing, and at least 2 and 1 are needed"
            )
        source = (
            Path(data).expanduser().resolve() if isinstance(data, str | os.PathLike) else examples
        )
        return cls(source, examples.digest(), d, rows - n_test, n_test, scale)

    def sample(self, draw: Draw) -> Sample:
        """Each repeat shuffles the rows anew, but for a test set that the user has set aside."""
        source = self.source
        examples = reread_examples(source, self.digest) if isinstance(source, Path) else source
        order = np.arange(len(examples.y))
        draw.generator(Stream.TRAINING_POINTS).shuffle(order[: len(order) - examples.n_set_aside])
        train, test = order[: draw.n_train], order[self.n_available :]
        x_train, x_test = (np.ascontiguousarray(examples.x[rows], float) for rows in (train, test))
        y_train, y_test = (examples.y[rows, None].astype(float) for rows in (train, test))
        if self.scale != "none":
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
