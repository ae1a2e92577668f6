from math import prod

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rfr_sweep.engine.estimate import bytes_per_worker, file_count
from rfr_sweep.errors import InputError
from rfr_sweep.spec.reading import read_spec
from rfr_sweep.store.tiling import Tiling, choose_tiling

AXES = ("psi1", "psi2", "lam", "snr", "alpha")


def planned(sizes, **keys):
    axes = {name: np.linspace(0.1, 0.9, size) for name, size in zip(AXES, sizes, strict=True)}
    plan = read_spec(axes | {"variance": 1} | keys).plan
    return plan, choose_tiling(plan, "float64")


def test_a_billion_points_make_thousands_of_files_and_a_plane_reads_its_own_cells():
    _, tiling = planned([1024, 1024, 8, 16, 8])
    assert (tiling.tile, tiling.tiles) == ((128, 128, 1, 16, 8), 512)
    assert {array.chunk for array in tiling.arrays} == {(128, 128, 1, 1, 1)}
    assert file_count(tiling) < 4000
    assert tiling.arrays[-1].name == "phase"


def test_the_device_does_not_change_the_layout():
    sizes = [300, 300, 3, 16, 8]
    assert planned(sizes)[1] == planned(sizes, device="cuda")[1]


@settings(deadline=None, derandomize=True, database=None, max_examples=150)
@given(
    st.lists(st.sampled_from([1, 2, 3, 7, 100, 129, 1000]), min_size=5, max_size=5).filter(
        lambda sizes: prod(sizes) < 2e9
    ),
    st.sampled_from([None, ["phase"], ["critical_t"], ["phase", "t", "x", "critical_t"]]),
)
def test_tiles_cover_any_lattice_once_and_have_a_sensible_size(sizes, outputs):
    plan, tiling = planned(sizes, outputs=outputs)
    tiles = np.arange(tiling.tiles)
    assert (
        sum(prod(tiling.extent(tile)) for tile in tiles) == tiling.points_in(tiles) == plan.points
    )
    assert tiling.tiles <= 1 + plan.points / 2**18
    assert bytes_per_worker(plan, tiling) < 400e6
    assert Tiling.from_json(tiling.to_json()) == tiling
    for array in tiling.arrays:
        assert not np.any(np.mod(array.shard, array.chunk))
        assert min(2**12, prod(array.shape)) <= prod(array.chunk) <= 2**14
        last = tiling.tiles - 1
        assert tiling.tile_of(array, array.key(tiling.position(last))) == last


@pytest.mark.parametrize("key", ["zarr.json", "c", "c/0", "c/9/0/0/0/0", "c/0/0/0/0/0.1f.partial"])
def test_other_files_are_no_shards(key):
    _, tiling = planned([2] * 5)
    assert tiling.tile_of(tiling.arrays[-1], f"phase/{key}") is None


SIMULATION = {"task": "simulate", "activation": "relu", "psi1": [1, 2], "psi2": 3, "snr": 1}


def test_an_expensive_task_gets_small_tiles_that_keep_its_shared_axes_whole():
    plan = read_spec(SIMULATION | {"d": 3000, "lam": [0.1, 1, 10], "repeats": 4}).plan
    assert choose_tiling(plan, "float64").tile == (1, 3, 1)


def test_too_many_tiles_are_refused():
    axis = {"linear": [1, 2], "num": 100}
    plan = read_spec(SIMULATION | {"d": 3000, "lam": 1, "psi1": axis, "repeats": 10**6}).plan
    with pytest.raises(InputError, match=r"1e\+08 tiles"):
        choose_tiling(plan, "float64")
