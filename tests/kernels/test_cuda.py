"""What can be checked of the GPU path without a GPU. Tests marked `gpu` need a real one."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import rfr_sweep as rfr

needs_extra = pytest.mark.skipif(
    find_spec("numba_cuda") is None and not os.environ.get("CI"), reason="needs the cuda extra"
)
CALL = "import rfr_sweep as rfr; rfr.optimize(psi1=1, psi2=2, lam=0, snr=1, device={!r})"


def python(*arguments, **environment):
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=os.environ | {"NUMBA_ENABLE_CUDASIM": "0"} | environment,
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )


@needs_extra
def test_every_kernel_compiles_to_double_precision_ptx():
    run = python("-m", "tests.kernels.compile_ptx")
    assert run.returncode == 0, run.stderr
    kernels = ["assessed_points", "ridgeless_points", *["scanned_curves", "searched_points"] * 2]
    assert sorted(run.stdout.splitlines()) == [f"{name} 1 True False" for name in sorted(kernels)]


@needs_extra
def test_the_simulated_device_gives_the_results_of_the_cpu(tmp_path):
    run = python("-m", "tests.kernels.simulate_gpu", tmp_path / "s.zarr", NUMBA_ENABLE_CUDASIM="1")
    assert run.stdout.endswith("the same\n"), run.stderr


@needs_extra
def test_a_missing_gpu_is_named():
    run = python("-c", CALL.format("cuda"), CUDA_VISIBLE_DEVICES="")
    assert "InputError" in run.stderr and "needs an NVIDIA GPU" in run.stderr


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "numba_cuda", None)
    with pytest.raises(ValueError, match="needs the cuda extra"):
        rfr.evaluate("relu", psi1=1, psi2=2, lam=0, snr=1, device="cuda")


def test_the_cpu_path_imports_no_cuda():
    check = "; import sys; print([m for m in sys.modules if m.startswith(('numba.cuda', 'cuda.'))])"
    assert python("-c", CALL.format("cpu") + check).stdout == "[]\n"
