"""The shares that a best activation on the sphere can have: one formula for all its degrees.

Degree k has the power r = Pₖ/ρₖ per mode. With Y = E + τ², the noise per mode ν = Y/ψ₂, and the
tightness ε = h/(ψ₁ − g) of the width, the slope of Y vanishes in degree k at

    t = (1 + ε/2) e/(e + y)        e = r − θ        y = (ν (1 + 2ε) − θ)/(1 + ε)

At t = 0 that slope has the sign of θ − r, so the degrees above the threshold θ are on. Where the
formula exceeds 1 the slope at t = 1 is negative, and the degree is unshrunk.

At given ν and ε, h − ε (ψ₁ − g) rises as θ falls, and its root has the least Y of all shares that
are no tighter. That Y rises with ε where  ε (ē + 2ν) > 2θ,  for the mean ē of e in h = Σ ρ t s.
So a search over any number of degrees is one over ε.
"""

from typing import NamedTuple

from rfr_sweep.theory.jit import called, inlined
from rfr_sweep.variables import Floats

_MOST_STEPS = 100
_LAST_STEP = 1e-8  # relative. It leaves an error of about its square.


class Degree(NamedTuple):
    per_mode: float  # r
    rho: float
    rank: float  # Σ ρ up to and with this degree. It is not summed here, since ψ may equal it.


class Problem(NamedTuple):
    """A teacher of unit mean square, at one point."""

    degrees: Floats  # rows of Degree, by falling r. The last is past the teacher's, with r = 0.
    psi1: float
    psi2: float
    noise: float  # τ², and the teacher's remainder


class Rule(NamedTuple):
    """The numbers in the formula. θ is kept as mark − depth, so that a small e keeps its digits."""

    tightness: float  # ε
    count: int  # of the degrees that are on
    mark: float
    depth: float
    y: float


class Load(NamedTuple):
    """What the degrees that are on add up to."""

    unshrunk: int  # how many
    rank: float  # of those with t > ½
    beyond: float  # g − rank
    h: float
    weighted: float  # h ē
    rate: float  # of the overload, as θ falls


class Fit(NamedTuple):
    """The best shares of one tightness."""

    rule: Rule
    slope: float  # in [−1, 1], with the sign of dY/dε
    unshrunk: int


@inlined
def degree_at(problem: Problem, k: int) -> Degree:
    """The degree with the k-th highest power per mode."""
    return Degree(problem.degrees[k, 0], problem.degrees[k, 1], problem.degrees[k, 2])


@inlined
def excess_of(rule: Rule, degree: Degree) -> float:
    """e, for a degree that is on."""
    return (degree.per_mode - rule.mark) + rule.depth


@inlined
def share_of(rule: Rule, excess: float) -> tuple[float, float]:
    """t and s = 1 − t."""
    half, inverse = rule.tightness / 2, 1 / (excess + rule.y)
    s = (rule.y - half * excess) * inverse
    return ((1 + half) * excess * inverse, s) if s > 0 else (1.0, 0.0)


@inlined
def load_of(problem: Problem, rule: Rule) -> Load:
    """The sums over the degrees that are on."""
    rank, beyond, h, weighted, rate = 0.0, 0.0, 0.0, 0.0, 0.0
    tightness, unshrunk = rule.tightness, 0
    for k in range(rule.count):
        degree = degree_at(problem, k)
        excess = excess_of(rule, degree)
        t, s = share_of(rule, excess)
        unshrunk += int(s == 0)
        rank = degree.rank if t > s else rank
        beyond += degree.rho * (-s if t > s else t)
        mixed, pull = degree.rho * t * s, tightness + (s - t)
        h, weighted = h + mixed, weighted + mixed * excess
        rate += degree.rho * pull * pull * (1 / (excess + rule.y)) if s > 0 else 0.0
    rate *= (1 + tightness / 2) / (1 + tightness)
    return Load(unshrunk, rank, beyond, h, weighted, rate)


@inlined
def room_of(load: Load, psi: float) -> float:
    """ψ − g."""
    return (psi - load.rank) - load.beyond


@inlined
def _overload(problem: Problem, rule: Rule, load: Load) -> float:
    """h − ε (ψ₁ − g), which is positive if the shares are tighter than the rule says."""
    return load.h - rule.tightness * room_of(load, problem.psi1)


