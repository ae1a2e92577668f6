import math
import pickle
from functools import partial

import cloudpickle
import mpmath as mp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rfr_sweep import Activation
from rfr_sweep.activations import NAMES
from rfr_sweep.activations.moments import Moments
from rfr_sweep.errors import InputError
from tests.activations.exact import NAMED, exact_moments

quick = settings(max_examples=25, deadline=None, derandomize=True, database=None)


def moments(activation):
    return tuple(getattr(activation, name) for name in Moments._fields)


def measured(function):
    return moments(Activation.from_function(function))


@pytest.mark.parametrize("name", NAMES)
def test_named_moments_are_exact_and_belong_to_their_function(name):
    activation, exact = Activation.named(name), exact_moments(*NAMED[name])
    assert moments(activation) == pytest.approx(exact, rel=3e-16, abs=0)
    assert measured(activation.function) == pytest.approx(exact, rel=1e-13, abs=0)


def in_place_relu(x):
    x[x < 0] = 0
    return x


CASES = {
    "clip": (lambda x: np.clip(x, -0.7, 1.3), lambda x: min(max(x, -0.7), 1.3), [-0.7, 1.3]),
    "boolean": (lambda x: x > 0.3, lambda x: mp.mpf(x > 0.3), [0.3], True),
    "scalar only": (math.tanh, mp.tanh),
    "scalar branch": (lambda x: x if x > 0 else 0, *NAMED["relu"]),
    "in place": (in_place_relu, *NAMED["relu"]),
    "fast growth": (np.exp, mp.exp),
    "0/0 at the origin": (lambda x: x / abs(x), *NAMED["sign"]),
    "cancels at the origin": (lambda x: x / (1 - np.exp(-x)), lambda x: -x / mp.expm1(-x)),
    "many jumps": (np.floor, mp.floor, range(-9, 10), True),
    "jump beside a kink": (
        lambda x: abs(x - 1.001) + (x > 1),
        lambda x: abs(x - 1.001) + (x > 1),
        [1, 1.001],
        True,
    ),
    "steep": (
        lambda x: np.tanh(300 * x - 50),
        lambda x: mp.tanh(300 * x - 50),
        [0.1, 0.15, 1 / 6, 0.18, 0.25],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_moments_match_mpmath(case):
    function, *oracle = CASES[case]
    assert measured(function) == pytest.approx(exact_moments(*oracle), rel=1e-12, abs=1e-13)


@quick
@given(corner=st.floats(-5, 5), slope=st.floats(0.1, 9), jump=st.sampled_from([0, 1e-6, 1]))
def test_a_kink_or_a_jump_may_be_anywhere(corner, slope, jump):
    def function(x):
        return (x > corner) * (slope * (x - corner) + jump)

    exact = exact_moments(function, [corner], jumps=jump > 0)
    assert measured(function) == pytest.approx(exact, rel=1e-11, abs=1e-13)


@quick
@given(slope=st.floats(-1e6, 1e6), offset=st.floats(-1e6, 1e6))
def test_an_affine_function_is_exactly_linear(slope, offset):
    activation = Activation.from_function(lambda x: slope * x + offset)
    assert activation.mu_star == 0
    rounding = 2e-15 * math.hypot(slope, offset) + 1e-300
    assert (activation.mu1, activation.mu0) == pytest.approx((slope, offset), rel=0, abs=rounding)


def test_a_tiny_nonlinear_part_survives():
    activation = Activation.from_function(lambda x: x + 1e-11 * x * x)
    assert activation.mu_star == pytest.approx(math.sqrt(2) * 1e-11, rel=1e-5, abs=0)


def test_a_large_offset_leaves_the_other_moments_alone():
    shifted = Activation.from_function(lambda x: 1e6 + np.maximum(x, 0))
    relu = Activation.named("relu")
    assert (shifted.mu1, shifted.mu_star) == pytest.approx((relu.mu1, relu.mu_star), abs=1e-11)


def test_growth_close_to_the_limit():
    activation = Activation.from_function(lambda x: math.exp(0.23 * x * x))
    assert activation.variance == pytest.approx(0.08**-0.5 - 1 / 0.54, rel=1e-12)


@pytest.mark.parametrize(
    ("power", "finite_norms"),
    [(-0.25, (False, False)), (0.3, (True, False)), (0.5, (True, False)), (0.8, (True, True))],
)
def test_a_cusp_has_the_derivative_norms_of_its_power(power, finite_norms):
    def absolute_moment(p):
        return 2 ** (p / 2) * math.gamma((p + 1) / 2) / math.sqrt(math.pi)

    mu0 = absolute_moment(power)
    norm1 = power * absolute_moment(power - 1) if finite_norms[0] else math.inf
    norm2 = power * absolute_moment(2 * power - 2) ** 0.5 if finite_norms[1] else math.inf
    exact = (mu0, 0, math.sqrt(absolute_moment(2 * power) - mu0**2), norm1, norm2)
    assert measured(lambda x: abs(x) ** power) == pytest.approx(exact, rel=1e-10)


def test_single_precision_is_measured_with_a_warning():
    with pytest.warns(UserWarning, match="single precision"):
        result = measured(lambda x: np.tanh(np.float32(x)))
    assert result == pytest.approx(moments(Activation.named("tanh")), abs=1e-6)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (np.log, "returns NaN at x = -"),
        (lambda x: np.where(x > 6, np.nan, x), "returns NaN at x = 6"),
        (math.log, "raised ValueError at x = -"),
        (lambda x: np.exp(x * x), "not square-integrable"),
        (lambda x: math.exp(x * x), "not square-integrable"),
        (lambda x: np.exp(x * x / 4), "not square-integrable"),
        (lambda x: 1 / x, "not square-integrable.* x = 0"),
        (lambda x: abs(x - 0.3) ** -0.5, "not square-integrable.* x = 0.3"),
        (lambda x: x / np.sum(x), "depends on the other points"),
        (lambda x: np.random.default_rng().normal(x), "random"),
        (lambda x: 1j * x, "one real number"),
        (lambda x: [x, x], "one real number"),
        (lambda x: None, "one real number"),
        (lambda x, y: x, "raised TypeError"),
        (3, "needs a function"),
    ],
)
def test_a_bad_function_is_refused(function, message):
    with pytest.raises(InputError, match=message):
        Activation.from_function(function)


def test_a_scalar_lambda_reaches_a_worker_and_acts_on_matrices():
    original = Activation.from_function(lambda x: max(x, 0), "ramp").scaled_to(2)
    copy = pickle.loads(cloudpickle.dumps(original))
    assert (copy.name, moments(copy)) == ("ramp", moments(original))
    factor = math.sqrt(2 / Activation.named("relu").variance)
    np.testing.assert_allclose(copy.function(np.array([[-1, 2.0]])), [[0, 2 * factor]])


def test_a_function_is_named_after_itself():
    functions = [np.tanh, partial(np.maximum, 0), lambda x: x]
    assert [Activation.from_function(f).name for f in functions] == ["tanh", "maximum", "lambda"]
