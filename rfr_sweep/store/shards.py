"""Zarr's chunk and shard encodings, without Zarr.

Zarr's own writer does most of its work on one thread, at a fraction of the compressor's speed.
Here the copy, the compression and the checksum run on the caller's thread, without the GIL.
"""

import struct
from collections.abc import Iterator
from io import BytesIO
from math import prod
from os import SEEK_END
from typing import Any, BinaryIO, NamedTuple

import google_crc32c
import numpy as np
from numcodecs import VLenUTF8, blosc
from numpy.typing import NDArray

from rfr_sweep.store.rounding import round_in_place
from rfr_sweep.store.scratch import Scratch
from rfr_sweep.store.tiling import Shape, StoredArray, blocks_in, whole_blocks
from rfr_sweep.variables import OUTPUTS


class _Compressor(NamedTuple):
    name: str
    # A reader needs neither the level nor the size of the blocks. A store's metadata, which a
    # resume compares, has `declared_level` and leaves the size open.
    declared_level: int
    level: int
    block_bytes: int  # 0 leaves it to Blosc


_FAST = _Compressor("lz4", 5, 1, 0)
_SMALL = _Compressor("zstd", 1, 1, 2**17)  # only rounded floats repay this slower one
_CRC = struct.Struct("<I")
_ABSENT = 2**64 - 1
_CACHE_BYTES = 2**17
_LITTLE_ENDIAN = {"name": "bytes", "configuration": {"endian": "little"}}

# Blosc's own threads would share one lock, and could order a chunk's blocks differently.
blosc.use_threads = False


class DamagedError(Exception):
    """A file is not what was written."""


def chunk_codecs(dtype: np.dtype[Any], is_rounded: bool = False) -> list[dict[str, Any]]:
    """What `encode_chunk` does, as Zarr metadata."""
    if is_text(dtype):
        return [{"name": "vlen-utf8", "configuration": {}}, {"name": "crc32c"}]
    name, level, _, _ = _SMALL if is_rounded else _FAST
    options = {"cname": name, "clevel": level, "shuffle": "shuffle", "blocksize": 0}
    return [
        _LITTLE_ENDIAN if dtype.itemsize > 1 else {"name": "bytes"},
        {"name": "blosc", "configuration": {"typesize": dtype.itemsize, **options}},
        {"name": "crc32c"},
    ]


def shard_codecs(array: StoredArray) -> list[dict[str, Any]]:
    """What `encode_shard` does, as Zarr metadata."""
    codecs = chunk_codecs(np.dtype(array.dtype), bool(array.digits))
    if not array.shape:  # Zarr cannot read a sharded scalar
        return codecs
    options = {
        "chunk_shape": list(array.chunk),
        "codecs": codecs,
        "index_codecs": [_LITTLE_ENDIAN, {"name": "crc32c"}],
        "index_location": "end",
    }
    return [{"name": "sharding_indexed", "configuration": options}]


