"""The spectral models against finite ones. `experiments/models.py` has the longer runs."""

import numpy as np
import pytest

import rfr_sweep as rfr
from experiments.models import contest, sphere_gaps
from rfr_sweep.simulation.draws import Draw, Synthetic

pytestmark = pytest.mark.filterwarnings("ignore:.*effective dimension")


@pytest.mark.parametrize(
    ("d", "repeats", "sizes"),
    [
        (12, 20, [(0.4, 0.6), (0.5, 2), (2, 0.5), (1.4, 2)]),
        (24, 6, [(0.5, 2), (2, 0.5), (1.4, 2)]),
        (50, 4, [(0.3, 1.2), (1.2, 0.3)]),
    ],
)
def test_the_sphere_is_within_3_percent_where_the_limit_is_not(d, repeats, sizes):
    gaps = sphere_gaps(d, repeats, sizes)
    assert (abs(gaps["finite d"]) < 0.03 + 3 * gaps["error"]).all()
    assert (abs(gaps["d = ∞"]) > 0.03 + 3 * gaps["error"]).any()


def test_the_optimum_beats_tuned_relu_and_tuned_linear():
    found = contest(600, 600, repeats=4)
    theory, mean, error = np.array([found[name] for name in ("optimum", "relu", "linear")]).T
    np.testing.assert_allclose(theory, [0.231, 0.408, 1.050], atol=5e-4)
    assert (abs(mean - theory) < 0.03 * theory + 3 * error).all()
    assert (np.diff(mean) > 3 * (error[1:] + error[:-1])).all()


def test_pair_blocks_give_every_risk_of_a_shifted_spectrum():
    spectrum = rfr.Spectrum([16, 1], [1, 4], [1, 1], [1, 1])
    call = {"d": 60, "psi1": 5, "psi2": 3, "lam": 0.05, "f1": 1, "tau": 0.5, "spectrum": spectrum}
    names = ["test_error", "sensitivity", "train_error", "weight_norm"]
    runs = rfr.simulate(["linear", "relu"], repeats=20, outputs=names, **call)
    theory = rfr.evaluate(["linear", "relu"], outputs=names, **call)
    for name in names:
        allowed = 0.04 * theory[name] + 3 * runs[name].std("repeat") / np.sqrt(20)
        assert (abs(runs[name].mean("repeat") - theory[name]) < allowed).all(), name


def test_the_quadratic_part_has_its_power_in_every_draw():
    for repeat in range(3):
        labels = Synthetic(has_f2=True).sample(Draw(0, repeat, 3, 1, 200_000)).y_train[:, 3]
        assert (labels.mean(), labels.var()) == pytest.approx((0, 1), abs=0.01)
