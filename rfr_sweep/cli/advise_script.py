"""The lines of scikit-learn that build the advised model. They repeat the measurement exactly."""

from rfr_sweep.api.advice import Advice
from rfr_sweep.tables.csv_file import CsvFile

_CENTRE = "StandardScaler(with_std=False)"
# The steps before the features, and what multiplies the weights, for each scale.
_SCALINGS = {
    "global": (f"{_CENTRE}, ", " / np.sqrt(X.var(axis=0).mean())"),
    "columns": ("StandardScaler(), ", ""),
    "sphere": (f"{_CENTRE}, Normalizer(), ", " * np.sqrt(X.shape[1])"),
    "none": ("", ""),
}

_SCRIPT = """\
import numpy as np, pandas as pd, rfr_sweep
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, StandardScaler

table = pd.read_csv({path!r}, {options}).dropna(how="all")
X, y = table.drop(columns={no_inputs}).to_numpy(float), table[{target}].to_numpy(float)
sigma = rfr_sweep.Activation.named("{activation}").function
W = Normalizer().transform(np.random.default_rng({weights_seed}).standard_normal(({width}, {d}))).T

def fit(X, y, lam):
    weights = W{factor}
    ridge = Ridge(alpha=len(y) * {width} * lam / {d}, fit_intercept=False)
    steps = {steps}FunctionTransformer(lambda x: sigma(x @ weights)), ridge
    model = TransformedTargetRegressor(make_pipeline(*steps), transformer={centre})
    return model.fit(X, y)

order = np.random.default_rng({seed}).permutation(len(y))
train, test = order[:{n_train}], order[-{n_test}:]
measured = np.mean((fit(X[train], y[train], {checked_lam:.6g}).predict(X[test]) - y[test]) ** 2)
print(measured)  # {measured:.4g}
model = fit(X, y, {lam:.6g})  # on all the rows"""


def script(advice: Advice, table: CsvFile) -> str:
    """The path is the only text of the user's in it. Columns go by their numbers."""
    trial, leader, columns = advice.trial, advice.leader, table.columns
    steps, factor = _SCALINGS[trial.source.scale]
    return _SCRIPT.format(
        path=str(table.path),
        options=", ".join(f"{key}={value!r}" for key, value in table.options.items()),
        no_inputs=sorted([columns.target, *columns.left_out]),
        target=columns.target,
        activation=leader.activation,
        seed=trial.seed,
        weights_seed=trial.weights_seed,
        width=trial.width,
        d=trial.source.d,
        factor=factor,
        steps=steps,
        centre=_CENTRE if trial.source.is_centred else None,
        n_train=trial.n_train,
        n_test=trial.n_test,
        checked_lam=leader.lam,
        measured=leader.measured.mean,
        lam=advice.lam,
    )
