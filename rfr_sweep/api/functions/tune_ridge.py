"""The best ridge for given activations."""

from collections.abc import Iterable

from rfr_sweep.activations import ActivationLike
from rfr_sweep.api.planning import public
from rfr_sweep.models.data.rows import USUAL_MOST_ROWS
from rfr_sweep.tables.examples import Data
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
    data: Data | None = None,
    target: str | None = None,
    scale: str | None = None,
    max_rows: int = USUAL_MOST_ROWS,
    seed: int = 0,
    outputs: Iterable[str] | None = None,
    threads: int | None = None,
) -> None:
    """Find an activation's globally best ridge, which may be 0 or ∞, and its risks there.

    `d`, `f2` and `spectrum` choose the model, as in `evaluate`.

    >>> import rfr_sweep as rfr
    >>> tuned = rfr.tune_ridge("relu", psi1=float("inf"), psi2=10, f1=1, tau=10**0.5)
    >>> round(float(tuned.best_lam), 4), round(float(tuned.test_error), 3)
    (0.2409, 0.512)

    These models assume the form of the inputs and the target, and mislead on real data. For your
    own rows give `data`, as in `evaluate`.
    """
