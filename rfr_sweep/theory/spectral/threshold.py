"""The shares that a best activation on the sphere can have: one formula for all its degrees.

Degree k has ρ d modes, and the teacher has the power P in it, so r = P/ρ per mode. An activation
fits the share t of that degree, and leaves s = 1 − t. The degree is *off* at t = 0, *on* above it,
and *unshrunk* at t = 1. As in docs/models.md, the shares use g = Σ ρ t of the width ψ₁, and
h = Σ ρ t s. Two numbers stand for all that one degree feels of the others:

    ν = Y/ψ₂          the noise per mode, where Y = E + τ² is what the search minimises
    ε = h/(ψ₁ − g)    the *tightness*: 0 at an infinite width, and ∞ where the shares use it all

The slope of Y in a degree's share vanishes at

    t = (1 + ε/2) e/(e + y)        e = r − θ        y = (ν (1 + 2ε) − θ)/(1 + ε)

At t = 0 that slope has the sign of θ − r, so the degrees above the *threshold* θ are on, each with
its *excess* e. Where the formula exceeds 1 the slope at t = 1 is negative: the degree is unshrunk.

At given ν and ε, the *overload* h − ε (ψ₁ − g) rises as θ falls. Its root has the least Y of all
shares that are no tighter. That Y rises with ε where  ε (ē + 2ν) > 2θ,  for the mean ē of e with
the weights ρ t s. So a search over any number of degrees is one over ε, as in `polynomial.py`.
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


class TeacherProblem(NamedTuple):
    """A teacher of unit mean square, at one point."""

    degrees: Floats  # rows of Degree, by falling r. The last is past the teacher's, with r = 0.
    psi1: float
    psi2: float
    noise: float  # τ², and the teacher's remainder


class Rule(NamedTuple):
    """The numbers in the formula, which give every degree its share.

    θ is kept as anchor − offset, so that the excess of a degree that is barely on keeps its digits.
    """

    tightness: float  # ε
    degrees_on: int
    anchor: float  # the r of the weakest degree that is on, or else a bound on θ
    offset: float  # how far θ lies below it
    y: float


class Load(NamedTuple):
    """What the degrees that are on add up to."""

    unshrunk: int  # how many
    rank: float  # of those with t > ½
    beyond: float  # g − rank
    h: float
    weighted: float  # h ē
    rate: float  # of the overload, as θ falls


class TeacherFit(NamedTuple):
    """The best shares of one tightness."""

    rule: Rule
    slope: float  # in [−1, 1], with the sign of dY/dε
    unshrunk: int  # how many degrees


@inlined
def degree_at(problem: TeacherProblem, k: int) -> Degree:
    """The degree with the k-th highest power per mode."""
    return Degree(problem.degrees[k, 0], problem.degrees[k, 1], problem.degrees[k, 2])


@inlined
def threshold_of(rule: Rule) -> float:
    """θ."""
    return rule.anchor - rule.offset


@inlined
def excess_of(rule: Rule, degree: Degree) -> float:
    """e, for a degree that is on."""
    return (degree.per_mode - rule.anchor) + rule.offset


@inlined
def share_of(rule: Rule, excess: float) -> tuple[float, float]:
    """t and s = 1 − t."""
    half, inverse = rule.tightness / 2, 1 / (excess + rule.y)
    s = (rule.y - half * excess) * inverse
    return ((1 + half) * excess * inverse, s) if s > 0 else (1.0, 0.0)


@inlined
def load_of(problem: TeacherProblem, rule: Rule) -> Load:
    """The sums over the degrees that are on."""
    rank, beyond, h, weighted, rate = 0.0, 0.0, 0.0, 0.0, 0.0
    tightness, unshrunk = rule.tightness, 0
    for k in range(rule.degrees_on):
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
def _overload(problem: TeacherProblem, rule: Rule, load: Load) -> float:
    """h − ε (ψ₁ − g), which is positive if the shares are tighter than the rule says."""
    return load.h - rule.tightness * room_of(load, problem.psi1)


@inlined
def _ceiling(nu: float, tightness: float) -> float:
    """The θ at which y = 0."""
    return nu * (1 + 2 * tightness)


@inlined
def _rule_at(tightness: float, ceiling: float, count: int, anchor: float, offset: float) -> Rule:
    """The rule with θ = anchor − offset."""
    return Rule(tightness, count, anchor, offset, ((ceiling - anchor) + offset) / (1 + tightness))


@inlined
def _slope(problem: TeacherProblem, nu: float, rule: Rule, load: Load) -> float:
    """The slope of a `TeacherFit`.

    If all degrees are unshrunk, ē is the excess of the weakest, which would be the one to shrink.
    """
    last = excess_of(rule, degree_at(problem, rule.degrees_on - 1))
    rising = rule.tightness * ((load.weighted / load.h if load.h > 0 else last) + 2 * nu)
    falling = 2 * max(threshold_of(rule), rule.tightness * nu)
    return (rising - falling) / (rising + falling)


@inlined
def _balanced(
    problem: TeacherProblem, ceiling: float, rule: Rule, load: Load, most: float
) -> tuple[Rule, Load]:
    """The rule with no overload, whose offset lies between 0 and `most`, by Newton's method."""
    low, high = 0.0, most
    for _ in range(_MOST_STEPS):
        overload = _overload(problem, rule, load)
        low, high = (rule.offset, high) if overload < 0 else (low, rule.offset)
        offset = rule.offset - overload / load.rate
        is_last = abs(offset - rule.offset) <= _LAST_STEP * offset and low <= offset <= high
        if not (is_last or low < offset < high):
            offset = (low + high) / 2
            is_last = not low < offset < high
        rule = _rule_at(rule.tightness, ceiling, rule.degrees_on, rule.anchor, offset)
        load = load_of(problem, rule)
        if is_last:
            break
    return rule, load


