"""The objective along each regime's curve, exactly, as a function of t. Nothing here rounds."""

from typing import Any, NamedTuple

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly

T = fmpq_poly([0, 1])
_ZERO, _ONE = 0 * T, T**0
_PLANE = fmpq_mpoly_ctx.get(("g", "t"), "lex")


class ExactProblem(NamedTuple):
    u1: fmpq  # 1/ψ₁
    u2: fmpq  # 1/ψ₂
    nu: fmpq  # 1/SNR
    alpha: fmpq


class Curve(NamedTuple):
    """O = (p + q √w)/(d + e √w), where w and the denominator have no zero before the linear end."""

    p: fmpq_poly
    q: fmpq_poly
    d: fmpq_poly
    e: fmpq_poly
    w: fmpq_poly
    top: fmpq  # min(1, ψ₁, ψ₂)
    cubic: fmpq_poly = _ONE  # the linear end is its first root, or else `top`


def objective(problem: ExactProblem, t: Any, a: Any, b: Any) -> tuple[Any, Any]:
    """P and Δ, where P/Δ is the objective less (1 − α) F★², in units of F₁².

    These are the formulas of docs/theory.md, with 1 − a for g u₁ and 1 − b for g u₂.
    """
    u1, u2, nu, alpha = problem
    s, tt = 1 - t, t * t
    h_u1, h_u2, c_u1 = 1 - a - tt * u1, 1 - b - tt * u2, 1 - a - t * u1
    m, ts = a * u2 + b * u1, t * s
    delta = a * b + a * h_u2 + b * h_u1
    error = s * (s + t * c_u1) + nu * ((1 - b) * h_u1 + u2 * a * tt)
    sensitivity = tt * delta + ts * (h_u1 * u2 + m * ts) + nu * u2 * t * (h_u1 + a * t)
    return (1 - alpha) * error + alpha * sensitivity, delta


def ridgeless(problem: ExactProblem, share1: fmpq, share2: fmpq) -> Curve:
    """g = min(ψ₁, ψ₂). The shares are in the ratio u₁ : u₂, which may outlast u₁ = u₂ = 0."""
    most = max(share1, share2)
    return _rational(problem, *objective(problem, T, 1 - share1 / most, 1 - share2 / most))


def free_scale(problem: ExactProblem) -> Curve:
    """g = t, the linear activations. No other does better, since O never falls as c grows."""
    return _rational(problem, *objective(problem, T, 1 - T * problem.u1, 1 - T * problem.u2))


def fixed_variance(problem: ExactProblem, k: fmpq) -> Curve:
    """g is the least root of c₀ + c₁ g + c₂ g² = s a b − k (g s + t²), with k = λ/v."""
    g, t = _PLANE.gens()
    s, a, b = 1 - t, 1 - g * problem.u1, 1 - g * problem.u2
    equation = s * a * b - k * (g * s + t * t)
    c0, c1, c2 = _by_power_of_g(equation)
    cubic = c0 + c1 * T + c2 * T * T  # the linear end has g = t
    # The factor s lets the division remove g², and g too if c₂ = 0.
    (p0, p1, _), (d0, d1, _) = (
        _by_power_of_g(s * part % equation) for part in objective(problem, t, a, b)
    )
    if c2 == 0:
        return _rational(problem, p0, d0)._replace(cubic=cubic)
    # 2 c₂ g = −c₁ − √w
    parts = _in_lowest_terms(2 * c2 * p0 - c1 * p1, -p1, 2 * c2 * d0 - c1 * d1, -d1)
    return Curve(*parts, w=c1 * c1 - 4 * c2 * c0, top=_top(problem), cubic=cubic)


def slope(curve: Curve) -> tuple[fmpq_poly, fmpq_poly]:
    """x and y such that 2 √w (d + e √w)² O′ = x + y √w."""
    p, q, d, e, w = curve[:5]
    dp, dq, dd, de, dw = (part.derivative() for part in curve[:5])
    x = 2 * w * (dp * e + dq * d - p * de - q * dd) + dw * (q * d - p * e)
    return x, 2 * (dp * d - p * dd + w * (dq * e - q * de))


def _rational(problem: ExactProblem, numerator: fmpq_poly, denominator: fmpq_poly) -> Curve:
    return Curve(*_in_lowest_terms(numerator, _ZERO, denominator, _ZERO), w=_ONE, top=_top(problem))


def _in_lowest_terms(
    p: fmpq_poly, q: fmpq_poly, d: fmpq_poly, e: fmpq_poly
) -> tuple[fmpq_poly, fmpq_poly, fmpq_poly, fmpq_poly]:
    """Where O is 0/0 at the linear end, this leaves its limit."""
    common = e.gcd(d).gcd(q).gcd(p)
    return p // common, q // common, d // common, e // common


def _top(problem: ExactProblem) -> fmpq:
    return 1 / max(fmpq(1), problem.u1, problem.u2)


def _by_power_of_g(polynomial: fmpq_mpoly) -> list[fmpq_poly]:
    parts = [fmpq_poly() for _ in range(3)]
    for (of_g, of_t), coefficient in polynomial.terms():
        parts[of_g][of_t] = coefficient
    return parts
