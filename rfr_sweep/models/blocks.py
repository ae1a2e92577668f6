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
_PLACES = chebyshev.chebpts1(_NODES)
_POLYNOMIALS_AT_PLACES = chebyshev.chebvander(_PLACES, _NODES - 1)


class BlockGroup(NamedTuple):
    """Blocks whose eigenvalues all grow with one moment of the activation."""

    table: Floats
    rank: float  # Σ ρ where e > 0. It is not summed from the table, since ψ may equal it exactly.

    def column(self, name: str) -> Floats:
        return self.table[:, COLUMNS.index(name)]

    def times(self, factor: float) -> "BlockGroup":
        table = self.table.copy()
        table[:, 0] *= factor
        return BlockGroup(table, self.rank if factor else 0.0)


def group_of(rank: float, **columns: ArrayLike) -> BlockGroup:
    """The columns that are not named are 0."""
    table = np.zeros((max(map(np.size, columns.values())), len(COLUMNS)))
    for name, values in columns.items():
        table[:, COLUMNS.index(name)] = values
    return BlockGroup(table, rank)


def blocks_of(groups: Iterable[BlockGroup], tail: float) -> Blocks:
    tables, ranks = zip(*groups, strict=True)
    whole = BlockGroup(np.concatenate(tables), float(sum(ranks)))
    unit = float(max(whole.column("e").max(), tail)) or 1.0
    whole.table[:, 0] /= unit
    has_signal = (whole.column("power") != 0) | (whole.column("quadratic_power") != 0)
    table = whole.table[(whole.column("e") > 0) | has_signal]
    table = np.concatenate([table, np.zeros((len(table) % 2, len(COLUMNS)))])
    e = table[:, 0]
    finest = np.where(e > NULL_EIGENVALUE, e, THINNEST_LAYER)[e > 0].min(initial=1)
    return Blocks(
        table, tail / unit, float(np.sum(e * table[:, 1])), whole.rank, float(finest), unit
    )


def compressed(group: BlockGroup) -> BlockGroup:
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
    return BlockGroup(
        np.vstack([_at_nodes(p) if len(p) > _NODES else p for p in parts]), group.rank
    )


def _at_nodes(table: Floats) -> Floats:
    logs = np.log(table[:, 0] / table[0, 0])
    polynomials = chebyshev.chebvander(2 * logs / logs[-1] - 1, _NODES - 1)
    moments = np.einsum("ik,ij->kj", polynomials, table[:, 1:])
    moments[1:] *= 2
    weights = np.einsum("ik,kj->ij", _POLYNOMIALS_AT_PLACES, moments) / _NODES
    return np.column_stack([table[0, 0] * np.exp((_PLACES + 1) / 2 * logs[-1]), weights])
