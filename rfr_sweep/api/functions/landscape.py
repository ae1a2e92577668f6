"""The objective along the curve that `optimize` searches."""

from collections.abc import Iterable

from rfr_sweep.api.planning import public
from rfr_sweep.tasks.inputs import Values


@public
def landscape(
    *,
    psi1: Values | None = None,
    ratio: Values | None = None,
    psi2: Values,
    lam: Values,
    snr: Values | None = None,
    f1: Values | None = None,
    tau: Values = 1,
    f_star: Values = 0,
    alpha: Values = 0,
    variance: Values | str | None = None,
    num: int = 200,
    outputs: Iterable[str] | None = None,
    threads: int | None = None,
) -> None:
    """Trace the risks at `num` nodes, from t = 0 to the linear end of each point's curve.

    Parameters:
        psi1, ratio, psi2: the width and the amount of data, as in `optimize`.
        lam: the ridge λ. 0 is the ridgeless limit.
        snr, f1, tau, f_star: the signal and the noise, as in `optimize`.
        alpha: the weight of the sensitivity in the objective, from 0 to 1.
        variance: the activation's μ₁² + μ★², or "free". It is required if any λ > 0.
        num: the number of nodes. About half of them go to the layer at the linear end.
        outputs: the names of the results to compute, in place of the default ones.
        threads: the most cores to use.

    Returns:
        A Dataset over the inputs' dimensions and `node`, with the state `t` and `c`, the
        `objective`, `test_error` and `sensitivity`, and the activation's `linear_share`.

    >>> import rfr_sweep as rfr
    >>> curve = rfr.landscape(psi1=2, psi2=3, lam=0, snr=1, num=3)
    >>> curve.test_error.values[[0, -1]].tolist()
    [5.0, 2.0]
    """
