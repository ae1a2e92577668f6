"""From one point's inputs to its proved phase, and bounds on its least objective."""

from collections.abc import Iterator, Mapping
from functools import reduce
from math import inf, nan, nextafter
from threading import Lock
from typing import NamedTuple

from flint import arb, ctx, fmpq, fmpq_poly

from rfr_sweep.proof.curves import Curve, ExactProblem, fixed_variance, free_scale, ridgeless, slope
from rfr_sweep.proof.roots import Root, roots
from rfr_sweep.variables import Phase

_PRECISIONS = [256 << doublings for doublings in range(8)]  # in bits
_ENOUGH_BITS = 64
_PRECISION_LOCK = Lock()  # python-flint has one precision for the whole process


class Verdict(NamedTuple):
    phase: Phase
    proved: bool
    objective_low: float
    objective_high: float
    t: float
    margin: float


class ExactCandidate(NamedTuple):
    phase: Phase
    place: fmpq | Root


def prove(point: Mapping[str, float]) -> Verdict:
    """Each float stands for its exact value. Without a `variance` the scale is free.

    `psi1` is always given, and a `ratio` matters only where both ψ are infinite.
    """
    psi1, psi2, lam, ratio = point["psi1"], point["psi2"], point["lam"], point.get("ratio", 1)
    is_limit = lam == 0 and psi1 == psi2
    if psi1 == 0 or (is_limit and (psi2 < inf or ratio == 1)):
        return Verdict(Phase.UNDEFINED, False, nan, nan, nan, nan)
    alpha, f_star_sq = _exact(point["alpha"]), _exact(point["f_star"]) ** 2
    noise = _exact(point["tau"]) ** 2 + f_star_sq
    nu = _inverse(point["snr"]) if "snr" in point else noise / _exact(point["f1"]) ** 2
    f1_sq = noise / nu if "snr" in point else _exact(point["f1"]) ** 2
    problem = ExactProblem(_inverse(psi1), _inverse(psi2), nu, alpha)
    if lam == 0:
        curve = ridgeless(problem, *((_inverse(ratio), fmpq(1)) if is_limit else problem[:2]))
    elif "variance" in point:
        curve = fixed_variance(problem, _exact(lam) / _exact(point["variance"]))
    else:
        curve = free_scale(problem)
    rivals = list(candidates(curve))
    if lam > 0 and "variance" not in point:
        rivals = [ExactCandidate(Phase.LINEAR, place) for _, place in rivals]
    verdict = _judged(curve, rivals, f1_sq, (1 - alpha) * f_star_sq)
    # With F₁ = 0 all activations tie. At α = 1, t = 0 wins at every ψ, and so in the limit too.
    if f1_sq == 0 or (is_limit and alpha < 1 and _ends_level(curve, verdict.phase)):
        return verdict._replace(proved=False, margin=0.0)
    return verdict


def candidates(curve: Curve) -> Iterator[ExactCandidate]:
    """Both ends, and every local minimum between them, in the order of t."""
    x, y = slope(curve)
    zeros = x * x - y * y * curve.w if x else y  # wherever O′ = 0; and 0 itself if O is constant

    def falls(t: fmpq) -> bool:
        """The larger term of x + y √w has its sign."""
        return (x(t) if x and zeros(t) > 0 else y(t)) < 0

    yield ExactCandidate(Phase.PURELY_NONLINEAR, fmpq(0))
    for root in roots((zeros or fmpq_poly(1)).numer() * curve.cubic.numer(), curve.top):
        if curve.cubic(root.after) < 0:
            yield ExactCandidate(Phase.LINEAR, root)
            return
        if falls(root.before) and not falls(root.after):
            yield ExactCandidate(Phase.NONLINEAR, root)
    if curve.d(curve.top):  # or else O rises to a pole
        yield ExactCandidate(Phase.LINEAR, curve.top)


def _judged(curve: Curve, rivals: list[ExactCandidate], scale: fmpq, shift: fmpq) -> Verdict:
    """Raise the precision until one candidate is clearly the lowest, or a tie has outlasted it."""
    for bits in _PRECISIONS:
        with _PRECISION_LOCK, ctx.workprec(bits):
            places, values = zip(*(_enclosed(curve, rival.place) for rival in rivals), strict=True)
            least = reduce(arb.min, values)
            best = max(i for i, value in enumerate(values) if not value > least)
            gaps = {i: value - least for i, value in enumerate(values) if i != best}
            phase = rivals[best].phase
            others = [scale * gap for i, gap in gaps.items() if rivals[i].phase != phase]
            total = scale * least + shift
            verdict = Verdict(
                phase,
                all(gap > 0 for gap in others),
                _rounded_down(total),
                _rounded_up(total),
                float(places[best]),
                min(map(_rounded_down, others), default=inf),
            )
            if all(ball.rel_accuracy_bits() >= _ENOUGH_BITS for ball in (least, *gaps.values())):
                break
    return verdict


def _enclosed(curve: Curve, place: fmpq | Root) -> tuple[arb, arb]:
    """t and O."""
    if isinstance(place, Root):
        t = place.ball()
        p, q, d, e, w = (part.numer()(t) / part.denom() for part in curve[:5])
    else:
        t, (p, q, d, e, w) = arb(place), (arb(part(place)) for part in curve[:5])
    return t, (p + q * w.sqrt()) / (d + e * w.sqrt())


def _ends_level(curve: Curve, phase: Phase) -> bool:
    """If a limit is level at its lowest end, the terms that vanish in it decide the phase."""
    end = {Phase.PURELY_NONLINEAR: fmpq(0), Phase.LINEAR: curve.top}.get(phase)
    return end is not None and slope(curve)[1](end) == 0


def _rounded_down(ball: arb) -> float:
    """A float at or below a number that is in the ball and not negative."""
    if not ball > 0:
        return 0.0
    bound = float(ball.lower())
    while not arb(bound) <= ball:
        bound = nextafter(bound, -inf)
    return bound


def _rounded_up(ball: arb) -> float:
    if not ball.is_finite():
        return inf
    bound = float(ball.upper())
    while not arb(bound) >= ball:
        bound = nextafter(bound, inf)
    return bound


def _exact(value: float) -> fmpq:
    return fmpq(*value.as_integer_ratio())


def _inverse(value: float) -> fmpq:
    return fmpq(0) if value == inf else 1 / _exact(value)
