"""The cells of a user's dataset that `plot_phase` draws, and the role of each axis."""

from dataclasses import dataclass
from typing import Self

import xarray as xr

from rfr_sweep.errors import InputError
from rfr_sweep.results.agreement import confirm
from rfr_sweep.results.axes import Axis
from rfr_sweep.results.lattice import axis_name, prepared, sizes, spread, with_axes
from rfr_sweep.results.reading import read
from rfr_sweep.results.status import completed, evidence, require_phases
from rfr_sweep.variables import OWN_DIMS

_MOST_VALUES = 2048  # along one side, which is more than a figure has pixels
_MOST_FACETS = 24  # values of `row`, `col` or `hue`


@dataclass(frozen=True)
class Facets:
    cells: xr.Dataset  # whose dimensions are in the order row, col, hue, y, x
    x: str
    y: str
    row: str | None
    col: str | None
    hue: str | None

    @classmethod
    def of(cls, dataset: xr.Dataset, **typed: str | None) -> Self:
        dataset = prepared(dataset, axes=typed.values())
        require_phases(dataset)
        roles = {role: axis_name(dataset, name) for role, name in typed.items() if name is not None}
        _check(dataset, roles)
        confirm(dataset)
        picks = {dim: spread(dataset[dim], _MOST_VALUES) for dim in sizes(dataset)}
        order = [roles[role] for role in ("row", "col", "hue", "y", "x") if role in roles]
        cells = with_axes(read(dataset[evidence(dataset)], picks), order)
        cells = cells.squeeze([dim for dim in sizes(cells) if dim not in order]).transpose(*order)
        facets = (roles.get(role) for role in ("row", "col", "hue"))
        return cls(completed(cells, ["phase"]), roles["x"], roles["y"], *facets)

    @property
    def shape(self) -> tuple[int, int]:
        rows, columns = (self.cells.sizes.get(dim, 1) for dim in (self.row, self.col))
        return rows, columns

    def index(self, row: int, column: int) -> tuple[int, ...]:
        """Of a panel, along those of the two dimensions that exist."""
        return tuple(at for at, dim in [(row, self.row), (column, self.col)] if dim)


def _check(dataset: xr.Dataset, roles: dict[str, str]) -> None:
    for role, name in roles.items():
        if others := [other for other in roles if other != role and roles[other] == name]:
            raise InputError(f"{role} and {others[0]} are both {name}: choose different axes")
        if role in ("x", "y"):
            Axis.of(dataset[name]).require_drawable()
        elif (size := dataset[name].size) > _MOST_FACETS:
            raise InputError(
                f"{role}={name!r} has {size} values, and a figure has room for {_MOST_FACETS}. "
                f"Choose some with dataset.sel({name}=[...])"
            )
    if extra := [d for d, size in sizes(dataset).items() if size > 1 and d not in roles.values()]:
        raise InputError(_remedy(dataset, roles, extra))


def _remedy(dataset: xr.Dataset, roles: dict[str, str], extra: list[str]) -> str:
    """A call that works: what varies replaces a fixed x or y, and the rest is selected."""
    spare, roles = [dim for dim in extra if dim not in OWN_DIMS], dict(roles)
    for role in ("x", "y"):
        if spare and dataset[roles[role]].size == 1:
            roles[role] = spare.pop(0)
    rest = ", ".join(
        f"{dim}={dataset[dim].values.tolist()[0]!r}" for dim in extra if dim not in roles.values()
    )
    part = f"dataset.sel({rest})" if rest else "dataset"
    named = ", ".join(f'{role}="{name}"' for role, name in roles.items())
    return (
        f"this dataset also varies along {', '.join(extra)}. Give each such axis a role as x, y, "
        f"row, col or hue, or choose one of its values, as in plot_phase({part}, {named})"
    )
