"""What the scan and the walk ask of a model's curves, with the cases of the paper's model.

Another model adds a case to each function here, and to `load_curves`.
"""

from rfr_sweep.kernels.minimum.results import Optima
from rfr_sweep.kernels.simd.lanes import Lanes, whole_vectors
from rfr_sweep.theory.curves.curve import AnyCurve, AnyPlace, Curve, place_at
from rfr_sweep.theory.curves.fixed_shape import FixedShape
from rfr_sweep.theory.curves.fixed_variance import FixedVariance
from rfr_sweep.theory.jit import ByType, called, inlined
from rfr_sweep.theory.optimum import Candidate, Position
from rfr_sweep.theory.risk import Factors

_KINDS = FixedVariance, FixedShape


# Each lane's curve and its position on that, the places to fill, and how many
Locating = tuple[Lanes[AnyCurve], Lanes[Position], Lanes[AnyPlace], int]


@called
def _locate_directly(kind: Curve, task: Locating) -> None:
    curves, positions, places, count = task
    for i in range(whole_vectors(count)):
        places[i] = place_at(curves[i], positions[i])


@inlined
def _own_slopes(curve: Curve, end: tuple[float, Factors]) -> Factors:
    return end[1]


@inlined
def _leave(curve: Curve, task: tuple[Lanes[Candidate], range, Optima]) -> None:
    pass


locate = ByType(
    dict.fromkeys(_KINDS, _locate_directly),
    "(any of the curves, Locating): `place_at` for the first `count` lanes.",
)
deciding_slopes = ByType(
    dict.fromkeys(_KINDS, _own_slopes),
    "(curve, (layer, slopes at the linear end)) → those that say whether that end competes.",
)
finish_winners = ByType(
    dict.fromkeys(_KINDS, _leave),
    "(curve, (winners, the curve's lanes, outputs)): a model's last word on its winners.",
)
