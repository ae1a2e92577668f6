"""The best ridge for given activations."""

from collections.abc import Iterable

from rfr_sweep.activations import ActivationLike
from rfr_sweep.api.planning import public
from rfr_sweep.models.data.rows import USUAL_MOST_ROWS
from rfr_sweep.tables.examples import Data
from rfr_sweep.tables.options import ColumnNames, MissingValues
from rfr_sweep.tasks.axes import SpectrumLike
from rfr_sweep.tasks.inputs import Values


@public
def tune_ridge(
    activation: ActivationLike,
    *,
    psi1: Values | None = None,
    ratio: Values | None = None,
    psi2: Values | None = None,
    snr: Values | None = None,
    f1: Values | None = None,
    tau: Values = 1,
    f_star: Values = 0,
    alpha: Values = 0,
    d: Values | None = None,
    f2: Values | None = None,
    spectrum: SpectrumLike | None = None,
    teacher: ActivationLike | None = None,
    data: Data | None = None,
    target: str | int | None = None,
    drop: ColumnNames | None = None,
    missing: MissingValues | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    scale: str | None = None,
    max_rows: int = USUAL_MOST_ROWS,
    seed: int = 0,
    outputs: Iterable[str] | None = None,
    threads: int | None = None,
) -> None:
    """Find an activation's globally best ridge, which may be 0 or ∞, and its risks there.

    The models of the theory assume the form of the inputs and the target, and mislead on real data.
    For your own rows give `data`.

    Parameters:
        activation: a name, an `Activation`, a function, or a list of them.
        psi1, ratio, psi2: the width and the amount of data, as in `optimize`.
        snr, f1, tau, f_star: the signal and the noise, as in `optimize`.
        alpha: the weight of the sensitivity in the objective, from 0 to 1.
        d, f2, spectrum, teacher: they choose the model, as in `evaluate`.
        data, scale: your own rows, as in `simulate`. `psi2` then defaults to all of them.
        target, drop, missing, encoding, header: how a table is read, as in `read_table`.
        max_rows, seed: of a longer table, `max_rows` rows are drawn with `seed`.
        outputs: the names of the results to compute, in place of the default ones.
        threads: the most cores to use.

    Returns:
        A Dataset over the inputs' dimensions. By default it has `best_lam`, and there the
        `objective`, `test_error` and `sensitivity`. With `data` it has `best_lam` and `test_error`.

    >>> import rfr_sweep as rfr
    >>> tuned = rfr.tune_ridge("relu", psi1=float("inf"), psi2=10, f1=1, tau=10**0.5)
    >>> round(float(tuned.best_lam), 4), round(float(tuned.test_error), 3)
    (0.2409, 0.512)
    """