def is_text(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "OTU"


def encode_chunk(values: NDArray[Any], is_rounded: bool = False) -> bytes:
    if is_text(values.dtype):
        return _with_checksum(bytes(VLenUTF8().encode(values.astype(object).ravel())))
    return _with_checksum(compressed(values, is_rounded))


def compressed(values: NDArray[Any], is_rounded: bool = False) -> bytes:
    name, _, level, block_bytes = _SMALL if is_rounded else _FAST
    return bytes(blosc.compress(values.ravel(), name.encode(), level, blosc.SHUFFLE, block_bytes))


def decode_chunk(content: bytes, data_type: str) -> NDArray[Any]:
    body = without_checksum(content)
    try:
        if data_type == "string":
            return VLenUTF8().decode(body)
        return np.frombuffer(blosc.decompress(body), data_type)
    except (RuntimeError, TypeError, ValueError):
        raise DamagedError("it cannot be decoded") from None


def encode_shard(
    array: StoredArray, values: NDArray[Any], scratch: Scratch, is_rounded: bool = False
) -> Iterator[bytes]:
    """The pieces of the file. `values` is smaller at the lattice's edges, and may get rounded."""
    if array.digits and not is_rounded:
        round_in_place(values.ravel("K"), array.digits)
    pieces = (encode_chunk(row, bool(array.digits)) for row in as_chunks(array, values, scratch))
    if not array.shape:
        yield from pieces
        return
    spans = np.empty((prod(blocks_in(values.shape, array.chunk)), 2), "<u8")
    offset = 0
    for number, piece in enumerate(pieces):
        yield piece
        spans[number] = offset, len(piece)
        offset += len(piece)
    index = np.full((*blocks_in(array.shard, array.chunk), 2), _ABSENT, "<u8")
    used = index[_corner(blocks_in(values.shape, array.chunk))]
    used[...] = spans.reshape(used.shape)
    yield _with_checksum(index.tobytes())


class ShardFile:
    """Reads a shard: its chunks, then an index of their places. A scalar's is one bare chunk.

    Whatever is read and is not as it was written raises DamagedError.
    """

    def __init__(self, array: StoredArray, file: BinaryIO) -> None:
        self.array, self._file, grid = array, file, blocks_in(array.shard, array.chunk)
        index_size = 16 * prod(grid) + _CRC.size if array.shape else 0
        self._chunk_bytes = file.seek(0, SEEK_END) - index_size
        if self._chunk_bytes < 0:
            raise DamagedError("it is too short to hold its index")
        self._spans = np.array([0, self._chunk_bytes], "<u8")  # each chunk's start and size
        if array.shape:
            index = self._checked(self._chunk_bytes, index_size)
            self._spans = np.frombuffer(index, "<u8").reshape(*grid, 2)
        spans = self._spans.reshape(-1, 2)
        self._used = spans[spans[:, 0] != _ABSENT]
        if int(self._used[:, 1].sum()) != self._chunk_bytes:
            raise DamagedError("its length differs from what its index says")

    def chunk(self, position: Shape) -> NDArray[Any] | None:
        """The cells of one chunk, or None if the file leaves it out, as beyond the lattice."""
        start, size = self._spans[position].tolist()
        if start == _ABSENT:
            return None
        cells = blosc.decompress(self._checked(start, size))
        return np.frombuffer(cells, self.array.dtype).reshape(self.array.chunk)

    def compressed_chunks(self) -> list[bytes]:
        """All the chunks, in their order. This checks every byte of the file."""
        return [self._checked(start, size) for start, size in self._used.tolist()]

    def _checked(self, start: int, size: int) -> bytes:
        self._file.seek(start)
        return without_checksum(self._file.read(size))


def decode_cells(array: StoredArray, content: bytes) -> NDArray[Any]:
    """All the cells of a shard, with the fill that pads its edges, in the order of its chunks."""
    chunks = ShardFile(array, BytesIO(content)).compressed_chunks()
    return np.frombuffer(b"".join(map(blosc.decompress, chunks)), array.dtype)


def without_checksum(content: bytes) -> bytes:
    body = content[: -_CRC.size]
    if not body or content[-_CRC.size :] != _CRC.pack(google_crc32c.value(body)):
        raise DamagedError("a checksum fails")
    return body


def _with_checksum(body: bytes) -> bytes:
    return body + _CRC.pack(google_crc32c.value(body))


def as_chunks(array: StoredArray, values: NDArray[Any], scratch: Scratch) -> NDArray[Any]:
    """One row a chunk, in the stored dtype."""
    values = _padded(values, whole_blocks(values.shape, array.chunk), scratch)
    grid, rank = blocks_in(values.shape, array.chunk), values.ndim
    source = values.reshape([n for pair in zip(grid, array.chunk, strict=True) for n in pair])
    by_chunk = [*range(0, 2 * rank, 2), *range(1, 2 * rank, 2)]
    chunks = source.transpose(by_chunk)
    if not chunks.flags.c_contiguous or chunks.dtype != array.dtype:
        chunks = scratch.array("chunks", chunks.shape, array.dtype)
        with np.errstate(over="ignore", under="ignore"):  # float32 rounds to inf and to 0
            copy_in_cache(chunks.transpose(np.argsort(by_chunk).tolist()), source)
    return chunks.reshape(prod(grid), prod(array.chunk))


def blank_shard(
    array: StoredArray, extent: Shape, scratch: Scratch
) -> tuple[NDArray[Any], NDArray[Any]]:
    """A buffer for `encode_shard`, padded to whole chunks, and its unfilled corner of `extent`.

    The axes that a chunk spans come last in its memory, so chunks go in and out untransposed.
    """
    shape, dtype = whole_blocks(extent, array.chunk), OUTPUTS[array.name].dtype
    order = sorted(range(len(shape)), key=lambda axis: array.chunk[axis] > 1)
    memory = scratch.array(f"shard of {array.name}", tuple(shape[axis] for axis in order), dtype)
    padded = memory.transpose(np.argsort(order).tolist())
    _fill_beyond(extent, padded)
    corner: Any = (*_corner(extent), ...)  # the ellipsis keeps a 0-d array a view
    return padded, padded[corner]


def _padded(values: NDArray[Any], shape: Shape, scratch: Scratch) -> NDArray[Any]:
    if values.shape == shape:
        return values
    padded = scratch.array("padded", shape, values.dtype)
    padded[_corner(values.shape)] = values
    _fill_beyond(values.shape, padded)
    return padded


def _fill_beyond(extent: Shape, padded: NDArray[Any]) -> None:
    for axis, size in enumerate(extent):
        padded.swapaxes(0, axis)[size:] = np.nan if padded.dtype.kind == "f" else 0


def copy_in_cache(target: NDArray[Any], source: NDArray[Any]) -> None:
    """NumPy walks a transposition in the target's order. Give it sources that stay in the cache."""
    if source.nbytes <= _CACHE_BYTES:
        target[...] = source
    elif rows := _CACHE_BYTES // source[0, ...].nbytes:
        for start in range(0, len(source), rows):
            target[start : start + rows] = source[start : start + rows]
    else:
        for target_row, source_row in zip(target, source, strict=True):
            copy_in_cache(target_row, source_row)


def _corner(shape: Shape) -> tuple[slice, ...]:
    return tuple(map(slice, shape))
