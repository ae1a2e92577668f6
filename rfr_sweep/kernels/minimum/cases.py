"""What the scan and the walk ask of a model's curves, with the cases of the paper's model.

Another model adds a case to each function here, and to `load_curves`.
"""

from typing import NamedTuple

from rfr_sweep.kernels.minimum.results import Optima
from rfr_sweep.kernels.simd.lanes import Lanes, whole_vectors
from rfr_sweep.theory.curves.curve import AnyCurve, AnyPlace, Curve, place_at
from rfr_sweep.theory.curves.fixed_shape import FixedShape
from rfr_sweep.theory.curves.fixed_variance import FixedVariance
from rfr_sweep.theory.jit import ByType, called, inlined
from rfr_sweep.theory.optimum import Candidate, Position
from rfr_sweep.theory.risk import Factors

_KINDS = FixedVariance, FixedShape


class OnOneCurve(NamedTuple):
    curve: AnyCurve
    positions: Lanes[Position]


class OnOwnCurves(NamedTuple):
    curves: Lanes[AnyCurve]
    positions: Lanes[Position]


Sites = OnOneCurve | OnOwnCurves
Locating = tuple[Sites, Lanes[AnyPlace], int]  # the places to fill, and how many


@inlined
def _one_curve(sites: OnOneCurve, lane: int) -> AnyCurve:
    return sites.curve


@inlined
def _own_curve(sites: OnOwnCurves, lane: int) -> AnyCurve:
    return sites.curves[lane]


curve_at = ByType(
    {OnOneCurve: _one_curve, OnOwnCurves: _own_curve}, "(sites, lane) → the lane's curve."
)


@called
def _locate_directly(kind: Curve, task: Locating) -> None:
    sites, places, count = task
    for i in range(whole_vectors(count)):
        places[i] = place_at(curve_at(sites, i), sites.positions[i])


@inlined
def _own_slopes(curve: Curve, end: tuple[float, Factors]) -> Factors:
    return end[1]


@inlined
def _leave(curve: Curve, task: tuple[Lanes[Candidate], range, Optima]) -> None:
    pass


locate = ByType(
    dict.fromkeys(_KINDS, _locate_directly),
    "(any of the curves, (sites, places, count)): `place_at` for the first `count` lanes.",
)
locate_for_error = ByType(
    locate.cases, "As `locate`, but the places need only serve the test error."
)
deciding_slopes = ByType(
    dict.fromkeys(_KINDS, _own_slopes),
    "(curve, (layer, slopes at the linear end)) → those that say whether that end competes.",
)
finish_winners = ByType(
    dict.fromkeys(_KINDS, _leave),
    "(curve, (winners, the curve's lanes, outputs)): a model's last word on its winners.",
)
