"""Boxes with gaps: any choice of indices along each axis, and all their combinations."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.store.runs import as_slice
from rfr_sweep.store.shards import copy_in_cache
from rfr_sweep.store.tiling import Shape

Picks = tuple[NDArray[np.intp], ...]  # the ascending indices along each axis


def boxes_of(mask: NDArray[np.bool_], order: list[int]) -> list[Picks]:
    """Boxes that cover each true cell once, and no other. They are widest along the last axes.

    `order` lists all the axes.

    >>> mask = np.array([[0, 1], [1, 1], [0, 1]], bool)
    >>> [[picks.tolist() for picks in box] for box in boxes_of(mask, [0, 1])]
    [[[0, 2], [1]], [[1], [0, 1]]]
    """
    back, mask = np.argsort(order), mask.transpose(order)
    return [tuple(box[axis] for axis in back) for box in _boxes(unrepeated(mask), mask.shape)]


def unrepeated(array: NDArray[Any]) -> NDArray[Any]:
    """With a length of 1 along the axes to which `array` was only broadcast."""
    index: Any = (*(slice(None if stride else 1) for stride in array.strides), ...)
    return array[index]


def _boxes(mask: NDArray[np.bool_], shape: Shape) -> Iterator[Picks]:
    """Of `mask`, broadcast to `shape`."""
    if mask.all():
        yield tuple(map(np.arange, shape))
    elif mask.ndim:
        rows = mask.reshape(len(mask), -1)
        is_left = rows.any(axis=1)
        while is_left.any():
            first = is_left.argmax()
            is_alike = (rows == rows[first]).all(axis=1)
            is_left &= ~is_alike
            picks = np.flatnonzero(np.broadcast_to(is_alike, shape[:1]))
            yield from ((picks, *rest) for rest in _boxes(mask[first, ...], shape[1:]))


def picked(array: NDArray[Any], box: Picks) -> NDArray[Any]:
    """The cells of `array` in `box`. Any further axes stay whole."""
    view, uneven = _sliced(array, box)
    for axis in uneven:
        view = view.take(box[axis], axis)
    return view


def put(array: NDArray[Any], box: Picks, values: NDArray[Any]) -> None:
    """Set the cells of `array` in `box`."""
    view, uneven = _sliced(array, box)
    if uneven:
        front, mesh = range(len(uneven)), np.ix_(*(box[axis] for axis in uneven))
        np.moveaxis(view, uneven, front)[mesh] = np.moveaxis(values, uneven, front)
    else:
        copy_in_cache(view, values)


def _sliced(array: NDArray[Any], box: Picks) -> tuple[NDArray[Any], list[int]]:
    """A view that is cut where the picks are evenly spaced, which is quick, and the other axes."""
    cuts = list(map(as_slice, box))
    index: Any = (*(cut or slice(None) for cut in cuts), ...)
    return array[index], [axis for axis, cut in enumerate(cuts) if cut is None]
