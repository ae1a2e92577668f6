import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rfr_sweep import Activation, simplest_activation
from rfr_sweep.activations import NAMES
from rfr_sweep.errors import InputError

REACH_OF_CLIP = math.sqrt((math.pi - 2) / 2)  # the μ★/μ₁ of a step


def assert_has_moments(mu0, mu1, mu_star, norm):
    found = Activation.from_function(simplest_activation(mu1, mu_star, mu0, norm))
    assert (found.mu0, found.mu1, found.mu_star) == pytest.approx((mu0, mu1, mu_star), abs=1e-9)
    if norm == 1:
        assert found.derivative_norm1 == pytest.approx(abs(mu1), abs=1e-9)
    else:
        bare = Activation(mu1, mu_star)
        assert found.derivative_norm1 == pytest.approx(bare.derivative_norm1, abs=1e-9)
        assert found.derivative_norm2 == pytest.approx(bare.derivative_norm2, abs=1e-9)


@pytest.mark.parametrize("norm", [1, 2])
@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(mu0=st.floats(-3, 3), angle=st.floats(-8, 8), sign=st.sampled_from([-1, 1]))
def test_it_has_the_moments_asked_for(norm, mu0, angle, sign):
    ratio = 10**angle
    assert_has_moments(mu0, sign / math.hypot(1, ratio), ratio / math.hypot(1, ratio), norm)


@pytest.mark.parametrize("gap", [-1e-2, -1e-3, -1e-5, -1e-7, -1e-12, 0, 1e-9])
def test_the_moments_hold_where_the_clipped_line_becomes_a_step(gap):
    assert_has_moments(0.2, 1, REACH_OF_CLIP + gap, norm=1)


def test_the_shifted_relu_takes_over_where_the_clipped_line_cannot_reach():
    assert "clip" in simplest_activation(1, REACH_OF_CLIP - 1e-5, norm=1).formula
    assert "max" in simplest_activation(1, REACH_OF_CLIP + 1e-5, norm=1).formula


@pytest.mark.parametrize("name", NAMES)
def test_no_named_activation_is_simpler(name):
    named = Activation.named(name)
    assert Activation(named.mu1, named.mu_star).derivative_norm2 <= named.derivative_norm2 + 1e-15


@pytest.mark.parametrize("norm", [1, 2])
@pytest.mark.parametrize("moments", [(1, 0), (-1, 0, 2), (-0.7, 0.2, -1), (0.1, 3, 0.5), (0, 0)])
def test_the_formula_is_the_function(moments, norm):
    function, x = simplest_activation(*moments, norm=norm), np.linspace(-4, 4, 33)
    printed = eval(str(function), vars(np) | {"x": x})
    np.testing.assert_allclose(function(x), printed, rtol=1e-4, atol=1e-5, strict=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"mu1": 0, "mu_star": 1, "norm": 1}, "no activation with mu1 = 0"),
        ({"mu1": 1, "mu_star": 1, "norm": 3}, "norm must be 1 or 2"),
        ({"mu1": 1, "mu_star": -1}, "negative"),
        ({"mu1": math.inf, "mu_star": 0}, "mu1 must be one finite number, not inf"),
    ],
)
def test_impossible_requests_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        simplest_activation(**arguments)
