"""The default place for tiles: Dask's threads in this process."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from threading import Event, Semaphore

import dask.threaded

from rfr_sweep.api.plan import Plan
from rfr_sweep.engine.computing import rehearse
from rfr_sweep.engine.executors.base import Executor, Listener, TilePlanner, require_device
from rfr_sweep.engine.tile import Outcome
from rfr_sweep.store.files import Storage
from rfr_sweep.store.parts import Tiles
from rfr_sweep.store.scratch import release_scratch
from rfr_sweep.text import counted

_TILES_PER_GRAPH = 2048


class Threads(Executor):
    def __init__(self, workers: int) -> None:
        self.workers = workers
        self._stages: dict[int, str] = {}  # of the tiles in hand

    def __str__(self) -> str:
        return f"{counted(self.workers, 'thread')} on this machine"

    def check(self, storage: Storage, probe: str, device: str) -> None:
        require_device(device)

    def rehearse(self, trial: Plan) -> None:
        rehearse(trial)

    def awaited(self) -> str:
        stages = Counter(self._stages.copy().values()).items()
        return " and ".join(f"{counted(n, 'tile')} to {what}" for what, n in stages) or "the store"

    def run(self, plan_tile: TilePlanner, tiles: Tiles, listener: Listener) -> None:
        cores, stopping = Semaphore(self.workers), Event()

        def run_tile(tile: int) -> Outcome | None:
            with cores:
                if stopping.is_set():
                    return None
                self._stages[tile] = "be computed and written"
                finish = plan_tile(tile).stage()
            self._stages[tile] = "reach the disk"
            outcome = finish()
            del self._stages[tile]
            return outcome

        after_each_task = (None, None, None, lambda key, outcome, *_: listener(outcome), None)
        # The extra threads only wait for the disk, while the cores go on to the next tiles.
        pool, queue = ThreadPoolExecutor(2 * self.workers, "rfr-sweep"), map(int, tiles)
        try:
            # One graph of all the tiles would take memory in proportion to the sweep.
            while batch := list(islice(queue, max(_TILES_PER_GRAPH, 64 * self.workers))):
                graph = {("tile", tile): (partial(run_tile, tile),) for tile in batch}
                dask.threaded.get(graph, list(graph), pool=pool, callbacks=[after_each_task])
        finally:
            stopping.set()
            pool.shutdown(cancel_futures=True)  # nothing is written after this returns
            release_scratch()