@inlined
def _count_above(problem: TeacherProblem, level: float, count: int) -> int:
    """How many degrees have r above the level, given that `count` have."""
    while degree_at(problem, count).per_mode > level:
        count += 1
    return count


@called
def fit_at(problem: TeacherProblem, nu: float, tightness: float) -> TeacherFit:
    """Raise θ from its floor εν, past one degree after another, until the shares fit the width.

    No minimum has θ below that floor, or above the ceiling. Where no θ between them will do,
    the slope is ±1. It then only says which way to go, and the rule's shares mean nothing.
    """
    ceiling, floor = _ceiling(nu, tightness), nu * tightness
    always_on = _count_above(problem, ceiling, 0)
    rule = _rule_at(tightness, ceiling, _count_above(problem, floor, always_on), floor, 0.0)
    if always_on and degree_at(problem, always_on - 1).rank >= problem.psi1:
        return TeacherFit(rule, -1.0, 0)
    if rule.degrees_on == 0:
        return TeacherFit(rule, 1.0, 0)
    load = load_of(problem, rule)
    overload = _overload(problem, rule, load)
    if overload < 0:
        # Even the floor leaves width unused, so ε is too high. The slope alone would go to 0 with
        # the shares, and feign a minimum there.
        unused = overload / (overload - 2 * load.h)
        return TeacherFit(rule, max(_slope(problem, nu, rule, load), unused), load.unshrunk)
    count = rule.degrees_on
    while True:
        lowest, anchor = rule.anchor, min(degree_at(problem, count - 1).per_mode, ceiling)
        rule = _rule_at(tightness, ceiling, count, anchor, 0.0)
        load = load_of(problem, rule)
        if count == max(always_on, 1) or _overload(problem, rule, load) < 0:
            break
        count -= 1
    rule, load = _balanced(problem, ceiling, rule, load, anchor - lowest)
    return TeacherFit(rule, _slope(problem, nu, rule, load), load.unshrunk)


@inlined
def fit_with_threshold(
    problem: TeacherProblem, nu: float, tightness: float, theta: float
) -> TeacherFit:
    """The fit at a θ that is known to have no overload."""
    count = _count_above(problem, theta, 0)
    rule = _rule_at(tightness, _ceiling(nu, tightness), count, theta, 0.0)
    load = load_of(problem, rule)
    return TeacherFit(rule, _slope(problem, nu, rule, load), load.unshrunk)


@called
def error_of(problem: TeacherProblem, rule: Rule) -> tuple[float, float]:
    """Y less the noise, and Y/ν, which is ψ₂ for the right ν. With η = ε/(1 + ε), Y is

    (noise + Σ P s (s + η t)) ψ₂/(ψ₂ − Σ ρ t (t + η s)).
    """
    tightness, missed, used = rule.tightness, 0.0, 0.0
    eta = tightness / (1 + tightness)
    for k in range(len(problem.degrees)):
        degree = degree_at(problem, k)
        t, s = share_of(rule, excess_of(rule, degree)) if k < rule.degrees_on else (0.0, 1.0)
        missed += degree.per_mode * degree.rho * s * (s + eta * t)
        used += degree.rho * t * (t + eta * s)
    load = load_of(problem, rule)
    spare = max(room_of(load, problem.psi2) + load.h / (1 + tightness), 0.0)
    nu = (missed + problem.noise) / spare
    return missed + nu * used, nu
