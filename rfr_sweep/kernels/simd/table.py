"""From inputs that broadcast in any way to the table of curves and settings that kernels see."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.kernels.simd.batches import Settings
from rfr_sweep.theory.setting import F1, SNR, SNR_UNSCALED
from rfr_sweep.variables import SETTING_AXES, Arrays, Floats


def setting_inputs(inputs: Arrays) -> tuple[int, list[Floats]]:
    """The kind of signal, and the signal, τ, F★ and α. An SNR without τ leaves risks unscaled."""
    kind = F1 if "f1" in inputs else SNR if "tau" in inputs else SNR_UNSCALED
    signal = inputs["f1" if kind == F1 else "snr"]
    noise = [inputs.get(name, np.zeros((1,) * signal.ndim)) for name in ("tau", "f_star")]
    return kind, [signal, *noise, inputs["alpha"]]


def varying_axes(arrays: Iterable[NDArray[Any]]) -> set[int]:
    return {axis for array in arrays for axis, size in enumerate(array.shape) if size > 1}


@dataclass(frozen=True)
class Table:
    """Rows run over every axis along which the curve changes, and columns over the others."""

    shape: tuple[int, ...]
    row_axes: tuple[int, ...]
    column_axes: tuple[int, ...]

    @classmethod
    def of(cls, inputs: Arrays) -> "Table":
        shape = np.broadcast_shapes(*(array.shape for array in inputs.values()))
        rows = varying_axes(array for name, array in inputs.items() if name not in SETTING_AXES)
        return cls(shape, tuple(sorted(rows)), tuple(i for i in range(len(shape)) if i not in rows))

    @property
    def rows(self) -> int:
        return prod(self.shape[axis] for axis in self.row_axes)

    @property
    def columns(self) -> int:
        return prod(self.shape[axis] for axis in self.column_axes)

    def per_row(self, array: NDArray[Any] | float) -> Floats:
        return self._flat(array, self.row_axes)

    def per_point(self, array: NDArray[Any]) -> Floats:
        return self._flat(array, self.row_axes + self.column_axes)

    def per_column(self, array: NDArray[Any]) -> Floats:
        return self._flat(array, self.column_axes)

    def settings(self, inputs: Arrays) -> Settings:
        kind, arrays = setting_inputs(inputs)
        same_in_all_rows = varying_axes(arrays).isdisjoint(self.row_axes)
        axes = self.column_axes if same_in_all_rows else self.row_axes + self.column_axes
        signal, tau, f_star, alpha = (self._flat(array, axes) for array in arrays)
        return Settings(signal, kind, tau, f_star, alpha, self.columns)

    @contextmanager
    def flat(self, out: Arrays) -> Iterator[Arrays]:
        """`out` as flat arrays in the table's order. They are views wherever the orders agree."""
        views = {name: self.in_table_order(array) for name, array in out.items()}
        copies = {
            name: np.empty(v.shape, v.dtype) for name, v in views.items() if not v.flags.carray
        }
        yield {name: array.reshape(-1) for name, array in (views | copies).items()}
        for name, copy in copies.items():
            views[name][...] = copy

    def in_table_order(self, array: NDArray[Any]) -> NDArray[Any]:
        own_axes = range(len(self.shape), array.ndim)
        return array.transpose(*self.row_axes, *self.column_axes, *own_axes)

    def _flat(self, array: NDArray[Any] | float, axes: tuple[int, ...]) -> Floats:
        shape = tuple(size if axis in axes else 1 for axis, size in enumerate(self.shape))
        full = np.asarray(array, np.float64)
        full = full if full.shape == shape else np.broadcast_to(full, shape)
        # Numba would compile again for a read-only array.
        return np.require(self.in_table_order(full), requirements=["C", "W"]).reshape(-1)


def wanted(fields: Iterable[str], flat: Arrays) -> tuple[NDArray[Any], ...]:
    """The arrays for a kernel's outputs, with an empty one for each that is not wanted."""
    return tuple(flat.get(name, np.empty(0, "i1" if name == "phase" else "f8")) for name in fields)
