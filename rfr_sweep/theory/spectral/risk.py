"""The risks of a model of several blocks, and their derivatives.

The fit's fluctuation in a block has the energy ρ t (t φ₁ + s φ₀). So every risk is a sum over the
blocks, plus a multiple of φ₁ and one of φ₀. No term is negative.
"""

from typing import NamedTuple

from rfr_sweep.theory.jit import inlined
from rfr_sweep.theory.risk import Factors, Widths


class Block(NamedTuple):
    """Modes of the kernel that share an eigenvalue."""

    e: float
    rho: float
    power: float  # P
    test_rho: float  # r ρ
    test_power: float  # r P
    gradient_rho: float  # κ ρ
    gradient_power: float  # κ P


class ShareSquares(NamedTuple):
    """t², t s and s² of one block, or their derivatives."""

    tt: float
    ts: float
    ss: float


class Energy(NamedTuple):
    """A risk, as  mean + fitted φ₁ + mixed φ₀."""

    mean: float
    fitted: float
    mixed: float


class Sums(NamedTuple):
    """All that the risks need of the blocks."""

    error: Energy  # L, q and h
    overlap: float  # J
    test_error: Energy
    sensitivity: Energy


class State(NamedTuple):
    sums: Sums
    c: float
    a: float
    b: float


class Direction(NamedTuple):
    """A move of the state. dg follows from the sums, but only by a subtraction."""

    sums: Sums
    dg: float


class Gains(NamedTuple):
    """(a + h u₁)/Δ, (b + h u₂)/Δ and h/Δ, or their derivatives."""

    data: float
    width: float
    both: float


class Fluctuation(NamedTuple):
    fitted: float  # φ₁
    unfitted: float  # φ₀


@inlined
def no_sums() -> Sums:
    """The sums over no block."""
    zero = Energy(0.0, 0.0, 0.0)
    return Sums(zero, 0.0, zero, zero)


@inlined
def squares_of(t: float, s: float) -> ShareSquares:
    """Of a block that fits the share t = 1 − s of its signal."""
    return ShareSquares(t * t, t * s, s * s)


@inlined
def square_slopes(t: float, s: float, dt: float) -> ShareSquares:
    """How `squares_of` moves."""
    return ShareSquares(2 * t * dt, (s - t) * dt, -2 * s * dt)


@inlined
def _plus(energy: Energy, mean: float, rho: float, squares: ShareSquares) -> Energy:
    """An energy with one more block."""
    return Energy(
        energy.mean + mean, energy.fitted + rho * squares.tt, energy.mixed + rho * squares.ts
    )


@inlined
def with_block(sums: Sums, block: Block, squares: ShareSquares) -> Sums:
    """The sums with one more block. They are linear in the squares, so this serves slopes too."""
    return Sums(
        _plus(sums.error, block.power * squares.ss, block.rho, squares),
        sums.overlap + block.power * squares.ts,
        _plus(sums.test_error, block.test_power * squares.ss, block.test_rho, squares),
        _plus(sums.sensitivity, block.gradient_power * squares.tt, block.gradient_rho, squares),
    )


@inlined
def with_tail(sums: Sums, c: float) -> Sums:
    """The sums with infinitely many modes of vanishing t, which add up to c."""
    error, test = sums.error, sums.test_error
    return Sums(
        Energy(error.mean, error.fitted, error.mixed + c),
        sums.overlap,
        Energy(test.mean, test.fitted, test.mixed + c),
        sums.sensitivity,
    )


@inlined
def freedom(sums: Sums) -> float:
    """g = q + h, the degrees of freedom per dimension."""
    return sums.error.fitted + sums.error.mixed


@inlined
def shorthands(widths: Widths, state: State) -> tuple[float, float, float]:
    """h, m and 1/Δ."""
    h, m = state.sums.error.mixed, state.a * widths.u2 + state.b * widths.u1
    return h, m, 1 / (state.a * state.b + m * h)


