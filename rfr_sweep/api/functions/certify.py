"""The optimum of `optimize`, with a proof."""

from collections.abc import Iterable

from rfr_sweep.api.planning import public
from rfr_sweep.tasks.inputs import Values


@public
def certify(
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
    outputs: Iterable[str] | None = None,
    device: str = "cpu",
    threads: int | None = None,
) -> None:
    """Prove the phase of the global optimum, and enclose its objective, in the isotropic model.

    A point takes a millisecond or two, and needs python-flint, which the extra `certify` installs.

    Parameters:
        psi1, ratio, psi2: the width and the amount of data, as in `optimize`.
        lam: the ridge λ. 0 is the ridgeless limit.
        snr, f1, tau, f_star: the signal and the noise, as in `optimize`.
        alpha: the weight of the sensitivity in the objective, from 0 to 1.
        variance: the activation's μ₁² + μ★², or "free". It is required if any λ > 0.
        outputs: the names of the results to compute, in place of the default ones.
        device: only "cpu".
        threads: the most threads to use. They take turns at the proofs.

    Returns:
        A Dataset over the inputs' dimensions, with the `phase` and `t` of the optimum. The least
        objective lies between `objective_low` and `objective_high`. Where `proved` is 1, the best
        candidate of any other phase lies at least `margin` above it. An exact tie has `proved` = 0.

    >>> import rfr_sweep as rfr
    >>> proof = rfr.certify(psi1=[2, 4, 8], psi2=3, lam=0, snr=1)
    >>> proof.phase.values.tolist(), proof.proved.values.tolist()
    ([1, 1, 2], [1, 1, 1])
    """
