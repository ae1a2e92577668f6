import gc

import pytest

from tests.engine.support import contents
from tests.engine.toy import sweep, toy_plan

# These start first, so that no worker is left with a long file at the end. The first compiles
# nearly every kernel. The next ones need few or none, so no two workers compile the same one.
LONG_FILES = [
    "tests/tasks/test_common.py",
    "tests/engine/test_slurm.py",
    "tests/engine/test_races.py",
    "tests/engine/test_faults.py",
    "tests/kernels/test_cache.py",
    "tests/engine/test_cluster.py",
    "tests/engine/test_s3.py",
    "tests/kernels/test_cuda.py",
    "tests/theory/test_oracle.py",
    "tests/activations/test_array_libraries.py",
    "tests/atlas/test_page.py",
    "tests/explorer/test_browser.py",
    "tests/test_docs.py",
]


def pytest_collection_finish():
    """All the tests and their libraries are loaded now, so collecting garbage has become slow."""
    gc.set_threshold(50_000)


def pytest_collection_modifyitems(items):
    places = {file: place for place, file in enumerate(LONG_FILES)}
    items.sort(key=lambda item: places.get(item.nodeid.partition("::")[0], len(places)))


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
