"""The best activation at each point."""

from collections.abc import Iterable

from rfr_sweep.activations import ActivationLike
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
    teacher: ActivationLike | None = None,
    outputs: Iterable[str] | None = None,
    device: str = "cpu",
    threads: int | None = None,
) -> None:
    """Find the activation that minimises (1 − α) test error + α sensitivity, globally.

    Each input is a number, a DataArray, or a dimension of its name: a 1-D sequence, or a range
    such as {"log": [0.1, 100], "num": 64}. These models mislead on real data. For your own rows,
    give `data` to `tune_ridge`.

    Parameters:
        psi1: the width ψ₁ = N/d, features over dimension. It may be infinite.
        ratio: ψ₁/ψ₂, in place of `psi1`.
        psi2: the amount of data ψ₂ = n/d, samples over dimension. It may be infinite.
        lam: the ridge λ. 0 is the ridgeless limit.
        snr: the signal-to-noise ratio F₁²/(F★² + τ²).
        f1: the norm F₁ of the target's linear part, in place of `snr`.
        tau: the standard deviation τ of the label noise.
        f_star: the root mean square F★ of the part of the target that cannot be learned.
        alpha: the weight of the sensitivity in the objective, from 0 to 1.
        variance: the activation's μ₁² + μ★², or "free". It is required if any λ > 0.
        d: the dimension of a sphere on which the inputs lie. It needs variance="free".
        f2: with `d`, the root mean square of the target's quadratic part, which can be learned.
        spectrum: for Gaussian inputs, a `Spectrum` of their covariance, its table, or a list.
            In a power law's table, a list or a range makes `capacity` or `source` a dimension.
        teacher: with `d`, the target g(⟨β, x⟩), in place of `snr`, `f1`, `f2` and `f_star`: a name,
            a function, {"powers": [P₁, P₂, …]} with the mean square in each degree, or a list.
        outputs: the names of the results to compute, in place of the default ones.
        device: "cpu" or "cuda".
        threads: the most cores to use.

    Returns:
        A Dataset over the inputs' dimensions. By default it has the `phase`, the `objective`,
        `test_error` and `sensitivity`, the moments `mu1` and `mu_star`, and the fitted share `t`.
        With a teacher it has the `phase`, the highest `degree`, the `objective` and `test_error`.

    >>> import rfr_sweep as rfr
    >>> best = rfr.optimize(psi1=[2, 4, 8], psi2=3, lam=0, snr=1)
    >>> best.phase.values.tolist()  # 1 is linear and 2 is non-linear
    [1, 1, 2]

    On a sphere of 24 dimensions, with a quadratic part in the target:

    >>> best = rfr.optimize(d=24, psi1=25, psi2=25, lam=1, f1=1, f2=1, tau=0.5, variance="free")
    >>> int(best.phase), round(float(best.test_error), 2)
    (2, 0.23)

    With any teacher, the best activation is a polynomial:

    >>> point = {"d": 10, "psi1": [1, 60], "psi2": 120, "lam": 1, "tau": 0.1}
    >>> rfr.optimize(teacher="tanh", variance="free", **point).degree.values.tolist()
    [1, 3]
    """