@inlined
def gains_of(widths: Widths, state: State) -> Gains:
    """How much finite data and finite width amplify what is not fitted."""
    h, _, inverse = shorthands(widths, state)
    return Gains(
        (state.a + h * widths.u1) * inverse, (state.b + h * widths.u2) * inverse, h * inverse
    )


@inlined
def _gain_slopes(widths: Widths, state: State, direction: Direction) -> Gains:
    """The derivatives of `gains_of`, with the terms that the quotient rule cancels removed."""
    (u1, u2, _), gains = widths, gains_of(widths, state)
    _, _, inverse = shorthands(widths, state)
    dq, a, b = direction.sums.error.fitted, state.a * inverse, state.b * inverse
    growth = 2 * (u1 * u2) * gains.both * direction.dg
    return Gains(
        dq * a * a * u2 + growth * gains.data,
        dq * b * b * u1 + growth * gains.width,
        direction.dg * inverse - dq * a * b + growth * gains.both,
    )


@inlined
def signal_fluctuation(widths: Widths, gains: Gains, sums: Sums) -> Fluctuation:
    """What the target causes. It is linear in the gains, and in the sums."""
    missed, overlap = widths.u2 * sums.error.mean, widths.u1 * sums.overlap
    return Fluctuation(
        missed * gains.data + widths.u2 * overlap * gains.both,
        overlap * gains.width + widths.u1 * missed * gains.both,
    )


@inlined
def noise_fluctuation(widths: Widths, gains: Gains) -> Fluctuation:
    """What a unit of noise causes."""
    return Fluctuation(widths.u2 * gains.data, widths.u1 * widths.u2 * gains.both)


@inlined
def _spread(energy: Energy, fluctuation: Fluctuation) -> float:
    """The part of a risk that a fluctuation causes."""
    return energy.fitted * fluctuation.fitted + energy.mixed * fluctuation.unfitted


@inlined
def _factors(widths: Widths, gains: Gains, sums: Sums, weighed: Sums) -> Factors:
    """The factors, with the fluctuation of `sums` in the energies of `weighed`."""
    signal, noise = signal_fluctuation(widths, gains, sums), noise_fluctuation(widths, gains)
    return Factors(
        weighed.test_error.mean + _spread(weighed.test_error, signal),
        _spread(weighed.test_error, noise),
        weighed.sensitivity.mean + _spread(weighed.sensitivity, signal),
        _spread(weighed.sensitivity, noise),
    )


@inlined
def factors_with(widths: Widths, gains: Gains, sums: Sums) -> Factors:
    """`risk_factors` from the gains, which do not depend on the target."""
    return _factors(widths, gains, sums, sums)


@inlined
def risk_factors(widths: Widths, state: State) -> Factors:
    """B, V, SB and SV. The first two are those of the test covariance."""
    return factors_with(widths, gains_of(widths, state), state.sums)


@inlined
def factor_slopes(widths: Widths, state: State, direction: Direction) -> Factors:
    """The derivatives of `risk_factors`, by the product rule."""
    sums, gains = state.sums, gains_of(widths, state)
    gain_slopes = _gain_slopes(widths, state, direction)
    by_energies = _factors(widths, gains, sums, direction.sums)
    by_gains = signal_fluctuation(widths, gain_slopes, sums)
    by_sums = signal_fluctuation(widths, gains, direction.sums)
    signal = Fluctuation(by_gains.fitted + by_sums.fitted, by_gains.unfitted + by_sums.unfitted)
    noise = noise_fluctuation(widths, gain_slopes)
    return Factors(
        by_energies.bias + _spread(sums.test_error, signal),
        by_energies.variance + _spread(sums.test_error, noise),
        by_energies.sensitivity_bias + _spread(sums.sensitivity, signal),
        by_energies.sensitivity_variance + _spread(sums.sensitivity, noise),
    )
