"""Building the lists of blocks that the kernels take, and compressing long ones."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike

from rfr_sweep.theory.spectral.risk import Block
from rfr_sweep.theory.spectral.state import NULL_EIGENVALUE, THINNEST_LAYER, Blocks
from rfr_sweep.variables import Floats

COLUMNS = (*Block._fields, "quadratic_power")
_NODES = 16  # in a decade


class Group(NamedTuple):
    """Blocks whose eigenvalues all grow with one moment of the activation."""

    table: Floats
    rank: float  # Σ ρ where e > 0. It is not summed from the table, since ψ may equal it exactly.

    def column(self, name: str) -> Floats:
        return self.table[:, COLUMNS.index(name)]

    def times(self, factor: float) -> "Group":
        table = np.column_stack([factor * self.column("e"), self.table[:, 1:]])
        return Group(table, self.rank if factor else 0.0)


def group_of(rank: float, **columns: ArrayLike) -> Group:
    """The columns that are not named are 0."""
    arrays = np.broadcast_arrays(*(np.ravel(columns.get(name, 0.0)) for name in COLUMNS))
    return Group(np.column_stack(arrays).astype(np.float64), rank)


def blocks_of(groups: Iterable[Group], tail: float) -> Blocks:
    tables, ranks = zip(*groups, strict=True)
    whole = Group(np.vstack(tables), float(sum(ranks)))
    unit = float(max(whole.column("e").max(), tail)) or 1.0
    table = np.column_stack([whole.column("e") / unit, whole.table[:, 1:]])
    has_signal = (whole.column("power") != 0) | (whole.column("quadratic_power") != 0)
    table = table[(table[:, 0] > 0) | has_signal]
    table = np.pad(table, ((0, len(table) % 2), (0, 0)))
    e = table[:, 0]
    finest = np.where(e > NULL_EIGENVALUE, e, THINNEST_LAYER)[e > 0].min(initial=1)
    return Blocks(
        table, tail / unit, float(np.sum(e * table[:, 1])), whole.rank, float(finest), unit
    )


def compressed(group: Group) -> Group:
    """At most 16 blocks for each decade of eigenvalues, with every sum over them kept to 1e-9.

    Each sum is of weights times a function of ln e, whose poles lie π off the real axis. So in a
    decade that function is its interpolant at Chebyshev's nodes, which take over the weights. Some
    weights become negative, but each sum keeps its relative precision.
    """
    e, which = np.unique(group.column("e"), return_inverse=True)
    weights = [np.bincount(which, column) for column in group.table.T[1:]]
    table = np.column_stack([e, *weights])
    decades = np.floor(np.log10(e[-1] / e))
    parts = np.split(table, np.flatnonzero(np.diff(decades)) + 1)
    return Group(np.vstack([_at_nodes(p) if len(p) > _NODES else p for p in parts]), group.rank)


def _at_nodes(table: Floats) -> Floats:
    logs = np.log(table[:, 0] / table[0, 0])
    nodes = chebyshev.chebpts1(_NODES)
    moments = np.einsum("ik,ij->kj", _polynomials(2 * logs / logs[-1] - 1), table[:, 1:])
    moments[1:] *= 2
    weights = np.einsum("ik,kj->ij", _polynomials(nodes), moments) / _NODES
    return np.column_stack([table[0, 0] * np.exp((nodes + 1) / 2 * logs[-1]), weights])


def _polynomials(x: Floats) -> Floats:
    return np.asarray(chebyshev.chebvander(x, _NODES - 1))
