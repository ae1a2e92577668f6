"""The phase at λ > 0 and a fixed variance without a search, where neither end is a local minimum.

The least value is then inside the curve, and the phase is `nonlinear` wherever that is.
"""

from rfr_sweep.theory.curves.ridgeless_phase import OPEN
from rfr_sweep.theory.jit import inlined
from rfr_sweep.theory.risk import Factors, objective_of
from rfr_sweep.theory.search.roots import Question
from rfr_sweep.variables import Phase

_NONLINEAR = int(Phase.NONLINEAR)
_MODERATE = 1e30  # beyond this a search may overflow or underflow, and only it can tell its phase


@inlined
def phase_from_ends(question: Question, at_linear_end: Factors, at_origin: Factors) -> int:
    """`nonlinear` if the `stretched_slopes` show O falling inwards from both ends, or else OPEN."""
    curve, layer, weights = question
    is_inside = (objective_of(at_linear_end, weights) > 0) & (objective_of(at_origin, weights) < 0)
    is_moderate = (weights.nu < _MODERATE) & (min(layer, curve.t_end) > 1 / _MODERATE)
    return _NONLINEAR if is_inside & is_moderate else OPEN
