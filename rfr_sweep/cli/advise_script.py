"""The lines of scikit-learn that build the advised model. They repeat the measurement exactly."""

from pathlib import Path

from rfr_sweep.api.advice import Advice
from rfr_sweep.tables.options import Reading

_CENTRE = "StandardScaler(with_std=False)"
# scikit-learn loses a column's digits beside a large offset, and takes a tiny row for 0.
_SHIFT = "FunctionTransformer(partial(np.add, -X[0]))"
_RESIZE = "FunctionTransformer(partial(np.multiply, 1 / (np.ptp(X, axis=0).max() or 1)))"
# The steps before the features, and what multiplies the weights, for each scale.
_SCALINGS = {
    "global": ([_SHIFT, _CENTRE], " / (np.sqrt((X - X[0]).var(axis=0).mean()) or 1)"),
    "columns": ([_SHIFT, "StandardScaler()"], ""),
    "sphere": ([_SHIFT, _CENTRE, _RESIZE, "Normalizer()"], " * np.sqrt(X.shape[1])"),
    "none": ([], ""),
}

_SCRIPT = """\
import numpy as np, rfr_sweep
from functools import partial
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, StandardScaler

table = rfr_sweep.read_table({path!r}, {options})
X, y = table.x, table.y
sigma = rfr_sweep.Activation.named("{activation}").function
W = Normalizer().transform(np.random.default_rng({weights_seed}).standard_normal(({width}, {d}))).T

def fit(X, y, lam):
    pipeline = make_pipeline(
        FunctionTransformer(table.encode),
        FunctionTransformer(partial(np.clip, a_min=X.min(axis=0), a_max=X.max(axis=0))),{steps}
        FunctionTransformer(partial(np.dot, b=W{factor})),
        FunctionTransformer(sigma),
        Ridge(alpha=len(y) * {width} * lam / {d}, fit_intercept=False),
    )
    return TransformedTargetRegressor(pipeline, transformer={centre}).fit(X, y)

order = np.random.default_rng({seed}).permutation(len(y))
train, test = order[:{n_train}], order[-{n_test}:]
measured = np.mean((fit(X[train], y[train], {checked_lam:.6g}).predict(X[test]) - y[test]) ** 2)
print(measured)  # {measured:.4g}
model = fit(X, y, {lam:.6g})  # on all the rows; predict takes a DataFrame of the file's columns"""


def script(advice: Advice, path: Path, reading: Reading) -> str:
    """The user's texts go in by their `repr`, so they stay text."""
    trial, leader = advice.trial, advice.leader
    steps, factor = _SCALINGS[trial.source.scale]
    return _SCRIPT.format(
        path=str(path),
        options=", ".join(f"{key}={value!r}" for key, value in reading.given().items()),
        activation=leader.activation,
        seed=trial.seed,
        weights_seed=trial.weights_seed,
        width=trial.width,
        d=trial.source.d,
        factor=factor,
        steps="".join(f"\n        {step}," for step in steps),
        centre=_CENTRE if trial.source.is_centred else None,
        n_train=trial.n_train,
        n_test=trial.n_test,
        checked_lam=leader.lam,
        measured=leader.measured.mean,
        lam=advice.lam,
    )
