"""The best activation for a teacher: a polynomial, with no degree that the teacher lacks."""

from math import fsum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.activations.teacher import MOST_DEGREE, Powers
from rfr_sweep.models.sphere.harmonics import block_sizes, mode_counts
from rfr_sweep.models.sphere.quadratic import least_psi
from rfr_sweep.variables import Arrays, Floats, Phase, psi1_of


class Ranking(NamedTuple):
    """A teacher on one sphere, with its degrees by falling power per mode. Or an array of them."""

    table: Floats  # the kernel's: r, ρ and the rank so far, for a unit of power. Then a row of 0.
    places: NDArray[np.intp]  # the row of each degree, from 1 on
    power: Any  # the sum over those degrees
    remainder: Any


def ranking_of(powers: Powers, d: int) -> Ranking:
    modes, power = mode_counts(d, MOST_DEGREE)[1:], fsum(powers.degrees)
    per_mode = np.array(powers.degrees) / power / (modes / d)
    order = np.argsort(-per_mode, kind="stable")
    # The rank is a whole number over d, so it is exactly the ψ₁ of that many features.
    table = np.column_stack([per_mode[order], modes[order] / d, np.cumsum(modes[order]) / d])
    return Ranking(np.pad(table, ((0, 1), (0, 0))), np.argsort(order), power, powers.remainder)


def fill_best_polynomial(
    rankings: list[Ranking], which: NDArray[np.intp], inputs: Arrays, out: Arrays
) -> None:
    """`which` picks each point's ranking. λ only sets the scale, so it is not solved for."""
    from rfr_sweep.kernels.spectral.polynomial import best_polynomials

    tables, places, power, remainder = map(np.array, zip(*rankings, strict=True))
    noise = (inputs["tau"] ** 2 + remainder[which]) / power[which]
    best = best_polynomials(tables, places, which, psi1_of(inputs), inputs["psi2"], noise)
    error = power[which] * best.error + remainder[which]
    outputs = {
        "phase": lambda: _phase(best.degree, best.shares[..., 0]),
        "degree": lambda: best.degree,
        "objective": lambda: error,
        "test_error": lambda: error,
        "shares": lambda: best.shares,
        "moments": lambda: np.sqrt(inputs["lam"][..., None] * best.scales),
    }
    for name, array in out.items():
        array[...] = outputs[name]()


def _phase(degree: NDArray[np.int8], first_share: Floats) -> NDArray[Any]:
    known = np.where(first_share > 0, Phase.NONLINEAR, Phase.PURELY_NONLINEAR)
    return np.select([degree == 0, degree == 1], [Phase.UNDEFINED, Phase.LINEAR], known)


def least_width_with(ranking: Ranking, degree: int) -> float:
    """A ψ₁ below which the degree is off, whatever the data and the noise.

    Where it is on, every degree with three times its power per mode takes at least its ρ of ψ₁.
    """
    per_mode, rho = ranking.table.T[:2]
    own = per_mode[ranking.places[degree - 1]]
    return float(rho[per_mode >= 3 * own].sum()) if own else np.inf


def shares_in_range(found: Arrays) -> list[Floats]:
    """Each tₖ over the most that the widths allow it."""
    rho = block_sizes(found["d"], MOST_DEGREE)
    most = np.minimum(np.asarray(least_psi(found))[..., None] / rho, 1)
    return list(np.moveaxis(found["shares"] / most, -1, 0))
