"""The risks of given activations at given ridges."""

from collections.abc import Iterable

from rfr_sweep.activations import ActivationLike
from rfr_sweep.api.planning import public
from rfr_sweep.models.data.rows import USUAL_MOST_ROWS
from rfr_sweep.tables.examples import Data
from rfr_sweep.tables.options import ColumnNames, MissingValues
from rfr_sweep.tasks.axes import SpectrumLike
from rfr_sweep.tasks.inputs import Values


@public
def evaluate(
    activation: ActivationLike,
    *,
    psi1: Values | None = None,
    ratio: Values | None = None,
    psi2: Values | None = None,
    lam: Values,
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
    device: str = "cpu",
    threads: int | None = None,
) -> None:
    """Compute an activation's risks, and the objective's derivatives in μ₁², μ★² and λ.

    The models of the theory assume the form of the inputs and the target, and mislead on real data.
    With `data`, the test error is estimated from your rows instead, and includes their noise.

    Parameters:
        activation: a name, an `Activation`, a function, or a list of them.
        psi1, ratio, psi2: the width and the amount of data, as in `optimize`.
        lam: the ridge λ. 0 is the ridgeless limit.
        snr, f1, tau, f_star: the signal and the noise, as in `optimize`.
        alpha: the weight of the sensitivity in the objective, from 0 to 1.
        d, f2: they choose the sphere at finite d, as in `optimize`.
        spectrum: it chooses Gaussian inputs, as in `optimize`. `d` then adds the pair blocks.
        teacher: with `d`, any target of one direction, as in `optimize`.
        data, scale: your own rows, as in `simulate`. `psi2` then defaults to all of them.
        target, drop, missing, encoding, header: how a table is read, as in `read_table`.
        max_rows, seed: of a longer table, `max_rows` rows are drawn with `seed`.
        outputs: the names of the results to compute, in place of the default ones.
        device: "cpu" or "cuda".
        threads: the most cores to use.

    Returns:
        A Dataset over the inputs' dimensions. By default it has the `objective`, `test_error`,
        `sensitivity`, `train_error` and `weight_norm`, and in the paper's model the derivatives
        `d_mu1_sq`, `d_mu_star_sq` and `d_lam`. At λ = 0 those are NaN, and so is everything at
        ψ₁ = ψ₂ unless the activation is linear. With `data` it has the `test_error`.

    >>> import rfr_sweep as rfr
    >>> risks = rfr.evaluate(["linear", "relu"], psi1=2, psi2=3, lam=0, snr=1)
    >>> risks.test_error.values.round(3).tolist()
    [0.5, 2.685]

    From your own rows:

    >>> import numpy as np
    >>> x = np.random.default_rng(0).normal(size=(200, 3))
    >>> risks = rfr.evaluate(["linear", "relu"], data=(x, abs(x[:, 0])), psi1=20, lam=1e-3)
    >>> risks.test_error.idxmin().item()
    'relu'
    """
