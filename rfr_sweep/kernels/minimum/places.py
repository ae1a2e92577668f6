"""Finding the states at many positions at once, which is most of a search's arithmetic."""

from typing import Any, NamedTuple

from rfr_sweep.kernels.simd.lanes import Lanes, whole_vectors
from rfr_sweep.theory.curves.curve import AnyCurve, AnyPlace, Curve, place_at
from rfr_sweep.theory.curves.fixed_shape import FixedShape
from rfr_sweep.theory.curves.fixed_variance import FixedVariance
from rfr_sweep.theory.jit import ByType, inlined
from rfr_sweep.theory.optimum import Position
from rfr_sweep.theory.search.roots import Guess


class OnOneCurve(NamedTuple):
    curve: AnyCurve
    positions: Lanes[Position]


class OnOwnCurves(NamedTuple):
    minima: Lanes[Any]  # each has a `question`, and so a curve
    guesses: Lanes[Guess]


Sites = OnOneCurve | OnOwnCurves


@inlined
def _on_one_curve(sites: OnOneCurve, lane: int) -> tuple[AnyCurve, Position]:
    return sites.curve, sites.positions[lane]


@inlined
def _on_own_curve(sites: OnOwnCurves, lane: int) -> tuple[AnyCurve, Position]:
    return sites.minima[lane].question.curve, sites.guesses[lane].position


site_at = ByType(
    {OnOneCurve: _on_one_curve, OnOwnCurves: _on_own_curve},
    "(sites, lane) → the lane's curve, and its position on that.",
)


@inlined
def _locate_directly(kind: Curve, task: tuple[Sites, Lanes[AnyPlace], int]) -> None:
    sites, places, count = task
    for i in range(whole_vectors(count)):
        curve, position = site_at(sites, i)
        places[i] = place_at(curve, position)


locate = ByType(
    dict.fromkeys((FixedVariance, FixedShape), _locate_directly),
    "(any of the curves, (sites, places, count)): `place_at` for the first `count` lanes.",
)
