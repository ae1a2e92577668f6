"""The named activations on a user's table: ranked by the estimate, and checked on held-out rows."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from math import sqrt

import numpy as np

from rfr_sweep.activations import NAMES, Activation
from rfr_sweep.errors import InputError
from rfr_sweep.machine import available_cores, available_memory
from rfr_sweep.models.data.rows import Rows
from rfr_sweep.models.data.shelf import estimate_for
from rfr_sweep.simulation.blas import single_threaded_blas
from rfr_sweep.simulation.draws import Sample, to_sphere
from rfr_sweep.simulation.experiment import model_bytes
from rfr_sweep.simulation.features import FeatureMap, chunks
from rfr_sweep.simulation.ridge import Ridge
from rfr_sweep.simulation.user_data import UserData
from rfr_sweep.tables.sizes import require_varying
from rfr_sweep.text import format_bytes
from rfr_sweep.variables import Floats

STANDARD_ERRORS = 2  # by which two errors must differ to be told apart
LEAST_LEAD = 1e-3  # and by this share. Models that all but predict the mean differ so, row by row.

_FEWEST_ROWS, _MOST_HELD_OUT = 20, 20_000
_UNEVEN_COLUMNS = 30  # the largest standard deviation over the median one


@dataclass(frozen=True, eq=False)
class Measured:
    losses: Floats  # the squared error on each held-out row

    @property
    def mean(self) -> float:
        return float(self.losses.mean())

    @property
    def standard_error(self) -> float:
        unit = float(np.abs(self.losses).max()) or 1.0  # in which their squares cannot overflow
        return unit * float((self.losses / unit).std(ddof=1)) / sqrt(len(self.losses))

    def beats(self, other: "Measured") -> bool:
        """Row by row, since what is hard for one model is mostly hard for the other.

        A few huge losses widen the difference's standard error as much as its mean, and would hide
        any loser. So an error is also beaten if it is over twice what this one can plausibly be.
        """
        lead = Measured(other.losses - self.losses)
        is_far_behind = other.mean > 2 * (self.mean + STANDARD_ERRORS * self.standard_error)
        is_behind = lead.mean > max(STANDARD_ERRORS * lead.standard_error, LEAST_LEAD * other.mean)
        return is_behind or is_far_behind


@dataclass(frozen=True)
class RankedActivation:
    activation: str
    lam: float
    predicted: float
    measured: Measured


@dataclass(frozen=True)
class Trial:
    """One split of the rows and one first layer. A script can draw both again from the seed."""

    source: UserData
    width: int
    most_rows: int
    seed: int

    def __post_init__(self) -> None:
        if (rows := min(self.source.n_unreserved, self.most_rows)) < _FEWEST_ROWS:
            raise InputError(f"there are {rows} rows to use, and advice needs {_FEWEST_ROWS}")

    @property
    def n_train(self) -> int:
        return min(self.source.n_available, self.most_rows)

    @property
    def n_test(self) -> int:
        return min(self.source.n_test, _MOST_HELD_OUT)

    @property
    def weights_seed(self) -> int:
        return self.seed + 1

    def penalty(self, lam: float, n: int) -> float:
        """What multiplies ‖a‖² beside the sum of n squared errors: scikit-learn's alpha."""
        return n * self.width * lam / self.source.d

    @cached_property
    def _order(self) -> np.ndarray:
        return np.random.default_rng(self.seed).permutation(self.source.n_unreserved)

    @cached_property
    def sample(self) -> Sample:
        train, test = self._order[: self.n_train], self._order[-self.n_test :]
        return self.source.scaled(train, test, clamp=True)

    @cached_property
    def training_rows(self) -> Rows:
        train = self._order[: self.n_train]
        require_varying(self.source.examples().y[train], "the target, in the training rows,")
        return Rows(self.source, train, self.seed)

    def candidate(self, name: str) -> RankedActivation:
        activation = Activation.named(name)
        lam, predicted = estimate_for(self.training_rows, activation).tuned(self.width)
        with single_threaded_blas():
            return RankedActivation(name, lam, predicted, self._measure(activation, lam))

    def _measure(self, activation: Activation, lam: float) -> Measured:
        x_train, y_train, x_test, y_test = self.sample
        normal = np.random.default_rng(self.weights_seed).standard_normal(
            (self.width, self.source.d)
        )
        features = FeatureMap(activation, to_sphere(normal) / sqrt(self.source.d))
        weights = Ridge(features(x_train), y_train).fit(self.penalty(lam, self.n_train)).weights
        errors = [features(x_test[rows]) @ weights - y_test[rows] for rows in chunks(self.n_test)]
        return Measured(np.concatenate(errors)[:, 0] ** 2)

    def threads(self) -> int:
        model = model_bytes(self.width, self.n_train, self.source.d, self.n_test)
        needed, free = max(model, self.training_rows.scratch_bytes), available_memory()
        if needed > free:
            raise InputError(
                f"{self.width:,} features on {self.n_train:,} rows need {format_bytes(needed)} of "
                f"memory, and {format_bytes(free)} is available: lower --features or --max-rows"
            )
        return int(min(available_cores(), free // needed))


@dataclass(frozen=True)
class Advice:
    trial: Trial
    candidates: list[RankedActivation]  # the least predicted error first
    lam: float  # the leader's, for training on all the rows
    of_the_mean: Measured
    notes: list[str]

    @property
    def leader(self) -> RankedActivation:
        return self.candidates[0]

    @property
    def linear(self) -> RankedActivation:
        return next(each for each in self.candidates if each.activation == "linear")

    @property
    def gain(self) -> float | None:
        """The share of the linear activation's error that the leader saves, if the rows show it."""
        leader, linear = self.leader.measured, self.linear.measured
        return 1 - leader.mean / linear.mean if leader.beats(linear) else None

    @property
    def better(self) -> list[str]:
        """Those that beat the leader on the held-out rows, against the prediction."""
        return [c.activation for c in self.candidates if c.measured.beats(self.leader.measured)]

    @property
    def tied(self) -> list[str]:
        """Those that the held-out rows cannot tell from the leader."""
        unbeaten = (c for c in self.candidates[1:] if not self.leader.measured.beats(c.measured))
        return [c.activation for c in unbeaten if c.activation not in self.better]


def advise(trial: Trial, track: Callable[[Sequence[str], str], Iterable[str]]) -> Advice:
    """`track` takes some names and a description of the work on them, and gives them one by one."""
    with ThreadPoolExecutor(trial.threads()) as pool:
        found = pool.map(trial.candidate, NAMES)
        candidates = [next(found) for _ in track(NAMES, "Ranking the activations")]
    candidates.sort(key=lambda candidate: candidate.predicted)
    source = trial.source
    rows = Rows.of(source, trial.most_rows, trial.seed)
    for name in track([candidates[0].activation], "Tuning the leader on all the rows"):
        lam, _ = estimate_for(rows, Activation.named(name)).tuned(trial.width)
    y_train, y_test = trial.sample.y_train, trial.sample.y_test
    of_the_mean = Measured((y_test[:, 0] - y_train.mean()) ** 2)
    # Beyond the subsample the penalty stays, as the best one does once the model is well fitted.
    lam *= rows.used / source.n_unreserved
    return Advice(trial, candidates, lam, of_the_mean, _notes(trial, rows))


def _notes(trial: Trial, rows: Rows) -> list[str]:
    source = trial.source
    notes = list(source.notes)
    if rows.used < source.n_unreserved:
        notes.append(
            f"The ranking is for a subsample of {trial.n_train:,} of the {source.n_unreserved:,} "
            f"rows, drawn with --seed {trial.seed}. All the rows get the alpha that is best for "
            f"{rows.used:,}. --max-rows sets that number."
        )
    sizes = trial.sample.x_train.std(axis=0)
    spread = sizes.max() / np.median(sizes[sizes > 0]) if sizes.any() else 1
    if spread > _UNEVEN_COLUMNS:
        notes.append(
            f"One column varies {spread:,.0f} times as much as a typical one, and drowns the "
            "others. If their units differ, use --scale columns or --scale auto."
        )
    return notes
