"""Everything that can be said of one activation at one ridge, once its state is known."""

from math import nan
from typing import NamedTuple

from rfr_sweep.theory.jit import inlined, optimised_then_inlined
from rfr_sweep.theory.limits import GREATEST_RIDGE, LEAST_RIDGE, limit
from rfr_sweep.theory.risk import (
    Direction,
    State,
    Widths,
    error_of,
    factor_slopes,
    objective_of,
    risk_factors,
    sensitivity_of,
    shorthands,
)
from rfr_sweep.theory.setting import Setting, scaled, scaled_error, scaled_objective
from rfr_sweep.theory.state import Equation, equation_of, state_at


class Case(NamedTuple):
    """An activation of any variance and a ridge."""

    equation: Equation
    per_variance: float
    ridgeless: int


class Assessment(NamedTuple):
    objective: float
    test_error: float
    sensitivity: float
    train_error: float
    weight_norm: float
    bias: float
    variance_term: float
    t: float
    c: float


class Derivatives(NamedTuple):
    """Of the objective. They cost more than all the rest."""

    d_mu1_sq: float
    d_mu_star_sq: float
    d_lam: float


@inlined
def case_of(psi1: float, psi2: float, lam: float, mu1_sq: float, mu_star_sq: float) -> Case:
    """The case of an activation and a ridge, per unit of the activation's variance."""
    variance = mu1_sq + mu_star_sq
    unit = 1 / variance if variance > 0 else 1.0
    at_threshold = lam == 0 and psi1 == psi2 and mu_star_sq > 0
    equation = equation_of(
        psi1, psi2, nan if at_threshold else mu1_sq * unit, mu_star_sq * unit, lam * unit
    )
    return Case(equation, unit, int(lam == 0))


@inlined
def _weight_norm(widths: Widths, state: State, nu: float) -> float:
    """‖a‖² in units of F₁² w/Δ."""
    h, _, _ = shorthands(widths, state)
    return widths.u1 * (state.s * (h * widths.u2 + state.b * state.t) + nu * widths.u2 * h)


@inlined
def _directions(widths: Widths, state: State) -> tuple[Direction, Direction, Direction]:
    """How a unit of μ₁², of μ★² and of λ moves the state, in units of w/Δ."""
    t, s, c, a, b = state
    h, m, _ = shorthands(widths, state)
    ab, ts, ss = a * b, t * s, s * s
    delta = ab + m * h
    return (
        Direction(ss * (ab + m * c), ss * ab, -ss * c * delta),
        Direction(-m * ts, ab, ts * delta),
        Direction(-ts, -h, 0.0),
    )


@optimised_then_inlined  # or a loop over settings takes 1.7 times as long
def assess(case: Case, w: float, setting: Setting) -> Assessment:
    """The risks in the user's units, from the root w of the case's state equation."""
    widths, weights, f1_sq = case.equation.widths, setting.weights, setting.f1_sq
    at_limit = case.equation.ridge in (LEAST_RIDGE, GREATEST_RIDGE)
    state = state_at(case.equation, w)
    factors = risk_factors(widths, state)
    error = error_of(factors, weights)
    unit = w * shorthands(widths, state)[2]
    norm = limit(unit * _weight_norm(widths, state, weights.nu), at_limit)
    return Assessment(
        scaled_objective(limit(objective_of(factors, weights), at_limit), setting),
        scaled_error(limit(error, at_limit), setting),
        scaled(limit(sensitivity_of(factors, weights), at_limit), setting),
        f1_sq * limit(state.b * state.b * (error + weights.nu), at_limit),
        scaled(case.per_variance * norm, setting),
        limit(factors.bias, at_limit),
        limit(factors.variance, at_limit),
        limit(state.t, at_limit),
        limit(state.c, at_limit),
    )


@inlined
def differentiate(case: Case, w: float, setting: Setting) -> Derivatives:
    """The objective's derivatives, from the root w. They are NaN at λ = 0."""
    widths, weights, state = case.equation.widths, setting.weights, state_at(case.equation, w)
    unit = w * shorthands(widths, state)[2]
    rate = nan if case.ridgeless else setting.f1_sq * case.per_variance * unit
    rate = 0.0 if case.equation.ridge == GREATEST_RIDGE else rate
    by_mu1, by_mu_star, by_lam = _directions(widths, state)
    return Derivatives(
        rate * objective_of(factor_slopes(widths, state, by_mu1), weights),
        rate * objective_of(factor_slopes(widths, state, by_mu_star), weights),
        rate * objective_of(factor_slopes(widths, state, by_lam), weights),
    )
