import pytest

from tests.engine.support import contents
from tests.engine.toy import sweep, toy_plan


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store.zarr"


@pytest.fixture
def log(tmp_path):
    return tmp_path / "started.log"


@pytest.fixture
def undisturbed(tmp_path_factory):
    """The files of a toy sweep that nothing went wrong with."""

    def files(**options):
        return contents(sweep(toy_plan(**options), tmp_path_factory.mktemp("undisturbed")))

    return files


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        from rfr_sweep.kernels.cuda import require_gpu

        try:
            require_gpu()
        except ValueError as reason:
            pytest.skip(str(reason))
