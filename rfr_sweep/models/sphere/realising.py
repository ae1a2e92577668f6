"""Finite moments on the sphere for an optimum, which may itself be only a limit."""

import numpy as np

from rfr_sweep.models.sphere.harmonics import block_sizes
from rfr_sweep.tasks.task import Realisation, Slack
from rfr_sweep.variables import Arrays, Floats, psi1_of


def finite_moments(found: Arrays, shares: Floats, moments: Floats, slack: Slack) -> Floats:
    """The `moments` where all are finite, and else those that fit the `shares` times 1 − slack.

    Both have a last axis for the degrees from 1 up. μₖ² = λ ρₖ tₖ/((1 − tₖ) a b), where a and b
    are the parts of the features and of the rows that the fit leaves unused.
    """
    fitted = block_sizes(found["d"], shares.shape[-1]) * shares
    # Each difference from 1 is taken before the slack is, which may be lost beside 1.
    used, freed = fitted.sum(axis=-1), (fitted * slack).sum(axis=-1)
    a, b = (np.maximum(1 - used / psi, 0) + freed / psi for psi in (psi1_of(found), found["psi2"]))
    squares = (
        (found["lam"] / (a * b))[..., None] * fitted * (1 - slack) / (1 - shares + shares * slack)
    )
    return np.where(np.isinf(moments).any(axis=-1, keepdims=True), np.sqrt(squares), moments)


def _of_quadratic(found: Arrays, slack: Slack) -> Floats:
    shares, moments = (
        np.stack([found[name] for name in pair], -1) for pair in (("t", "t2"), ("mu1", "mu_star"))
    )
    return finite_moments(found, shares, moments, slack)


BEST_QUADRATIC = Realisation(("t", "t2", "mu1", "mu_star"), _of_quadratic)
BEST_POLYNOMIAL = Realisation(
    ("shares", "moments"),
    lambda found, slack: finite_moments(found, found["shares"], found["moments"], slack),
)
