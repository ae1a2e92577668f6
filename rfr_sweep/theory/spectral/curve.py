"""The curves of states of a list of blocks, for the search of `theory/search`.

A position's t is the share that an eigenvalue of 1 fits, so z = t/s stands for w. Every smaller
eigenvalue then has its pole beyond the linear end, where the search's intervals expect it.
"""

from math import inf
from typing import NamedTuple

from rfr_sweep.theory.curves.curve import add_curve
from rfr_sweep.theory.jit import called, inlined, sqrt
from rfr_sweep.theory.limits import INFINITESIMAL, LEAST_RIDGE, bounded_ridge
from rfr_sweep.theory.optimum import Position, Shape
from rfr_sweep.theory.risk import Factors, Weights, Widths, margins, objective_of
from rfr_sweep.theory.search.screen import extra_margin
from rfr_sweep.theory.spectral.risk import (
    Block,
    Direction,
    State,
    Sums,
    factor_slopes,
    freedom,
    no_sums,
    risk_factors,
    shorthands,
    square_slopes,
    squares_of,
    with_block,
    with_tail,
)
from rfr_sweep.theory.spectral.state import (
    Blocks,
    Equation,
    Target,
    block_at,
    equation_of,
    margins_at,
    room_at,
    tally_at,
)

FIXED_SHAPE = -1.0  # in place of a ridge: the kernel keeps its shape, and the ridge falls to 0


class SpectralCurve(NamedTuple):
    """With a ridge k = λ/v, the tail takes what the blocks leave of the variance v."""

    blocks: Blocks
    target: Target
    widths: Widths
    ridge: float
    t_end: float
    s_end: float
    room_end: float  # 1 − g/ψ where λ = 0 and every block is fitted, and else 0
    m_end: float


class Partial(NamedTuple):
    """Sums over the first few blocks, at one position."""

    sums: Sums
    slopes: Sums
    shortfall: float  # how far Σ ρ t lies below its value at the end, over y


class Place(NamedTuple):
    position: Position
    state: State
    direction: Direction


@inlined
def end_equation(blocks: Blocks, psi1: float, psi2: float, ridge: float) -> Equation:
    """That of the linear end, at a ridge per unit of variance, which may be 0, or FIXED_SHAPE."""
    return equation_of(psi1, psi2, (bounded_ridge(ridge) if ridge > 0 else 0.0) * blocks.mass)


@inlined
def spectral_curve(
    blocks: Blocks, target: Target, equation: Equation, ridge: float, z: float
) -> SpectralCurve:
    """The curve at a ridge, from its `end_equation` and the root z of that."""
    ridge = bounded_ridge(ridge) if ridge > 0 else ridge
    widths, (a, b) = equation.widths, margins_at(equation, z)
    room, m = 0.0, a * widths.u2 + b * widths.u1
    fits_all = blocks.tail == 0 and blocks.rank <= equation.psi
    if ridge <= 0 and (fits_all or z > 1 / INFINITESIMAL):
        z, m = 1 / INFINITESIMAL, abs(widths.gap)
        room = room_at(blocks, equation.psi, z, tally_at(blocks, z))
    return SpectralCurve(blocks, target, widths, ridge, z / (1 + z), 1 / (1 + z), room, m)


@inlined
def no_partial() -> Partial:
    """The sums over no block."""
    return Partial(no_sums(), no_sums(), 0.0)


@inlined
def extended(partial: Partial, curve: SpectralCurve, block: Block, position: Position) -> Partial:
    """The sums with one more block."""
    rest = curve.s_end + position.y
    inverse = 1 / (rest + block.e * position.t)
    rate = block.e * inverse
    t, s = rate * position.t, rest * inverse
    return Partial(
        with_block(partial.sums, block, squares_of(t, s)),
        with_block(partial.slopes, block, square_slopes(t, s, rate * inverse)),
        partial.shortfall + rate * (block.rho / (curve.s_end + block.e * curve.t_end)),
    )


@inlined
def _at_fixed_shape(
    curve: SpectralCurve, position: Position, partial: Partial
) -> tuple[float, float, float, float, float]:
    """c, min(a, b), max(a, b), and the derivatives of c and g."""
    (u1, u2, gap), (t, y), tail = curve.widths, position, curve.blocks.tail
    per_s = 1 / (curve.s_end + y)
    c, dc = tail * t * per_s, tail * per_s * per_s
    below_end = y * (partial.shortfall + tail / curve.s_end * per_s)
    near = (curve.room_end if curve.room_end > 0 else INFINITESIMAL) + max(u1, u2) * below_end
    far = near + (freedom(partial.sums) + c) * abs(gap)
    return c, near, far, dc, dc + freedom(partial.slopes)


