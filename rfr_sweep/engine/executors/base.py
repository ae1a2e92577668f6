"""What a place that runs tiles must do."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.engine.tile import Outcome, TileJob
from rfr_sweep.store.storage import Storage

Tiles = NDArray[np.intp]
JobMaker = Callable[[int], TileJob]
Listener = Callable[[Outcome], None]


class Executor(ABC):
    @abstractmethod
    def check(self, storage: Storage, probe: str, device: str) -> None:
        """Refuse workers that could not do the work. The driver has written the file `probe`."""

    @abstractmethod
    def run(self, make_job: JobMaker, tiles: Tiles, listener: Listener) -> None:
        """Run each tile once. `listener` is called on this thread, and stops all by raising."""


def require_device(device: str) -> None:
    if device == "cuda":
        from rfr_sweep.kernels.cuda import require_gpu

        require_gpu()
