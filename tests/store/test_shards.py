"""The hand-built shards, against Zarr's own reader."""

import io

import numpy as np
import pytest
import zarr
from hypothesis import given, settings
from hypothesis import strategies as st
from zarr.core.buffer import default_buffer_prototype

from rfr_sweep.store import shards
from rfr_sweep.store.metadata import encoding, to_bytes
from rfr_sweep.store.scratch import Scratch
from rfr_sweep.store.tiling import StoredArray

SCRATCH = Scratch()  # shared, so that stale bytes would show


def encoded(array, values):
    return b"".join(shards.encode_shard(array, values, SCRATCH))


def read_by_zarr(array, content):
    buffer = default_buffer_prototype().buffer.from_bytes
    document = encoding(array) | {"zarr_format": 3, "node_type": "array"}
    files = {"a/zarr.json": buffer(to_bytes(document)), array.key(()): buffer(content)}
    return zarr.open_array(files, path="a")[...]


@st.composite
def axes(draw):
    chunk, count = draw(st.integers(1, 4)), draw(st.integers(1, 3))
    return draw(st.integers(1, chunk * count)), chunk * count, chunk


@settings(deadline=None, derandomize=True, database=None, max_examples=60)
@given(st.lists(axes(), max_size=4), st.sampled_from(["float64", "float32", "int8"]))
def test_zarr_reads_back_any_shard(sizes, dtype):
    array = StoredArray("a", dtype, *(tuple(axis[i] for axis in sizes) for i in range(3)))
    values = np.random.default_rng(0).uniform(1, 100, array.shape)
    values = values.astype("int8") if dtype == "int8" else values
    content = encoded(array, values)
    np.testing.assert_array_equal(read_by_zarr(array, content), values.astype(dtype), strict=True)
    cells = shards.decode_cells(array, content)
    np.testing.assert_array_equal(np.sort(cells[cells > 0]), np.sort(values.astype(dtype), None))


@pytest.mark.parametrize("shape", [(128, 128, 1, 4, 8), (3, 100, 2, 4, 200), (100, 77, 1, 3, 8)])
def test_a_shard_larger_than_the_cache_is_reordered_correctly(shape):
    chunk = (min(shape[0], 128), 128, 1, 1, 1 if shape[0] > 3 else 50)
    array = StoredArray("a", "float64", shape, (chunk[0], 128, *shape[2:]), chunk)
    values = np.random.default_rng(1).normal(size=shape)
    np.testing.assert_array_equal(read_by_zarr(array, encoded(array, values)), values)


@pytest.mark.filterwarnings("error")
def test_float32_keeps_nan_and_rounds_the_extremes():
    array = StoredArray("a", "float32", (4,), (4,), (2,))
    content = encoded(array, np.array([np.nan, 1e300, -np.inf, 1e-300]))
    np.testing.assert_array_equal(read_by_zarr(array, content), [np.nan, np.inf, -np.inf, 0])


def test_every_flipped_bit_and_every_truncation_is_detected():
    array = StoredArray("a", "float64", (3, 2), (4, 4), (2, 2))
    content = encoded(array, np.arange(6.0).reshape(3, 2))
    number, size = int.from_bytes(content), len(content)
    flipped = [(number ^ 1 << bit).to_bytes(size) for bit in range(8 * size)]
    for damaged in flipped + [content[:length] for length in range(size)]:
        with pytest.raises(shards.DamagedError):
            shards.ShardFile(array, io.BytesIO(damaged)).compressed_chunks()
