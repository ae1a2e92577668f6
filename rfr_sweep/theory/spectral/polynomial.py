"""The best activation for any teacher on the sphere, with the scale free: a search over ε.

`threshold.py` has the best shares at a noise per mode ν and a tightness ε. At each ν a minimum in ε
gives a new Y, and with it a lower ν = Y/ψ₂. That is Dinkelbach's method, and converges as Newton's.

Beside a width at which some degrees just fit, there can be a second minimum. To be the lower one,
its valley must be about as wide as it is far. So the search looks for it in steps that grow.
"""

from math import inf
from typing import NamedTuple

from rfr_sweep.theory.jit import called, inlined, sqrt
from rfr_sweep.theory.limits import INFINITESIMAL, ROUNDING
from rfr_sweep.theory.spectral.threshold import (
    Fit,
    Problem,
    Rule,
    degree_at,
    error_of,
    excess_of,
    fit_at,
    load_of,
    room_of,
    share_of,
)
from rfr_sweep.variables import Floats

_MOST_STEPS = 400
_ROUGH, _EXACT = 1e-2, 1e-14  # relative accuracies of ε
_SETTLED = 1e-11

# The look for another minimum. Its lengths are relative to ε.
_TIGHTEST = 16.0  # where trials met two minima, both had ε < 7
_STEP_GROWTH, _LONGEST_STEP = 1.15, 0.4
_WIDEST_BOWL, _NARROWEST_BOWL, _FLAT = 0.25, 1e-6, 0.1
_LOOSEST_CREST, _NARROWEST_CREST = 0.5, 1e-3


class Minimum(NamedTuple):
    rule: Rule
    error: float  # the test error, less the teacher's remainder
    nu: float  # that its shares give


@inlined
def _minimum_of(problem: Problem, rule: Rule) -> Minimum:
    error, nu = error_of(problem, rule)
    return Minimum(rule, error, nu)


@called
def _root_between(problem: Problem, nu: float, old: Fit, new: Fit, accuracy: float) -> Rule:
    """The minimum between two fits whose slopes differ in sign, by the Pegasus method."""
    weight = old.slope
    for _ in range(_MOST_STEPS):
        before, last = old.rule.tightness, new.rule.tightness
        is_void = max(abs(old.slope), abs(new.slope)) == 1
        narrow = abs(last - before) <= (_EXACT if is_void else accuracy) * last
        if narrow or abs(new.slope) <= accuracy:
            break
        tightness = last + (before - last) * (new.slope / (new.slope - weight))
        if is_void or max(before, last) > 4 * min(before, last):
            tightness = sqrt(before) * sqrt(last)
        if abs(tightness - last) < _EXACT / 2 * last:
            tightness = last * (1 + (_EXACT if before > last else -_EXACT) / 2)
        fit = fit_at(problem, nu, tightness)
        if (fit.slope > 0) != (new.slope > 0):
            old, weight = new, new.slope
        else:
            weight *= new.slope / (new.slope + fit.slope)
        new = fit
    return new.rule if abs(new.slope) < abs(old.slope) else old.rule


@called
def _downhill(problem: Problem, nu: float, tightness: float, accuracy: float) -> Rule:
    """The first minimum that steps downhill in ε meet."""
    old = new = fit_at(problem, nu, tightness)
    factor = 1 + 3 * abs(new.slope)
    for _ in range(_MOST_STEPS):
        if (new.slope > 0) != (old.slope > 0) or abs(new.slope) <= accuracy:
            break
        tightness = tightness / factor if new.slope > 0 else tightness * factor
        old, new = new, fit_at(problem, nu, tightness)
        factor = min(1 + 4 * (factor - 1) * factor, 1e6)
    return _root_between(problem, nu, old, new, accuracy)


@called
def _descended(problem: Problem, nu: float, tightness: float) -> Minimum:
    """The local minimum that a start leads to. While ν is far from its end, a rough ε serves."""
    change, accuracy = 1.0, 1.0
    for _ in range(_MOST_STEPS):
        if problem.psi1 < inf:
            accuracy = max(min(_ROUGH * change * change, accuracy / 10), _EXACT)
            rule = _downhill(problem, nu, tightness, accuracy)
        else:  # Bayes' rule
            accuracy, rule = _EXACT, Rule(0.0, len(problem.degrees) - 1, 0.0, 0.0, nu)
        found = _minimum_of(problem, rule)
        change = min(abs(1 - found.nu / nu), 1.0)
        if (change < _SETTLED and accuracy == _EXACT) or _is_noiseless(problem, found.nu):
            break
        nu, tightness = found.nu, rule.tightness
    return found


@inlined
def _before_a_crest(problem: Problem, nu: float, left: Fit, right: Fit) -> tuple[Fit, Fit]:
    """Two fits from `left` to `right`, whose slopes differ in sign if there is a minimum between.

    Where some degrees all but fill the width, Y can rise briefly before the next one switches on.
    """
    while left.slope < 0 and right.slope < 0 and left.rule.count < right.rule.count:
        low, high = left.rule.tightness, right.rule.tightness
        if high < _LOOSEST_CREST or high - low < _NARROWEST_CREST * high:
            break
        middle = fit_at(problem, nu, (low + high) / 2)
        is_before = middle.slope < 0 and middle.rule.count < right.rule.count
        left, right = (middle, right) if is_before else (left, middle)
    return left, right


