"""Running a sweep from Python."""

from collections.abc import Mapping
from typing import Any

import xarray as xr

from rfr_sweep.engine.preflight import Placement, Sweep
from rfr_sweep.engine.progress import Reporter
from rfr_sweep.engine.steps import Driver
from rfr_sweep.spec.reading import SpecSource, read_spec
from rfr_sweep.store.storage import Location, storage_at
from rfr_sweep.store.store import open_store


def run(
    spec: SpecSource,
    store: Location,
    client: Any = None,
    *,
    workers: int | None = None,
    overwrite: bool = False,
    device: str | None = None,
    storage_options: Mapping[str, Any] | None = None,
    quiet: bool = False,
) -> xr.Dataset:
    """Sweep `spec`, a TOML file or a dict, into the Zarr store at a path or an fsspec URL.

    The same call again resumes an unfinished store. The tiles run on `client` (a Dask client, a
    scheduler's address or its file), or on `workers` threads of this machine, or on the spec's
    [cluster], or by default on all cores. Returns the store, opened lazily.

    >>> import tempfile
    >>> import rfr_sweep as rfr
    >>> spec = {"psi1": {"log": [2, 8], "num": 3}, "psi2": 3, "lam": 0, "snr": 1}
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     rfr.run(spec, f"{folder}/first.zarr", quiet=True).phase.values.tolist()
    [1, 1, 2]
    """
    checked, storage = read_spec(spec, device), storage_at(store, storage_options)
    sweep = Sweep.plan(checked, Placement(client, workers), storage, overwrite)
    Driver(sweep, storage, overwrite, Reporter(quiet)).run()
    return open_store(store, storage_options)
