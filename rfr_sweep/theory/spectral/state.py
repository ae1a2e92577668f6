"""The state of a list of blocks at a ridge, and the risks there.

The one unknown w solves  near(λ w) = 1 − g(w)/ψ,  where near = min(a, b). The difference of the two
sides is increasing and concave, so Newton's method rises to the root from below.
"""

from math import inf
from typing import NamedTuple

from rfr_sweep.theory.jit import called, inlined, sqrt
from rfr_sweep.theory.limits import GREATEST_RIDGE, LEAST_RIDGE, bounded_ridge, limit
from rfr_sweep.theory.risk import Widths, margins, widths_of
from rfr_sweep.theory.spectral.risk import (
    Block,
    State,
    Sums,
    gains_of,
    noise_fluctuation,
    risk_factors,
    signal_fluctuation,
    squares_of,
    with_block,
    with_tail,
)
from rfr_sweep.theory.state import RootEstimate
from rfr_sweep.variables import Floats

# Stands for an eigenvalue of 0 whose κ or r is infinite. No ridge is small enough to fit it.
NULL_EIGENVALUE = 1e-250
THINNEST_LAYER = 1e-12  # that is resolved beside its pole, where slopes may be 0/0
MOST_STEPS = 1000  # w may only double in each, where ψ is the rank and λ is 0
_LAST_STEP = 1e-8

Row = tuple[Block, float]  # of the table of `Blocks`


class Blocks(NamedTuple):
    """A kernel, in units that make the largest of its eigenvalues and its tail 1."""

    table: Floats  # an even number of rows: each a Block, and then the quadratic part's P
    tail: float  # μ★²
    mass: float  # Σ ρ e
    rank: float  # Σ ρ where e > 0
    finest: float  # the least eigenvalue that is to be resolved
    unit: float


class Target(NamedTuple):
    """The mean squares of its two parts."""

    linear: float
    quadratic: float


class Equation(NamedTuple):
    widths: Widths
    psi: float
    ridge: float  # positive, and in the blocks' units


class BlockTally(NamedTuple):
    """Σ ρ t, Σ ρ s and Σ ρ dt/dw, over the blocks that can be fitted."""

    fitted: float
    unfitted: float
    rate: float


class Response(NamedTuple):
    """What a unit of one part of the target, or of noise, adds to each risk."""

    test_error: float
    sensitivity: float
    train_error: float
    weight_norm: float


@inlined
def row_of(blocks: Blocks, k: int) -> Row:
    """Block k with a linear target of unit power, and its power in a quadratic one."""
    row = blocks.table[k]
    return Block(row[0], row[1], row[2], row[3], row[4], row[5], row[6]), row[7]


@inlined
def with_target(row: Row, target: Target) -> Block:
    """A row's block, with the power of this target. The quadratic part has r = 1 and κ = 0."""
    block, linear, quadratic = row[0], target.linear, target.quadratic * row[1]
    return Block(
        block.e,
        block.rho,
        linear * block.power + quadratic,
        block.test_rho,
        linear * block.test_power + quadratic,
        block.gradient_rho,
        linear * block.gradient_power,
    )


@inlined
def block_at(blocks: Blocks, k: int, target: Target) -> Block:
    """Block k, with the power of this target."""
    return with_target(row_of(blocks, k), target)


@inlined
def equation_of(psi1: float, psi2: float, ridge: float) -> Equation:
    """A ridge of 0 or ∞ stands for that limit."""
    return Equation(widths_of(psi1, psi2), min(psi1, psi2), bounded_ridge(ridge))


@inlined
def tallied(tally: BlockTally, blocks: Blocks, k: int, w: float) -> BlockTally:
    """The tally with block k."""
    e = blocks.table[k, 0]
    s = 1 / (1 + e * w)
    unfitted = (blocks.table[k, 1] if e > NULL_EIGENVALUE else 0.0) * s
    return BlockTally(
        tally.fitted + e * w * unfitted, tally.unfitted + unfitted, tally.rate + e * s * unfitted
    )


@called
def tally_at(blocks: Blocks, w: float) -> BlockTally:
    """The tally over all blocks."""
    tally = BlockTally(0.0, 0.0, 0.0)
    for k in range(len(blocks.table)):
        tally = tallied(tally, blocks, k, w)
    return tally


