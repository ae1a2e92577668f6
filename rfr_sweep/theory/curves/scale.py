"""What the variance and the ridge mean for a curve. The CPU's and the GPU's kernels share this."""

from rfr_sweep.theory.jit import inlined

FREE_VARIANCE = 0.0


@inlined
def curve_parameter(lam: float, variance: float) -> float:
    """k = λ/v at a fixed variance. With the scale free it is q = 0, a linear activation's."""
    return lam / variance if variance > FREE_VARIANCE else 0.0


@inlined
def shape_unit(lam: float, variance: float) -> float:
    """What a winner's μ₁² and μ★² are per unit of. With the scale free, λ only sets that scale."""
    return variance if variance > FREE_VARIANCE else lam if lam > 0 else 1.0
