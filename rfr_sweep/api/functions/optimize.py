"""The best activation at each point."""

from collections.abc import Iterable

from rfr_sweep.api.planning import public
from rfr_sweep.tasks.axes import SpectrumLike
from rfr_sweep.tasks.inputs import Values


@public
def optimize(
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
    d: Values | None = None,
    f2: Values | None = None,
    spectrum: SpectrumLike | None = None,
    outputs: Iterable[str] | None = None,
    device: str = "cpu",
    threads: int | None = None,
) -> None:
    """Find the activation that minimises (1 − α) test error + α sensitivity, globally.

    Each input is a number, a DataArray, or a dimension of its name: a 1-D sequence, or a range
    such as {"log": [0.1, 100], "num": 64}. Give `psi1` or `ratio` = ψ₁/ψ₂, and `snr` or `f1`. If
    any λ > 0, `variance` must say whether μ₁² + μ★² is fixed, at one number or along an axis, or
    "free". `threads` limits the cores that are used.

    These models mislead on real data. For your own rows, give `data` to `tune_ridge`.

    >>> import rfr_sweep as rfr
    >>> best = rfr.optimize(psi1=[2, 4, 8], psi2=3, lam=0, snr=1)
    >>> best.phase.values.tolist()  # 1 is linear and 2 is non-linear
    [1, 1, 2]

    With `d`, the inputs lie on a sphere of that dimension, and the target has a quadratic part of
    size `f2`, which can be learned. That needs variance="free". With a `spectrum`, the inputs are
    Gaussian with that covariance.

    >>> best = rfr.optimize(d=24, psi1=25, psi2=25, lam=1, f1=1, f2=1, tau=0.5, variance="free")
    >>> int(best.phase), round(float(best.test_error), 2)
    (2, 0.23)
    """