@inlined
def _at_fixed_variance(
    curve: SpectralCurve, position: Position, partial: Partial
) -> tuple[float, float, float, float, float]:
    """The same, where c solves a quadratic whose discriminant is (m + k)²."""
    (u1, u2, gap), (t, y), k, mass = curve.widths, position, curve.ridge, curve.blocks.mass
    per_s, uu, fitted = 1 / (curve.s_end + y), u1 * u2, freedom(partial.sums)
    linear, below_end = mass * t * per_s, y * partial.shortfall
    spread = gap * gap + 2 * k * (u1 + u2 + 2 * uu * (linear - fitted))
    root = sqrt(spread + k * k)
    midway_m = curve.m_end + below_end * uu
    constant = below_end * midway_m + k * mass / curve.s_end * y * per_s
    c = curve.room_end / max(u1, u2, LEAST_RIDGE)
    c += 2 * constant / (midway_m + below_end * uu + k + root)
    far = (spread / (root + k) + (fitted + c) * abs(gap) * min(u1, u2)) / (u1 + u2)
    far = far if uu > 0 else 1.0
    dg = k * (freedom(partial.slopes) - mass * per_s * per_s) / root
    return c, k * (c + linear) / far, far, dg - freedom(partial.slopes), dg


@inlined
def completed(
    curve: SpectralCurve, position: Position, partial: Partial, fixed_shape: bool
) -> Place:
    """The place, from the sums over all blocks. With the kind of curve constant, it vectorises."""
    if fixed_shape:
        c, near, far, dc, dg = _at_fixed_shape(curve, position, partial)
    else:
        c, near, far, dc, dg = _at_fixed_variance(curve, position, partial)
    a, b = margins(curve.widths, near, far)
    state = State(with_tail(partial.sums, c), c, a, b)
    return Place(position, state, Direction(with_tail(partial.slopes, dc), dg))


@called
def spectral_place(curve: SpectralCurve, position: Position) -> Place:
    """The state at a position, and how it moves with t."""
    partial = no_partial()
    for k in range(len(curve.blocks.table)):
        partial = extended(partial, curve, block_at(curve.blocks, k, curve.target), position)
    return completed(curve, position, partial, curve.ridge == FIXED_SHAPE)


@inlined
def _slopes(curve: SpectralCurve, place: Place) -> Factors:
    """The factors' derivatives in t."""
    return factor_slopes(curve.widths, place.state, place.direction)


@inlined
def _factors(curve: SpectralCurve, place: Place) -> Factors:
    """B, V, SB and SV."""
    return risk_factors(curve.widths, place.state)


@inlined
def _shape(curve: SpectralCurve, place: Place) -> Shape:
    """Σ ρ e and the tail, per unit of variance. At a fixed shape, Σ ρ e per unit of λ."""
    (t, y), state = place.position, place.state
    linear = curve.blocks.mass * t / (curve.s_end + y)
    if curve.ridge == FIXED_SHAPE:
        return Shape(inf if y == 0 else linear / (state.a * state.b), 0.0)
    nonlinear = 0.0 if y == 0 else state.c
    return Shape(linear / (linear + nonlinear), nonlinear / (linear + nonlinear))


@inlined
def _is_limit(curve: SpectralCurve, place: Place) -> bool:
    """Whether the state is an infinitesimal short of the real one."""
    return (place.position.y == 0) & (curve.ridge <= 0)


@inlined
def _gap(curve: SpectralCurve, positions: tuple[Position, Position]) -> float:
    """From the nearer end. Small eigenvalues are fitted where t has long been rounded to 1."""
    one, other = positions
    return abs(one.t - other.t) if one.t < one.y else abs(one.y - other.y)


@inlined
def _extra_margin(curve: SpectralCurve, middle: tuple[Place, Weights]) -> float:
    """A share of O, times the relative rate at which the blocks are being fitted.

    With several blocks, any factor's slope can all but vanish at three nodes and not between them.
    """
    (_, state, direction), weights = middle
    rate = abs(direction.sums.error.fitted / state.sums.error.fitted)
    return objective_of(risk_factors(curve.widths, state), weights) * rate / 128


@inlined
def spectral_layer(curve: SpectralCurve, end: Place) -> float:
    """How far beyond the linear end the nearest singularity lies: a block's, c's, or Δ = 0."""
    _, state, direction = end
    h, m, inverse = shorthands(curve.widths, state)
    uu = curve.widths.u1 * curve.widths.u2
    to_pole = 1 / (abs(m * direction.sums.error.fitted + 2 * uu * h * direction.dg) * inverse)
    c_has_pole = curve.ridge > 0 or curve.blocks.tail > 0
    return min(to_pole, curve.s_end + (0.0 if c_has_pole else curve.blocks.finest))


add_curve(SpectralCurve, spectral_place, _slopes, _factors, _shape, _is_limit, _gap)
extra_margin.cases[SpectralCurve] = _extra_margin
