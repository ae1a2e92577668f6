"""Buffers that outlive a tile. Fresh memory costs about as much as the kernel that fills it."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


class Scratch:
    def __init__(self) -> None:
        self._buffers: dict[str, NDArray[np.uint8]] = {}

    def array(self, name: str, shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
        """An unfilled array, valid until the next request for `name`."""
        size = prod(shape) * np.dtype(dtype).itemsize
        if len(self._buffers.get(name, ())) < size:
            self._buffers[name] = np.empty(size, np.uint8)
        return self._buffers[name][:size].view(dtype).reshape(shape)


_idle: list[Scratch] = []


@contextmanager
def borrowed_scratch() -> Iterator[Scratch]:
    try:
        scratch = _idle.pop()
    except IndexError:
        scratch = Scratch()
    yield scratch
    _idle.append(scratch)


def release_scratch() -> None:
    _idle.clear()
