"""What a page needs to draw the optimal activation of a cell, as a sum of polynomials."""

from functools import reduce

import numpy as np
import xarray as xr

from rfr_sweep.activations import simplest_activation
from rfr_sweep.activations.sphere import basis
from rfr_sweep.atlas.page.content import Json, array_content, narrowed
from rfr_sweep.results.result import Result
from rfr_sweep.variables import OUTPUTS, Floats

LIMIT_NOTE = (
    "The optimum is only a limit: a part with μ = ∞ is best fitted with no shrinkage at all, so it "
    "must outgrow the ridge. The curve is a finite σ that comes close."
)

_SLACK = 1e-4  # by which the shares of that finite activation fall short
_NAMED_MOMENTS = ("mu1", "mu_star")
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def arguments_drawn(d: float | None) -> Floats:
    """Three standard deviations each way, or all that a coordinate of a small sphere can be."""
    return np.linspace(-1, 1, 121) * min(3, np.sqrt(d or np.inf))


def activation_content(cells: Result) -> Json | None:
    """Each cell's finite `moments`, and whether they stand in for an optimum that `isLimit`."""
    if (realisation := cells.origin.kind.realisation) is None:
        return None
    sizes = {dim: size for dim, size in cells.sizes.items() if dim in cells.dataset.phase.dims}
    found = {name: cells.dataset[name].variable for name in {*realisation.outputs} & {*cells.names}}
    if missing := [name for name in realisation.outputs if name not in found]:
        found |= cells.solved(missing)
    arrays = {
        name: v.set_dims(sizes | dict(v.sizes)).values for name, v in (cells.inputs | found).items()
    }
    shape = tuple(sizes.values())
    is_limit = reduce(
        np.logical_or, (np.isinf(arrays[n]).reshape(*shape, -1).any(-1) for n in found)
    )
    with np.errstate(all="ignore"):  # in the cells that have no optimum
        moments = np.moveaxis(realisation.moments(arrays, _SLACK), -1, 0)

    def content(values: Floats) -> Json:
        return array_content(narrowed(xr.DataArray(values, dims=list(sizes))))

    if set(_NAMED_MOMENTS) <= set(found):  # the page has them already, where they are finite
        listed = [
            content(np.where(is_limit, values, 0)) | {"variable": n, "symbol": OUTPUTS[n].symbol}
            for n, values in zip(_NAMED_MOMENTS, moments, strict=True)
        ]
    else:
        degree = int(np.flatnonzero([np.any(values > 0) for values in moments]).max(initial=0)) + 1
        listed = [content(moments[k]) | {"symbol": moment_symbol(k + 1)} for k in range(degree)]
    axis = cells.require_phases().sphere_of_moments
    spheres = np.ravel(cells.dataset[axis]).tolist() if axis else [None]
    return {
        "moments": listed,
        "isLimit": array_content(xr.DataArray(is_limit.astype(np.int8), dims=list(sizes))),
        "limitNote": LIMIT_NOTE,
        "bases": [_basis(d, len(listed)) for d in spheres],
        "axis": cells.dataset[axis].dims[0] if axis and cells.dataset[axis].ndim else None,
    }


def moment_symbol(degree: int) -> str:
    return f"μ{degree}".translate(_SUBSCRIPTS)


def _basis(d: int | None, degree: int) -> Json:
    """The polynomials that the moments multiply: on the sphere, or for Gaussian inputs."""
    x = arguments_drawn(d)
    polynomials = basis(int(d), x, degree) if d else (x, simplest_activation(0, 1)(x))
    return {"x": x.tolist(), "polynomials": [each.tolist() for each in polynomials]}