@inlined
def _beside(problem: Problem, nu: float, fit: Fit, step: float, rising: bool) -> Fit:
    """The fit at a relative step in ε."""
    return fit_at(problem, nu, fit.rule.tightness * (1 + step if rising else 1 / (1 + step)))


@inlined
def _plain_reach(problem: Problem, nu: float, bottom: Fit, rising: bool) -> float:
    """A step from a minimum within which Y is a plain bowl: it has no kink, and is not flat."""
    reach = _WIDEST_BOWL
    while reach > _NARROWEST_BOWL:
        rim = _beside(problem, nu, bottom, reach, rising)
        is_smooth = rim.rule.count == bottom.rule.count and rim.unshrunk == bottom.unshrunk
        if is_smooth and (rim.slope if rising else -rim.slope) > _FLAT * reach:
            break
        reach /= 4
    return reach


@called
def _lowest_around(problem: Problem, start: Minimum) -> Minimum:
    """The lowest of the minima in ε at the ν of `start`."""
    best, nu, (strongest, rho, _) = start, start.nu, degree_at(problem, 0)
    if strongest < 2 * nu or problem.psi1 < rho / 2:  # no degree is near to being unshrunk
        return best
    # At a minimum the strongest degree alone makes h/ψ₁, and so ε, more than this.
    loosest = nu / (8 * strongest) * min(rho / problem.psi1, 1.0)
    bottom, second = fit_at(problem, nu, start.rule.tightness), degree_at(problem, 1).per_mode
    for rising in (False, True):
        step = _plain_reach(problem, nu, bottom, rising) * (_STEP_GROWTH - 1)
        old = Fit(bottom.rule, 0.0, bottom.unshrunk)
        for _ in range(_MOST_STEPS):
            if not loosest < old.rule.tightness < _TIGHTEST:
                break
            if rising and old.slope > 0 and old.rule.tightness * nu >= second:
                break  # only the strongest degree is left, and it alone has one minimum
            new = _beside(problem, nu, old, step, rising)
            left, right = (old, new) if rising else (new, old)
            left, right = _before_a_crest(problem, nu, left, right)
            if left.slope < 0 < right.slope:
                other = _minimum_of(problem, _root_between(problem, nu, left, right, _EXACT))
                best = other if other.error < best.error * (1 - 16 * ROUNDING) else best
            old, step = new, min(step * _STEP_GROWTH, _LONGEST_STEP)
    return best


@inlined
def _is_noiseless(problem: Problem, nu: float) -> bool:
    """Whether ν is as good as 0 beside every degree."""
    return nu <= INFINITESIMAL * degree_at(problem, len(problem.degrees) - 2).per_mode


@inlined
def _fill_noiseless(problem: Problem, shares: Floats, scales: Floats) -> float:
    """With ν = 0 the degrees fill the width in their order, and no ridge is best."""
    error, filled = 0.0, 0.0
    for k in range(len(problem.degrees) - 1):
        per_mode, rho, rank = degree_at(problem, k)
        shares[k] = 1.0 if rank <= problem.psi1 else max(problem.psi1 - filled, 0.0) / rho
        scales[k] = inf if shares[k] > 0 else 0.0
        error += per_mode * min(max(rank - problem.psi1, 0.0), rho)
        filled = rank
    return error


@inlined
def _fill_minimum(problem: Problem, best: Minimum, shares: Floats, scales: Floats) -> None:
    """a and b come from the conditions of a minimum, in which they do not cancel."""
    rule, load = best.rule, load_of(problem, best.rule)
    theta, unexplained = rule.mark - rule.depth, problem.noise
    is_corner = load.rank == problem.psi1 and load.h < 16 * ROUNDING * load.rank
    for k in range(len(problem.degrees) - 1):
        degree = degree_at(problem, k)
        if k < rule.count:
            excess = excess_of(rule, degree)
            t, s = (1.0, 0.0) if is_corner else share_of(rule, excess)
            unexplained += degree.rho * s * (theta - rule.tightness / 2 * excess)
        else:
            t, s = 0.0, 1.0
            unexplained += degree.rho * degree.per_mode
        shares[k], scales[k] = t, degree.rho * t / s
    room = load.h / rule.tightness if rule.tightness > 1 else room_of(load, problem.psi1)
    a = max(room / problem.psi1, 0.0) if problem.psi1 < inf else 1.0
    b = max(unexplained / (best.error + problem.noise), 0.0)
    for k in range(rule.count):
        scales[k] = scales[k] / (a * b) if shares[k] > 0 else 0.0


@called
def fill_best(problem: Problem, shares: Floats, scales: Floats) -> float:
    """Fill tₖ and μₖ²/λ in the order of the problem's degrees, and return the error."""
    nu = (1 + problem.noise) / problem.psi2
    if not _is_noiseless(problem, nu):
        best = _descended(problem, nu, 1 / (1 + nu * problem.psi1))
        for _ in range(len(problem.degrees) if problem.psi1 < inf else 0):
            if _is_noiseless(problem, best.nu):
                break
            other = _lowest_around(problem, best)
            if not other.error < best.error:
                break
            best = _descended(problem, other.nu, other.rule.tightness)
        if not _is_noiseless(problem, best.nu):
            _fill_minimum(problem, best, shares, scales)
            return best.error
    return _fill_noiseless(problem, shares, scales)
