"""The best activation for any teacher on the sphere, with the scale free: a search over ε.

`threshold.py` derives the best shares t of the degrees from two numbers: the noise per mode ν, and
the *tightness* ε, which grows from 0 to ∞ as the shares use up the width. The search minimises
Y = E + τ². At each ν a minimum in ε gives a new Y, and with it a lower ν = Y/ψ₂. That is
Dinkelbach's method, and converges as Newton's.

Y has a *kink* at each ε where a degree switches on, or becomes unshrunk (t = 1). Beside a width at
which some degrees just fit, there can be a second minimum. To be the lower one, it must be about as
broad as it is far from the first. So a scan to both sides looks for it in steps that grow. That is
not proved, and `scripts/random-starts` tests it.
"""

from math import inf
from typing import NamedTuple

from rfr_sweep.theory.jit import called, inlined, sqrt
from rfr_sweep.theory.limits import INFINITESIMAL, ROUNDING
from rfr_sweep.theory.spectral.threshold import (
    Rule,
    TeacherFit,
    TeacherProblem,
    degree_at,
    error_of,
    excess_of,
    fit_at,
    fit_with_threshold,
    load_of,
    room_of,
    share_of,
    threshold_of,
)
from rfr_sweep.variables import Floats

_MOST_STEPS = 400
_ROUGH, _EXACT = 1e-2, 1e-14  # relative accuracies of ε
_SAME_THRESHOLD = 1e-13  # a relative difference of θ
_SETTLED = 1e-11  # a relative change of ν that ends its iteration

# The scan for another minimum. Its steps and distances are relative to ε.
_TIGHTEST = 16.0  # where trials met two minima, both had ε < 7
_STEP_GROWTH, _LONGEST_STEP = 1.15, 0.4
_MOST_REACH, _LEAST_REACH = 0.25, 1e-6  # of the plain stretch beside a minimum
_FLAT = 0.1  # a curvature so low that two minima may be about to merge
_LOOSEST_KINK, _CLOSEST_TO_KINK = 0.5, 1e-3  # the least ε of a kink to close in on, and how near


class Minimum(NamedTuple):
    """A local minimum of Y."""

    rule: Rule
    error: float  # the test error, less the teacher's remainder
    nu: float  # that its shares give


@inlined
def _minimum_of(problem: TeacherProblem, rule: Rule) -> Minimum:
    """The rule with its error, and with the ν that follows from that."""
    error, nu = error_of(problem, rule)
    return Minimum(rule, error, nu)


@inlined
def _lower(one: Minimum, other: Minimum) -> Minimum:
    """The one with the lower error. A tie goes to the first."""
    return other if other.error < one.error * (1 - 16 * ROUNDING) else one


@inlined
def _flatter(old: TeacherFit, new: TeacherFit) -> TeacherFit:
    """The one whose slope is nearer to 0."""
    return new if abs(new.slope) < abs(old.slope) else old


@called
def _root_in_threshold(
    problem: TeacherProblem, nu: float, old: TeacherFit, new: TeacherFit
) -> Rule:
    """The minimum between two fits that have the same ε but for rounding, by halving in θ.

    Where each shrunk degree has t = (1 + ε)/2, the overload is flat in θ. So ε leaves θ open in its
    fifth digit, which can switch a degree on.
    """
    for _ in range(_MOST_STEPS):
        before, last = threshold_of(old.rule), threshold_of(new.rule)
        if abs(last - before) <= _SAME_THRESHOLD * last or abs(new.slope) <= _EXACT:
            break
        fit = fit_with_threshold(problem, nu, new.rule.tightness, (before + last) / 2)
        old, new = (old if (fit.slope > 0) == (new.slope > 0) else new), fit
    return _flatter(old, new).rule


@called
def _root_between(
    problem: TeacherProblem, nu: float, old: TeacherFit, new: TeacherFit, accuracy: float
) -> Rule:
    """The minimum between two fits whose slopes differ in sign, by the Pegasus method."""
    weight = old.slope
    for _ in range(_MOST_STEPS):
        before, last = old.rule.tightness, new.rule.tightness
        has_only_sign = max(abs(old.slope), abs(new.slope)) == 1  # so the interval is halved
        narrow = abs(last - before) <= (_EXACT if has_only_sign else accuracy) * last
        if narrow and accuracy == _EXACT and not has_only_sign:
            return _root_in_threshold(problem, nu, old, new)
        if narrow or abs(new.slope) <= accuracy:
            break
        tightness = last + (before - last) * (new.slope / (new.slope - weight))
        if has_only_sign or max(before, last) > 4 * min(before, last):
            tightness = sqrt(before) * sqrt(last)
        if abs(tightness - last) < _EXACT / 2 * last:
            tightness = last * (1 + (_EXACT if before > last else -_EXACT) / 2)
        fit = fit_at(problem, nu, tightness)
        if (fit.slope > 0) != (new.slope > 0):
            old, weight = new, new.slope
        else:
            weight *= new.slope / (new.slope + fit.slope)
        new = fit
    return _flatter(old, new).rule


@called
def _downhill(problem: TeacherProblem, nu: float, tightness: float, accuracy: float) -> Rule:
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
def _descended(problem: TeacherProblem, nu: float, tightness: float) -> Minimum:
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
def _are_alike(one: TeacherFit, other: TeacherFit) -> bool:
    """Whether the same degrees are on, and the same ones unshrunk. Else Y has a kink between."""
    return one.rule.degrees_on == other.rule.degrees_on and one.unshrunk == other.unshrunk


