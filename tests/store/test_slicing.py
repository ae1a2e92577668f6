"""The direct reader gives what Zarr gives."""

import numpy as np
import pytest
import xarray as xr

import rfr_sweep as rfr
from rfr_sweep.store.opening import open_results
from rfr_sweep.store.shards import DamagedError
from rfr_sweep.store.storage import storage_at

SPEC = {"psi1": {"log": [0.1, 100], "num": 300}, "psi2": {"log": [0.1, 100], "num": 140}, "lam": 0}


@pytest.fixture
def shard(store):
    rfr.run(
        SPEC | {"snr": [1, 2], "outputs": ["phase", "t"], "dtype": "float32"}, store, quiet=True
    )
    return min(path for path in (store / "t" / "c").rglob("*") if path.is_file())


def test_any_slice_of_a_store_with_a_missing_file(store, shard):
    rng = np.random.default_rng(0)

    def key(size):
        low, high = np.sort(rng.integers(0, size + 1, 2))
        step = int(rng.choice([1, 3, -2]))
        return [
            int(low) % size,
            slice(low, high),
            slice(None, None, step),
            rng.integers(0, size, 5),
        ][rng.integers(4)]

    for _ in range(2):
        ours, zarrs = open_results(storage_at(store)).dataset, xr.open_zarr(store, chunks=None)
        for _ in range(15):
            part = {dim: key(size) for dim, size in ours.sizes.items()}
            xr.testing.assert_equal(ours.isel(part), zarrs.isel(part))
        shard.unlink(missing_ok=True)
    assert ours.t.isnull().mean() > 0.1


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-9], lambda b: b[:50] + b"xx" + b[52:]]
)
def test_damage_is_never_read_as_values(store, shard, damage):
    shard.write_bytes(damage(shard.read_bytes()))
    with pytest.raises(DamagedError):
        open_results(storage_at(store)).dataset.t.load()
