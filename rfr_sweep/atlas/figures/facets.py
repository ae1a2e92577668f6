"""The cells of a user's dataset that `plot_phase` draws, and the role of each axis."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import xarray as xr
from numpy.typing import NDArray

from rfr_sweep.atlas import style
from rfr_sweep.atlas.arrangement import Roles
from rfr_sweep.errors import InputError
from rfr_sweep.results.agreement import confirm
from rfr_sweep.results.axes import Axis, value_labels
from rfr_sweep.results.lattice import own_dims, spread
from rfr_sweep.results.result import Result, prepared
from rfr_sweep.results.status import completed, regimes

_MOST_VALUES = 2048  # along one side, which is more than a figure has pixels
_MOST_FACETS = 24  # values of `row`, `col` or `hue`


@dataclass(frozen=True)
class Facets:
    cells: Result  # whose dimensions are in the order row, col, hue, y, x
    roles: Roles

    @classmethod
    def of(cls, dataset: xr.Dataset, typed: Roles) -> Self:
        result = prepared(dataset, axes=typed.taken())
        result.require_phases()
        roles = typed.checked(result)
        _check(result, roles.given())
        confirm(result)
        picks = {dim: spread(result.dataset[dim], _MOST_VALUES) for dim in result.sizes}
        order = [dim for dim in (roles.row, roles.col, roles.hue, roles.y, roles.x) if dim]
        cells = result.read(picks, result.regime_outputs).with_axes(order)
        ordered = cells.dataset.squeeze(list(set(cells.sizes) - set(order))).transpose(*order)
        return cls(completed(cells.holding(ordered), result.regime_outputs), roles)

    @property
    def plane(self) -> list[str]:
        return [str(self.roles.x), str(self.roles.y)]

    @cached_property
    def axes(self) -> tuple[Axis, Axis]:
        x, y = map(self.cells.axis, self.plane)
        return x, y

    @cached_property
    def regimes(self) -> NDArray[Any]:
        return regimes(self.cells, {}).values

    @property
    def shape(self) -> tuple[int, int]:
        rows, columns = (
            self.cells.dataset.sizes.get(d, 1) for d in (self.roles.row, self.roles.col)
        )
        return rows, columns

    def index(self, row: int, column: int) -> tuple[int, ...]:
        """A panel's index into the cells, which have `row` and `col` only if those were given."""
        return tuple(at for at, dim in [(row, self.roles.row), (column, self.roles.col)] if dim)

    def names(self, row: int, column: int) -> list[str]:
        """A panel's values of `row` and `col`, as equations."""
        dims = filter(None, (self.roles.row, self.roles.col))
        return [self.equations(d)[at] for d, at in zip(dims, self.index(row, column), strict=True)]

    def equations(self, dim: str) -> list[str]:
        return [style.equation(dim, label) for label in value_labels(self.cells.dataset[dim])]


def _check(result: Result, roles: dict[str, str]) -> None:
    for role, name in roles.items():
        if role in ("x", "y"):
            result.axis(name).require_drawable()
        elif (size := result.dataset[name].size) > _MOST_FACETS:
            raise InputError(
                f"{role}={name!r} has {size} values, and a figure has room for {_MOST_FACETS}. "
                f"Choose some with dataset.sel({name}=[...])"
            )
    if extra := [d for d, size in result.sizes.items() if size > 1 and d not in roles.values()]:
        raise InputError(_remedy(result.dataset, roles, extra))


def _remedy(dataset: xr.Dataset, roles: dict[str, str], extra: list[str]) -> str:
    """A call that works: what varies replaces a fixed x or y, and the rest is selected."""
    spare, roles = [dim for dim in extra if dim not in own_dims(dataset)], dict(roles)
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
