"""Where the ridgeless optimum changes its kind."""

from collections.abc import Iterable

from rfr_sweep.api.planning import public
from rfr_sweep.tasks.inputs import Values


@public
def thresholds(
    *,
    psi1: Values | None = None,
    ratio: Values | None = None,
    psi2: Values,
    snr: Values | None = None,
    f1: Values | None = None,
    tau: Values = 1,
    f_star: Values = 0,
    alpha: Values = 0,
    outputs: Iterable[str] | None = None,
    threads: int | None = None,
) -> None:
    """Compute the thresholds that sort the cases at λ = 0 (Table 1 of the paper).

    Parameters:
        psi1, ratio, psi2: the width and the amount of data, as in `optimize`.
        snr, f1, tau, f_star: the signal and the noise, as in `optimize`.
        alpha: the weight of the sensitivity in the objective, from 0 to 1.
        outputs: the names of the results to compute, in place of the default ones.
        threads: the most cores to use.

    Returns:
        A Dataset over the inputs' dimensions. t = 0 is a local minimum for α ≥ `alpha_l`, the
        linear end is one for α ≤ `alpha_r`, and the two ends tie at `alpha_c`. These may lie
        outside [0, 1]. The objective is convex in t where max(ψ₁, ψ₂) ≥ `beta1`, and concave where
        it is ≤ `beta3`; at `beta2` its curvature at t = 0 vanishes. All are NaN at ψ₁ = ψ₂.

    >>> import rfr_sweep as rfr
    >>> round(float(rfr.thresholds(psi1=2, psi2=3, snr=1).alpha_l), 12)
    0.6
    """
