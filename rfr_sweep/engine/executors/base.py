"""What a place that runs tiles must do."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from rfr_sweep.api.plan import Plan
from rfr_sweep.engine.tile import Outcome, PlannedTile
from rfr_sweep.store.files import Storage
from rfr_sweep.store.parts import Tiles

TilePlanner = Callable[[int], PlannedTile]
Listener = Callable[[Outcome], None]


class Executor(ABC):
    @abstractmethod
    def check(self, storage: Storage, probe: str, device: str) -> None:
        """Refuse workers that could not do the work. The driver has written the file `probe`."""

    @abstractmethod
    def rehearse(self, trial: Plan) -> None:
        """Have the workers compute these few points, and so compile what the tiles need."""

    @abstractmethod
    def awaited(self) -> str:
        """What a run that makes no progress is waiting for. Another thread asks."""

    @abstractmethod
    def run(self, plan_tile: TilePlanner, tiles: Tiles, listener: Listener) -> None:
        """Run each tile once. `listener` is called on this thread, and stops all by raising."""


def require_device(device: str) -> None:
    if device == "cuda":
        from rfr_sweep.kernels.cuda import require_gpu

        require_gpu()
