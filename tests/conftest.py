import pytest


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        from rfr_sweep.kernels.cuda import require_gpu

        try:
            require_gpu()
        except ValueError as reason:
            pytest.skip(str(reason))
