"""The default place for tiles: Dask's threads in this process."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice

import dask.threaded

from rfr_sweep.engine.executors.base import Executor, JobMaker, Listener, Tiles, require_device
from rfr_sweep.engine.tile import Outcome
from rfr_sweep.store.scratch import release_scratch
from rfr_sweep.store.storage import Storage
from rfr_sweep.text import counted

_TILES_PER_GRAPH = 2048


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
