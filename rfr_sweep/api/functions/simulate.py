"""Finite models, drawn, trained and measured."""

from collections.abc import Iterable

from rfr_sweep.activations import ActivationLike
from rfr_sweep.api.planning import public
from rfr_sweep.tables.examples import Data
from rfr_sweep.tables.options import ColumnNames, MissingValues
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
    teacher: ActivationLike | None = None,
    repeats: int = 5,
    seed: int = 0,
    init: str = "sphere",
    data: Data | None = None,
    target: str | int | None = None,
    drop: ColumnNames | None = None,
    missing: MissingValues | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    test_fraction: float | None = None,
    scale: str | None = None,
    outputs: Iterable[str] | None = None,
    threads: int | None = None,
) -> None:
    """Train models with N = ψ₁d features on n = ψ₂d points, and measure them, `repeats` times.

    Repeats are independent. Within one, all points of the same `d` share their random numbers.

    Parameters:
        activation: a name, an `Activation`, a function, or a list of them.
            One that has only its moments is realised as a quadratic.
        d: the dimension of the inputs. With `data` it is the number of columns.
        psi1, ratio, psi2: the width and the amount of data, as in `optimize`.
        lam: the ridge λ. 0 is the ridgeless limit.
        snr, f1, tau, f_star: the signal and the noise, as in `optimize`. By default τ = 1, F★ = 0.
        f2: adds a quadratic part of exactly that root mean square to the target.
        spectrum: makes the inputs Gaussian. Its eigenspaces share out the d dimensions.
        teacher: the target, as in `optimize`. Powers stand for a polynomial in one direction.
        repeats: how many models are drawn at each point.
        seed: of all the random numbers.
        init: how the weights are drawn: "sphere", "xavier" or "kaiming".
        data: your own rows, in place of the synthetic target: (X, y), (X, y, X_test, y_test), the
            path of an .npz file with arrays of those names, or a table as in `read_table`. Without
            `psi2`, a model trains on all the rows that are not held out.
        target, drop, missing, encoding, header: how a table is read, as in `read_table`.
        test_fraction: the share of the rows that each repeat holds out, 0.2 by default, unless
            `data` has a test set.
        scale: how X is scaled, after X and y are centred on their training means: by one number
            ("global", the default), by column ("columns") or by row ("sphere"). "none" leaves both
            as they are. "auto" takes "global" or "columns", whichever predicts the lower error.
        outputs: the names of the results to compute, in place of the default ones.
        threads: the most cores to use.

    Returns:
        A Dataset over the inputs' dimensions and `repeat`, with each model's `test_error`,
        `sensitivity`, `train_error`, `weight_norm` and `gradient_norm`. The coordinates `N` and
        `n_train` have the whole numbers of features and of rows that were used.

    >>> import rfr_sweep as rfr
    >>> runs = rfr.simulate("relu", d=50, psi1=2, psi2=6, lam=[0, 0.1], snr=5, repeats=3)
    >>> runs.test_error.dims, int(runs.N), int(runs.n_train)
    (('lam', 'repeat'), 100, 300)

    On your own rows:

    >>> import numpy as np
    >>> x = np.random.default_rng(0).normal(size=(100, 5))
    >>> runs = rfr.simulate("linear", data=(x, x[:, 0]), psi1=2, lam=0)
    >>> int(runs.n_train), bool(runs.test_error.max() < 1e-20)
    (80, True)
    """
