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

    The inputs are those of `optimize`. About half of the nodes go to the layer at the linear end.

    >>> import rfr_sweep as rfr
    >>> curve = rfr.landscape(psi1=2, psi2=3, lam=0, snr=1, num=3)
    >>> curve.test_error.values[[0, -1]].tolist()
    [5.0, 2.0]
    """