@inlined
def _rule_at(tightness: float, ceiling: float, count: int, mark: float, depth: float) -> Rule:
    """The rule with θ = mark − depth. The ceiling on θ is ν (1 + 2ε)."""
    return Rule(tightness, count, mark, depth, ((ceiling - mark) + depth) / (1 + tightness))


@inlined
def _slope(problem: Problem, nu: float, rule: Rule, load: Load) -> float:
    """If all degrees are unshrunk, ē is that of the last, which would be the one to shrink."""
    last = excess_of(rule, degree_at(problem, rule.count - 1))
    rising = rule.tightness * ((load.weighted / load.h if load.h > 0 else last) + 2 * nu)
    falling = 2 * max(rule.mark - rule.depth, rule.tightness * nu)
    return (rising - falling) / (rising + falling)


@inlined
def _balanced(problem: Problem, ceiling: float, rule: Rule, deepest: float) -> tuple[Rule, Load]:
    """Newton's method for the root of the overload, between the rule's mark and `deepest` below."""
    low, high, load = 0.0, deepest, load_of(problem, rule)
    for _ in range(_MOST_STEPS):
        overload = _overload(problem, rule, load)
        low, high = (rule.depth, high) if overload < 0 else (low, rule.depth)
        depth = rule.depth - overload / load.rate
        is_last = abs(depth - rule.depth) <= _LAST_STEP * depth and low <= depth <= high
        if not (is_last or low < depth < high):
            depth = (low + high) / 2
            is_last = not low < depth < high
        rule = _rule_at(rule.tightness, ceiling, rule.count, rule.mark, depth)
        load = load_of(problem, rule)
        if is_last:
            break
    return rule, load


@called
def fit_at(problem: Problem, nu: float, tightness: float) -> Fit:
    """Lower θ from its ceiling, past one degree after another, until the width is used up.

    No minimum has θ below εν. A slope of ±1 says that none is near, and then the rule is void.
    """
    ceiling, floor, count = nu * (1 + 2 * tightness), nu * tightness, 0
    while degree_at(problem, count).per_mode >= ceiling:
        count += 1
    rule = _rule_at(tightness, ceiling, count, ceiling, 0.0)
    if count and degree_at(problem, count - 1).rank >= problem.psi1:
        return Fit(rule, -1.0, 0)
    if not degree_at(problem, 0).per_mode > floor:
        return Fit(rule, 1.0, 0)
    while True:
        per_mode = degree_at(problem, rule.count).per_mode
        joins = per_mode > floor
        lower = _rule_at(tightness, ceiling, rule.count + joins, max(per_mode, floor), 0.0)
        load = load_of(problem, lower)
        overload = _overload(problem, lower, load)
        if overload >= 0:
            rule, load = _balanced(problem, ceiling, rule, rule.mark - lower.mark)
            return Fit(rule, _slope(problem, nu, rule, load), load.unshrunk)
        if not joins:  # the slope alone would vanish with the shares, where no minimum is
            unused = overload / (overload - 2 * load.h)
            return Fit(lower, max(_slope(problem, nu, lower, load), unused), load.unshrunk)
        rule = lower


@called
def error_of(problem: Problem, rule: Rule) -> tuple[float, float]:
    """Y less the noise, and Y/ν, which is ψ₂ for the right ν. With η = ε/(1 + ε), Y is

    (noise + Σ P s (s + η t)) ψ₂/(ψ₂ − Σ ρ t (t + η s)).
    """
    tightness, missed, used = rule.tightness, 0.0, 0.0
    eta = tightness / (1 + tightness)
    for k in range(len(problem.degrees)):
        degree = degree_at(problem, k)
        t, s = share_of(rule, excess_of(rule, degree)) if k < rule.count else (0.0, 1.0)
        missed += degree.per_mode * degree.rho * s * (s + eta * t)
        used += degree.rho * t * (t + eta * s)
    load = load_of(problem, rule)
    spare = max(room_of(load, problem.psi2) + load.h / (1 + tightness), 0.0)
    nu = (missed + problem.noise) / spare
    return missed + nu * used, nu
