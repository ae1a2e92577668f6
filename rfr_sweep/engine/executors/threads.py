"""Where tiles run, and the default place: Dask's threads in this process."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice

import dask.threaded
import numpy as np
from numpy.typing import NDArray

from rfr_sweep.engine.progress import counted
from rfr_sweep.engine.tile import Outcome, TileJob
from rfr_sweep.store.scratch import release_scratch
from rfr_sweep.store.storage import Storage

Tiles = NDArray[np.intp]
JobMaker = Callable[[int], TileJob]
Listener = Callable[[Outcome], None]

_TILES_PER_GRAPH = 2048


class Executor(ABC):
    @abstractmethod
    def check(self, storage: Storage, probe: str, device: str) -> None:
        """Refuse workers that could not do the work. The driver has written the file `probe`."""

    @abstractmethod
    def run(self, make_job: JobMaker, tiles: Tiles, listener: Listener) -> None:
        """Run each tile once. `listener` is called on this thread, and stops all by raising."""


class Threads(Executor):
    def __init__(self, workers: int) -> None:
        self.workers = workers

    def __str__(self) -> str:
        return f"{counted(self.workers, 'thread')} on this machine"

    def check(self, storage: Storage, probe: str, device: str) -> None:
        require_device(device)

    def run(self, make_job: JobMaker, tiles: Tiles, listener: Listener) -> None:
        def run_tile(tile: int) -> Outcome:
            return make_job(tile).run()

        after_each_task = (None, None, None, lambda key, outcome, *_: listener(outcome), None)
        pool, queue = ThreadPoolExecutor(self.workers, "rfr-sweep"), map(int, tiles)
        try:
            # One graph of all the tiles would take memory in proportion to the sweep.
            while batch := list(islice(queue, max(_TILES_PER_GRAPH, 64 * self.workers))):
                graph = {("tile", tile): (partial(run_tile, tile),) for tile in batch}
                dask.threaded.get(graph, list(graph), pool=pool, callbacks=[after_each_task])
        finally:
            pool.shutdown(cancel_futures=True)  # nothing is written after this returns
            release_scratch()


def require_device(device: str) -> None:
    if device == "cuda":
        from rfr_sweep.kernels.cuda import require_gpu

        require_gpu()
