"""The activations of degree 2 on the sphere, with the scale free: a polygon of states.

    0 ≤ t₁, t₂ ≤ 1        t₁ + ρ₂ t₂ ≤ ψ

Δ vanishes at a corner where ψ is 1, ρ₂ or 1 + ρ₂, so a grid crowds the edges more beside those.
"""

from math import inf
from typing import NamedTuple

from rfr_sweep.theory.jit import called, inlined
from rfr_sweep.theory.risk import Factors, Widths, margins, widths_of
from rfr_sweep.theory.spectral.risk import (
    Block,
    Direction,
    State,
    Sums,
    factor_slopes,
    freedom,
    no_sums,
    risk_factors,
    square_slopes,
    squares_of,
    with_block,
)
from rfr_sweep.theory.spectral.state import Target

LEAST_DEPTH, MOST_DEPTH = 5, 24
_SINGULAR = 1e-12
# ψ − ρ₂t₂ of further rows, round the corner where t₁ = 1 meets the ridgeless edge
_BESIDE_CORNER = (1.5, 1.125, 1.0, 0.875, 0.5)
MOST_NODES = 2 * MOST_DEPTH + 3 + len(_BESIDE_CORNER)  # along either axis


class Polygon(NamedTuple):
    widths: Widths
    psi: float
    rho: float  # ρ₂
    most_t1: float
    most_t2: float
    depth: int  # the grid's nodes have the odds 2ʲ, for |j| up to this
    finest: float  # 2^−depth
    outermost: float  # the odds of the nodes next to the ends


class PolygonFit(NamedTuple):
    """A point of the polygon, by its distance from each edge. On an edge that is exactly 0."""

    t1: float
    s1: float
    t2: float
    s2: float
    room: float  # 1 − g/ψ


class Share(NamedTuple):
    """How far along its axis a node of the grid is. Either number may be tiny."""

    x: float
    rest: float  # 1 − x


class GridLine(NamedTuple):
    """A row of the grid."""

    t2: float
    s2: float
    spare: float  # ψ − ρ₂ t₂


@called
def polygon_of(psi1: float, psi2: float, rho: float) -> Polygon:
    """The polygon at these widths, for a quadratic block of size ρ₂."""
    psi = min(psi1, psi2)
    nearest = min(abs(1 - 1 / psi), abs(1 - rho / psi), abs(1 - (1 + rho) / psi))
    depth = LEAST_DEPTH
    while depth < MOST_DEPTH and nearest < 0.25 and nearest * (1 << depth) < 64:
        depth += 1
    widths = widths_of(psi1, psi2)
    finest = 1 / (1 << depth)
    # Beside such a corner each edge can have a minimum of its own, far within one grid step. A node
    # that all but touches the corner starts a walk along its edge.
    is_beside = depth > LEAST_DEPTH and nearest > _SINGULAR
    outermost = max(nearest * 2.0**-15, 2.0**-46) if is_beside else finest
    return Polygon(widths, psi, rho, min(1.0, psi), min(1.0, psi / rho), depth, finest, outermost)


@inlined
def node_count(polygon: Polygon) -> int:
    """The number of nodes along an axis, with both ends."""
    return 2 * polygon.depth + 3


@inlined
def share_at(polygon: Polygon, index: int) -> Share:
    """The share of node `index`, which rises from 0 to 1."""
    last = node_count(polygon) - 1
    odds = polygon.finest / 2 * (1 << index) if index > 0 else 0.0
    if index == last:
        return Share(1.0, 0.0)
    if index == 1 or index == last - 1:
        odds = polygon.outermost if index == 1 else 1 / polygon.outermost
    return Share(odds / (1 + odds), 1 / (1 + odds))


@inlined
def next_line(polygon: Polygon, index: int, share: Share, before: GridLine) -> tuple[GridLine, int]:
    """The row of node `index` and the next index, or first a further row that lies before it."""
    (x, rest), psi, rho, most = share, polygon.psi, polygon.rho, polygon.most_t2
    line = GridLine(most * x, (1 - most) + most * rest, max(psi - rho, 0.0) + min(psi, rho) * rest)
    for spare in _BESIDE_CORNER:
        if index > 0 and before.spare > spare > line.spare:
            return GridLine((psi - spare) / rho, (spare + rho - psi) / rho, spare), index
    return line, index + 1


@inlined
def fit_on(polygon: Polygon, line: GridLine, share: Share) -> PolygonFit:
    """The grid's node at this share of a row."""
    (x, rest), most = share, min(1.0, line.spare)
    room = ((line.spare - most) + most * rest) / polygon.psi if polygon.psi < inf else 1.0
    return PolygonFit(most * x, (1 - most) + most * rest, line.t2, line.s2, room)


@inlined
def room_of(polygon: Polygon, fit: PolygonFit) -> float:
    """1 − g/ψ afresh, counted from the nearest corner."""
    full1, full2 = fit.t1 > fit.s1, fit.t2 > fit.s2
    spare = polygon.psi - ((1.0 if full1 else 0.0) + (polygon.rho if full2 else 0.0))
    spare += (fit.s1 if full1 else -fit.t1) + polygon.rho * (fit.s2 if full2 else -fit.t2)
    return max(spare, 0.0) / polygon.psi if polygon.psi < inf else 1.0


@inlined
def mixed_freedom(polygon: Polygon, fit: PolygonFit) -> float:
    """h, which is 0 at the four corners of the unit square."""
    return fit.t1 * fit.s1 + polygon.rho * fit.t2 * fit.s2


@inlined
def is_singular(polygon: Polygon, fit: PolygonFit) -> bool:
    """Whether the fit is as good as at a corner where Δ vanishes."""
    return (fit.room < _SINGULAR) & (mixed_freedom(polygon, fit) < _SINGULAR * polygon.psi)


@inlined
def _degrees(polygon: Polygon, target: Target) -> tuple[Block, Block]:
    """The two blocks. Only the first has a mean gradient, with κ₁ = 1."""
    (p1, p2), rho = target, polygon.rho
    return Block(0.0, 1.0, p1, 1.0, p1, 1.0, p1), Block(0.0, rho, p2, rho, p2, 0.0, 0.0)


@inlined
def state_of(polygon: Polygon, target: Target, fit: PolygonFit) -> State:
    """The state at a point of the polygon."""
    linear, quadratic = _degrees(polygon, target)
    sums: Sums = with_block(no_sums(), linear, squares_of(fit.t1, fit.s1))
    sums = with_block(sums, quadratic, squares_of(fit.t2, fit.s2))
    far = fit.room + freedom(sums) * abs(polygon.widths.gap)
    a, b = margins(polygon.widths, fit.room, far)
    return State(sums, 0.0, a, b)


@inlined
def factors_of(polygon: Polygon, target: Target, fit: PolygonFit) -> Factors:
    """B, V, SB and SV of this target."""
    return risk_factors(polygon.widths, state_of(polygon, target, fit))


@inlined
def slopes_of(polygon: Polygon, target: Target, fit: PolygonFit) -> tuple[Factors, Factors]:
    """The factors' derivatives in t₁ and in t₂."""
    (linear, quadratic), state = _degrees(polygon, target), state_of(polygon, target, fit)
    first = with_block(no_sums(), linear, square_slopes(fit.t1, fit.s1, 1.0))
    second = with_block(no_sums(), quadratic, square_slopes(fit.t2, fit.s2, 1.0))
    return (
        factor_slopes(polygon.widths, state, Direction(first, 1.0)),
        factor_slopes(polygon.widths, state, Direction(second, polygon.rho)),
    )