@inlined
def _closer_to_kink(
    problem: TeacherProblem, nu: float, left: TeacherFit, right: TeacherFit
) -> tuple[TeacherFit, TeacherFit]:
    """Two fits from `left` to `right`, whose slopes differ in sign if there is a minimum between.

    Where some degrees all but fill the width, Y can fall at both ends, and yet rise briefly just
    before a kink. Halving the interval towards the kink finds that.
    """
    while left.slope < 0 and right.slope < 0 and not _are_alike(left, right):
        low, high = left.rule.tightness, right.rule.tightness
        if high < _LOOSEST_KINK or high - low < _CLOSEST_TO_KINK * high:
            break
        middle = fit_at(problem, nu, (low + high) / 2)
        is_before = middle.slope < 0 and not _are_alike(middle, right)
        left, right = (middle, right) if is_before else (left, middle)
    return left, right


@inlined
def _beside(
    problem: TeacherProblem, nu: float, fit: TeacherFit, step: float, rising: bool
) -> TeacherFit:
    """The fit at a relative step in ε."""
    return fit_at(problem, nu, fit.rule.tightness * (1 + step if rising else 1 / (1 + step)))


@inlined
def _is_plain(
    problem: TeacherProblem, nu: float, minimum: TeacherFit, step: float, rising: bool
) -> bool:
    """Whether, at a step from a minimum, Y is not flat and seems to have had no kink."""
    end = _beside(problem, nu, minimum, step, rising)
    return _are_alike(end, minimum) and (end.slope if rising else -end.slope) > _FLAT * step


@inlined
def _first_step(problem: TeacherProblem, nu: float, minimum: TeacherFit, rising: bool) -> float:
    """A small part of the plain stretch beside a minimum.

    A degree can switch on and off again within that stretch, so the step itself is tested too.
    """
    reach, part = _MOST_REACH, _STEP_GROWTH - 1
    while reach > _LEAST_REACH and not (
        _is_plain(problem, nu, minimum, reach, rising)
        and _is_plain(problem, nu, minimum, reach * part, rising)
    ):
        reach /= 4
    return reach * part


@inlined
def _is_last(problem: TeacherProblem, nu: float, fit: TeacherFit, rising: bool) -> bool:
    """Whether the scan can stop, since no minimum lies further that way."""
    tightness, slope = fit.rule.tightness, fit.slope
    if rising:  # the strongest degree alone has one minimum
        is_alone = tightness * nu >= degree_at(problem, 1).per_mode
        return tightness > _TIGHTEST or (is_alone and slope > 0)
    # A minimum has 2θ = ε (ē + 2ν), and ē is below the highest r. Here θ is twice that.
    is_too_high = threshold_of(fit.rule) > tightness * (degree_at(problem, 0).per_mode + 2 * nu)
    return tightness > _TIGHTEST or slope == -1 or is_too_high


@called
def _lowest_around(problem: TeacherProblem, start: Minimum) -> Minimum:
    """The lowest of the minima in ε at the ν of `start`."""
    best, nu, (strongest, rho, _) = start, start.nu, degree_at(problem, 0)
    if strongest < 2 * nu or problem.psi1 < rho / 2:  # no degree is near to being unshrunk
        return best
    minimum = fit_at(problem, nu, start.rule.tightness)
    for rising in (False, True):
        step = _first_step(problem, nu, minimum, rising)
        old = TeacherFit(minimum.rule, 0.0, minimum.unshrunk)
        for _ in range(_MOST_STEPS):
            if _is_last(problem, nu, old, rising):
                break
            new = _beside(problem, nu, old, step, rising)
            left, right = (old, new) if rising else (new, old)
            left, right = _closer_to_kink(problem, nu, left, right)
            if left.slope < 0 < right.slope:
                other = _minimum_of(problem, _root_between(problem, nu, left, right, _EXACT))
                best = _lower(best, other)
            old, step = new, min(step * _STEP_GROWTH, _LONGEST_STEP)
    return best


@inlined
def _is_noiseless(problem: TeacherProblem, nu: float) -> bool:
    """Whether ν is as good as 0 beside every degree."""
    return nu <= INFINITESIMAL * degree_at(problem, len(problem.degrees) - 2).per_mode


@inlined
def _fill_noiseless(problem: TeacherProblem, shares: Floats, scales: Floats) -> float:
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
def _fill_minimum(problem: TeacherProblem, best: Minimum, shares: Floats, scales: Floats) -> None:
    """Fill tₖ, and μₖ²/λ = ρ t/(s a b).

    The unused parts a = 1 − g/ψ₁ and b = 1 − g/ψ₂ would cancel near 0, so they come from the
    conditions of a minimum. At a corner the degrees that are on fill the width exactly.
    """
    rule, load = best.rule, load_of(problem, best.rule)
    theta, unexplained = threshold_of(rule), problem.noise
    is_corner = load.rank == problem.psi1 and load.h < 16 * ROUNDING * load.rank
    for k in range(len(problem.degrees) - 1):
        degree = degree_at(problem, k)
        if k < rule.degrees_on:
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
    for k in range(rule.degrees_on):
        scales[k] = scales[k] / (a * b) if shares[k] > 0 else 0.0


@called
def fill_best(problem: TeacherProblem, shares: Floats, scales: Floats) -> float:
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
            best = _lower(best, other)
        if not _is_noiseless(problem, best.nu):
            _fill_minimum(problem, best, shares, scales)
            return best.error
    return _fill_noiseless(problem, shares, scales)
