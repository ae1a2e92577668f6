"""Finite models, drawn, trained and measured."""

from collections.abc import Iterable

from rfr_sweep.activations import ActivationLike
from rfr_sweep.api.planning import public
from rfr_sweep.tables.examples import Data
from rfr_sweep.tasks.axes import SpectrumLike
from rfr_sweep.tasks.inputs import Values


@public
def simulate(
    activation: ActivationLike,
    *,
    d: Values | None = None,
    psi1: Values | None = None,
    ratio: Values | None = None,
    psi2: Values | None = None,
    lam: Values,
    snr: Values | None = None,
    f1: Values | None = None,
    tau: Values | None = None,
    f_star: Values | None = None,
    f2: Values | None = None,
    spectrum: SpectrumLike | None = None,
    repeats: int = 5,
    seed: int = 0,
    init: str = "sphere",
    data: Data | None = None,
    target: str | None = None,
    test_fraction: float | None = None,
    scale: str | None = None,
    outputs: Iterable[str] | None = None,
    threads: int | None = None,
) -> None:
    """Train models with N = ψ₁d features on n = ψ₂d points, and measure them, `repeats` times.

    The inputs are those of `evaluate`, with τ = 1 and F★ = 0 by default. `init` is "sphere",
    "xavier" or "kaiming". An activation given by its moments alone is realised as a quadratic.
    Repeats are independent. Within one, all points of the same `d` share their random numbers.

    >>> import rfr_sweep as rfr
    >>> runs = rfr.simulate("relu", d=50, psi1=2, psi2=6, lam=[0, 0.1], snr=5, repeats=3)
    >>> runs.test_error.dims, int(runs.N), int(runs.n_train)
    (('lam', 'repeat'), 100, 300)

    `f2` adds a quadratic part of exactly that root mean square to the target. With a `spectrum`,
    the inputs are Gaussian, and its eigenspaces share out the d dimensions.

    `data` replaces the synthetic target. It is (X, y), (X, y, X_test, y_test), the path of an .npz
    file with arrays of those names, or a DataFrame or a CSV file whose column `target` is y.
    Without a test set, each repeat holds out a random `test_fraction` (0.2) of the rows. Without
    `psi2`, it trains on all the others. `scale` says how X is scaled, after X and y are centred on
    their training means: by one number ("global", the default), by column ("columns") or by row
    ("sphere"). "none" leaves both as they are.

    >>> import numpy as np
    >>> x = np.random.default_rng(0).normal(size=(100, 5))
    >>> runs = rfr.simulate("linear", data=(x, x[:, 0]), psi1=2, lam=0)
    >>> int(runs.n_train), bool(runs.test_error.max() < 1e-20)
    (80, True)
    """
