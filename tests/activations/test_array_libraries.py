"""JAX and PyTorch evaluate and differentiate the simplest activations."""

import subprocess
import sys

import numpy as np
import pytest

from rfr_sweep import Activation, simplest_activation
from rfr_sweep.errors import InputError

X = np.linspace(-3, 3, 14)
FUNCTIONS = [simplest_activation(1, *moments) for moments in [(0.5, 1), (0.5, 1, 1), (1, 0, 1)]]
every_shape = pytest.mark.parametrize("function", FUNCTIONS, ids=lambda f: type(f).__name__)


def assert_agrees(function, values, slopes):
    np.testing.assert_allclose(values, function(X), atol=1e-5)
    np.testing.assert_allclose(slopes, (function(X + 1e-6) - function(X - 1e-6)) / 2e-6, atol=1e-5)


@every_shape
def test_jax_compiles_and_differentiates_it(function):
    jax = pytest.importorskip("jax")
    values, slopes = jax.jit(jax.vmap(jax.value_and_grad(function)))(jax.numpy.asarray(X))
    assert_agrees(function, values, slopes)
    assert function(jax.numpy.ones(2, "bfloat16")).dtype == "bfloat16"
    np.testing.assert_allclose(function(jax.numpy.int8(100)), function(100), rtol=1e-6)


@every_shape
def test_pytorch_differentiates_it(function):
    torch = pytest.importorskip("torch")
    x = torch.nn.Parameter(torch.tensor(X, dtype=torch.float32))
    values = function(x)
    values.sum().backward()
    assert values.dtype == torch.float32
    assert_agrees(function, values.detach(), x.grad)


@every_shape
def test_numpy_works_in_double_precision(function):
    assert function(X.astype(np.float32)).dtype == function(np.float32(2)).dtype == np.float64


def test_neither_library_is_imported():
    program = (
        "import sys, rfr_sweep; rfr_sweep.simplest_activation(1, 1)([1]);"
        "sys.exit(bool({'jax', 'torch'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_functions_and_modules_of_pytorch_are_activations():
    torch = pytest.importorskip("torch")
    pairs = [
        (torch.tanh, "tanh"),
        (torch.nn.GELU(), "gelu"),
        (torch.nn.ReLU(inplace=True), "relu"),
        (lambda x: x * torch.sigmoid(x), "silu"),
        (leaky := torch.nn.PReLU(init=0.01), "leaky_relu"),
    ]
    for function, name in pairs:
        found, named = Activation.from_function(function), Activation.named(name)
        assert (found.mu1, found.mu_star) == pytest.approx((named.mu1, named.mu_star), rel=1e-8)
        np.testing.assert_allclose(found.function(X), named.function(X), rtol=1e-7)
    assert leaky.weight.dtype == torch.float32
    with pytest.raises(InputError, match=r"wrap it, as in lambda x: f\(torch.as_tensor"):
        Activation.from_function(lambda x: leaky(x))
    with pytest.warns(UserWarning, match="single precision"):
        Activation.from_function(lambda x: leaky(torch.as_tensor(x).float()).detach().numpy())
