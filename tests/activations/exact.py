"""Gaussian moments by mpmath, told where the kinks and jumps are."""

import mpmath as mp


def exact_moments(function, breaks=(), jumps=False):
    """μ₀, μ₁, μ★, E|σ′| and √Eσ′². `breaks` lists the kinks, jumps and turning points."""
    with mp.workdps(25):
        breaks = [mp.mpf(point) for point in breaks]
        edges = sorted({mp.mpf(-16), mp.mpf(-4), mp.mpf(0), mp.mpf(4), mp.mpf(16), *breaks})

        def mean(term):
            return mp.quad(lambda x: term(x) * mp.npdf(x), edges, method="gauss-legendre")

        def slope(x):
            return mp.diff(function, x)

        mu0, mu1 = mean(function), mean(lambda x: x * function(x))
        mu_star = mp.sqrt(mean(lambda x: (function(x) - mu0 - mu1 * x) ** 2))
        gap = mp.mpf(10) ** -22
        heights = sum(abs(function(x + gap) - function(x - gap)) * mp.npdf(x) for x in breaks)
        norm1 = mean(lambda x: abs(slope(x))) + heights
        norm2 = mp.inf if jumps else mp.sqrt(mean(lambda x: slope(x) ** 2))
        return tuple(float(mp.chop(value, 1e-20)) for value in (mu0, mu1, mu_star, norm1, norm2))


def _turning_point(function, near):
    with mp.workdps(25):
        return mp.findroot(lambda x: mp.diff(function, x), near)


def _gelu(x):
    return x * mp.ncdf(x)


def _silu(x):
    return x / (1 + mp.exp(-x))


# The arguments of exact_moments for each named activation.
NAMED = {
    "linear": (lambda x: x,),
    "relu": (lambda x: max(x, 0),),
    "leaky_relu": (lambda x: max(x, x / 100),),
    "elu": (lambda x: x if x > 0 else mp.expm1(x),),
    "gelu": (_gelu, [_turning_point(_gelu, -0.75)]),
    "silu": (_silu, [_turning_point(_silu, -1.3)]),
    "softplus": (lambda x: mp.log1p(mp.exp(x)),),
    "tanh": (mp.tanh,),
    "sigmoid": (lambda x: 1 / (1 + mp.exp(-x)),),
    "erf": (mp.erf,),
    "abs": (abs,),
    "sign": (mp.sign, [0], True),
    "step": (lambda x: mp.mpf(x > 0), [0], True),
    "sin": (mp.sin, [(k + 0.5) * mp.pi for k in range(-4, 4)]),
    "quadratic": (lambda x: x * x,),
}
