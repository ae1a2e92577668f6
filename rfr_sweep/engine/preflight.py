"""A spec, its store and its workers, with every check that changes nothing."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from rfr_sweep.engine.estimate import bytes_on_disk, bytes_per_worker
from rfr_sweep.engine.executors.job_memory import fitted_to_memory
from rfr_sweep.engine.reuse import Reuse
from rfr_sweep.errors import InputError
from rfr_sweep.machine import available_cores, available_memory, worker_overhead
from rfr_sweep.numeric import read_count
from rfr_sweep.spec.cluster_table import QueueOptions
from rfr_sweep.spec.reading import Spec
from rfr_sweep.store.creation import bytes_to_be_deleted, store_to_resume
from rfr_sweep.store.files import Storage
from rfr_sweep.store.manifest import check_resumable, known_faults
from rfr_sweep.store.overlap import Overlap
from rfr_sweep.store.parts import ArrayPart, Tiles
from rfr_sweep.store.store import Inventory, Store
from rfr_sweep.store.tiling import USUAL_TILES, TileLimits, Tiling, choose_tiling
from rfr_sweep.text import counted, format_bytes

_MOST_WORKERS = 4096


@dataclass(frozen=True)
class RunLimits:
    tiles: TileLimits = USUAL_TILES
    tiles_read_back: int = 512  # of earlier runs, for the summary
    bytes_read_again: int = 2**28  # of the latest shards, which a resume checks
    connect_seconds: float = 10
    paused_seconds: float = 30  # for Dask workers that are short of memory to recover
    memory: Callable[[], int] = available_memory


@dataclass(frozen=True)
class RunOptions:
    """What a run is told beside its spec. `client`, `workers` and `part` go before [cluster]."""

    client: Any = None  # a Dask client or cluster, a scheduler's address or a scheduler file
    workers: int | None = None
    overwrite: bool = False
    limits: RunLimits = field(default_factory=RunLimits)
    part: ArrayPart | None = None
    reuse: Storage | None = None  # an earlier store, whose points are copied

    def __post_init__(self) -> None:
        if self.client is not None and self.workers is not None:
            raise InputError("give workers (on this machine) or a scheduler or client, not both")
        if self.workers is not None:
            read_count("workers", self.workers, _MOST_WORKERS)
        if self.part and self.client is not None:
            raise InputError("a part runs on this machine: give it no scheduler or client")
        if self.part and self.overwrite:
            raise InputError(
                "a part cannot overwrite, since each would delete the others' tiles. Remove the "
                "store first, or choose another."
            )

    def share(self, tiling: Tiling) -> Tiles | None:
        """The tiles of this run, or None for all."""
        return self.part.share(tiling) if self.part else None


@dataclass(frozen=True)
class Sweep:
    """A spec, and how much of this run's share the store held when the run began."""

    spec: Spec
    options: RunOptions
    tiling: Tiling
    existing: Store | None
    inventory: Inventory
    reuse: Reuse | None

    @classmethod
    def checked(cls, spec: Spec, storage: Storage | None, options: RunOptions) -> "Sweep":
        if options.client is not None or options.workers is not None or options.part:
            spec = replace(spec, cluster=None)
        reuse = Reuse.of(options.reuse, spec, storage) if options.reuse else None
        existing = store_to_resume(spec, storage, options.overwrite) if storage else None
        if existing is None:
            tiling = choose_tiling(spec.plan, spec.dtype, options.limits.tiles, spec.digits)
            share = (options.part or ArrayPart(0, 1)).share(tiling)
            return cls(spec, options, tiling, None, Inventory.empty(share), reuse)
        inventory, attrs = (
            existing.inventory(options.share(existing.tiling)),
            existing.root()["attributes"],
        )
        if len(inventory.missing) or (options.part and not attrs.get("complete")):
            check_resumable(attrs, spec.plan, str(storage))
        # The store keeps its own tiling, whatever this version would choose.
        return cls(spec, options, existing.tiling, existing, inventory, reuse)

    @property
    def overlap(self) -> Overlap | None:
        return self.reuse.overlap if self.reuse else None

    @property
    def worker_bytes(self) -> int:
        return bytes_per_worker(self.spec.plan, self.tiling, self.overlap is not None)

    @property
    def is_local(self) -> bool:
        return self.options.client is None and self.spec.cluster is None

    @property
    def advice(self) -> list[str]:
        plan = self.spec.plan
        faults = known_faults(self.existing.root()["attributes"], plan) if self.existing else []
        notes = [f"This store holds a result that has since been corrected: {f}." for f in faults]
        notes += plan.task.caveats(plan.inputs.variables)
        return [f"Note: {note}" for note in (*plan.task.advice(plan.inputs.variables), *notes)]

    @property
    def lattice(self) -> str:
        sizes = self.spec.plan.sizes.items()
        return " x ".join(f"{size} {dim}" for dim, size in sizes) or "no axes"

    @cached_property
    def points_left(self) -> int:
        return self.tiling.points_in(self.inventory.missing)

    def __str__(self) -> str:
        plan = self.spec.plan
        points, tiles = counted(plan.points, "point"), counted(self.tiling.tiles, "tile")
        part = self.options.part
        share = f", of which part {part} has {len(self.inventory.tiles):,}" if part else ""
        return f"{plan.task.name}: {points} ({self.lattice}) in {tiles}{share}"

    def queue(self) -> QueueOptions | None:
        """The spec's batch jobs, if they can hold this sweep."""
        if self.spec.cluster is None:
            return None
        return fitted_to_memory(self.spec.cluster, self.worker_bytes, len(self.inventory.missing))

    def local_workers(self) -> int:
        """By default one a core, as far as the memory allows."""
        overhead, free = worker_overhead(), self.options.limits.memory()
        each = self.worker_bytes + overhead
        # While one thread compresses and writes, another keeps the GPU busy.
        cores = max(available_cores(), 2 if self.spec.plan.device == "cuda" else 1)
        wanted = int(self.options.workers or max(1, min(cores, free // each)))
        workers = max(1, min(wanted, len(self.inventory.missing)))
        if workers * each > free:
            raise InputError(
                f"{counted(workers, 'worker')} of {format_bytes(each)} would not fit in the "
                f"{format_bytes(free)} of memory that is available"
                + (" under this process's ulimit, beside the libraries" if overhead else "")
            )
        return workers

    def check_disk(self, storage: Storage) -> None:
        if (free := storage.free_bytes()) is None:
            return
        free += 0 if self.existing or self.options.part else bytes_to_be_deleted(storage)
        points = self.points_left if self.existing else self.spec.plan.points
        needed = bytes_on_disk(self.spec.plan, self.tiling, points, free)
        if needed > free:
            raise InputError(
                f"the sweep needs about {format_bytes(needed)} of disk space, and {storage} has "
                f"{format_bytes(free)} free. Ask for fewer outputs or digits = 4, or "
                "choose another disk."
            )
