"""Warnings where `f_star`, which the theory takes as beyond learning, may in fact be learned."""

from collections.abc import Iterable
from math import inf

import numpy as np
import xarray as xr

from rfr_sweep.activations import Activation
from rfr_sweep.activations.sphere import sphere_moments
from rfr_sweep.tasks.inputs import Variables
from rfr_sweep.variables import psi1_of

# With N and n at this share of the quadratic modes, ReLU learns enough to lower its error by 10%.
_NOTICEABLE_SHARE = 0.2
_GROWING = ("psi1", "ratio", "psi2", "f_star")  # with these, more of F★ is learned


def learnable_f_star(inputs: Variables, activations: Iterable[Activation]) -> list[str]:
    """The one warning that matters most for given activations on the sphere."""
    return simulated_quadratic(inputs, activations) or learnable_cubic(inputs, activations)


def simulated_quadratic(
    inputs: Variables, activations: Iterable[Activation], effective_share: float = 1
) -> list[str]:
    """`effective_share` is the inputs' effective dimension over d."""
    if not (place := _where_learned(inputs, 2, _NOTICEABLE_SHARE, activations, effective_share)):
        return []
    return [
        f"simulate's F★ (f_star) is a quadratic, which these sizes learn: {place}. The theory "
        "takes f_star as beyond learning, so evaluate and simulate disagree. On the sphere, give a "
        "quadratic part as f2, or the whole target as teacher."
    ]


def learnable_cubic(
    inputs: Variables, activations: Iterable[Activation] | None = None
) -> list[str]:
    """Without `activations`, any may be chosen, at any scale."""
    if not (place := _where_learned(inputs, 3, 1, activations)):
        return []
    return [
        f"f_star is taken as beyond learning, but these sizes can learn a cubic: {place}. If the "
        "target has such a part, give the whole target as teacher."
    ]


def _where_learned(
    inputs: Variables,
    degree: int,
    share: float,
    activations: Iterable[Activation] | None,
    effective_share: float = 1,
) -> str:
    """In words, a point with F★ > 0 where N and n exceed `share` of a degree's modes, if any.

    One of the activations must also fit that degree in spite of the ridge.
    """
    if not ({"d", "f_star"} <= inputs.keys() and inputs["f_star"].any()):
        return ""
    at = {"lam": xr.Variable((), 0.0)} | _most_learning(inputs)
    size = np.minimum(psi1_of(at), at["psi2"]) * at["d"]
    modes = _modes((at["d"] * effective_share).clip(min=2), degree)
    # A mode's fitted share is at most e/(e + λ), with e = d μ²/modes.
    least_square = at["lam"] * modes / at["d"] * _NOTICEABLE_SHARE / (1 - _NOTICEABLE_SHARE)
    needed = least_square.where((size > share * modes) & (at["f_star"] > 0), inf)
    if (least := float(needed.min())) == inf:
        return ""
    cell = dict(
        zip(needed.dims, np.unravel_index(needed.values.argmin(), needed.shape), strict=True)
    )
    d, reached, count = (float(v.isel(cell, missing_dims="ignore")) for v in (at["d"], size, modes))
    if activations is not None and not any(
        sphere_moments(each.realisation, max(int(d), 3), degree).mu[degree] ** 2 > least
        for each in activations
    ):
        return ""
    return (
        f"at d = {d:.0f}, min(N, n) reaches {reached:,.0f}, for {count:,.0f} modes of that degree"
    )


def _modes(d: xr.Variable, degree: int) -> xr.Variable:
    """B(d, degree), for any real d."""
    return d * (d - 1.0) * (d + 4) / 6 if degree == 3 else (d - 1.0) * (d + 2) / 2


def _most_learning(inputs: Variables) -> dict[str, xr.Variable]:
    """Each input that matters at its extreme, along the dimensions that no other one shares.

    So their combinations are few, however large the lattice is.
    """
    found = {name: inputs[name] for name in (*_GROWING, "lam", "d") if name in inputs}
    dims = [dim for variable in found.values() for dim in variable.dims]
    own = {name: [dim for dim in v.dims if dims.count(dim) == 1] for name, v in found.items()}
    return {k: v.max(own[k]) if k in _GROWING else v.min(own[k]) for k, v in found.items()}