@inlined
def room_at(blocks: Blocks, psi: float, w: float, tally: BlockTally) -> float:
    """1 − g/ψ, counted from the nearer of no fit and a full one."""
    fitted, unfitted, _ = tally
    spare = (psi - blocks.rank) + unfitted if unfitted < fitted else psi - fitted
    return (spare - blocks.tail * w) / psi if psi < inf else 1.0


@inlined
def _margins_at(widths: Widths, product: float) -> tuple[float, float, float]:
    """min(a, b) and max(a, b) from a b, and the derivative of a b in the first."""
    most = max(widths.u1, widths.u2)
    floor = abs(widths.gap) / most if most > 0 else 1.0
    share = min(widths.u1, widths.u2) / most if most > 0 else 0.0
    root = sqrt(floor * floor + 4 * share * product)
    far = (floor + root) / 2
    return product / far, far, root


@inlined
def first_estimate(blocks: Blocks, equation: Equation) -> RootEstimate:
    """Where Newton's method starts, which is below the root."""
    u1, u2, _ = equation.widths
    return RootEstimate(1 / ((blocks.mass + blocks.tail) * (u1 + u2) + equation.ridge), 1)


@inlined
def improved(
    blocks: Blocks, equation: Equation, estimate: RootEstimate, tally: BlockTally
) -> RootEstimate:
    """One step of Newton's method. An estimate that has converged stands still."""
    (widths, psi, ridge), w = equation, estimate.w
    near, _, root = _margins_at(widths, ridge * w)
    rate = ridge / root + (tally.rate + blocks.tail) * max(widths.u1, widths.u2)
    step = (room_at(blocks, psi, w, tally) - near) / rate
    return RootEstimate(
        w + step if estimate.pending else w, estimate.pending & int(step > _LAST_STEP * w)
    )


@called
def solve_from(blocks: Blocks, equation: Equation, estimate: RootEstimate) -> float:
    """The root w."""
    for _ in range(MOST_STEPS):
        estimate = improved(blocks, equation, estimate, tally_at(blocks, estimate.w))
        if not estimate.pending:
            break
    return estimate.w


@called
def fitted_share(blocks: Blocks, target: Target, w: float) -> float:
    """Σ P t, for a target of unit mean square."""
    total = 0.0
    for k in range(len(blocks.table)):
        block = block_at(blocks, k, target)
        total += block.power * (block.e * w / (1 + block.e * w))
    return 1.0 if total > 1 else total


@inlined
def summed(sums: Sums, block: Block, w: float) -> Sums:
    """The sums at w, with one more block."""
    s = 1 / (1 + block.e * w)
    return with_block(sums, block, squares_of(block.e * w * s, s))


@inlined
def margins_at(equation: Equation, w: float) -> tuple[float, float]:
    """a and b at the root w."""
    near, far, _ = _margins_at(equation.widths, equation.ridge * w)
    return margins(equation.widths, near, far)


@inlined
def is_extreme(equation: Equation) -> bool:
    """Whether the ridge stands for a limit."""
    return (equation.ridge == LEAST_RIDGE) | (equation.ridge == GREATEST_RIDGE)


@inlined
def responses(
    blocks: Blocks, equation: Equation, w: float, sums: Sums
) -> tuple[Response, Response]:
    """To the target of the sums over all blocks, and to a unit of noise."""
    widths, c, (a, b) = equation.widths, blocks.tail * w, margins_at(equation, w)
    state = State(with_tail(sums, c), c, a, b)
    gains, factors, sums = gains_of(widths, state), risk_factors(widths, state), state.sums
    signal, noise = signal_fluctuation(widths, gains, sums), noise_fluctuation(widths, gains)
    bias = sums.error.mean * gains.data + widths.u1 * sums.overlap * gains.both  # without a shift
    at_limit, bb = is_extreme(equation), b * b
    return (
        Response(
            limit(factors.bias, at_limit),
            limit(factors.sensitivity_bias, at_limit),
            limit(bb * bias, at_limit),
            limit(w * signal.unfitted, at_limit) / blocks.unit,
        ),
        Response(
            limit(factors.variance, at_limit),
            limit(factors.sensitivity_variance, at_limit),
            limit(bb * gains.data, at_limit),
            limit(w * noise.unfitted, at_limit) / blocks.unit,
        ),
    )
