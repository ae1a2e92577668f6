"""Opening a store."""

import os

import xarray as xr

from rfr_sweep.errors import InputError

FORMAT_VERSION = 1


def open_store(store: str | os.PathLike[str]) -> xr.Dataset:
    """Open a store lazily, without Dask."""
    try:
        dataset = xr.open_zarr(os.fspath(store), chunks=None, consolidated=True)
    except (OSError, ValueError) as error:
        raise InputError(f"{store} is not an rfr-sweep store: {error}") from None
    version = dataset.attrs.get("format_version")
    if not isinstance(version, int):
        raise InputError(f"{store} is not an rfr-sweep store")
    if version > FORMAT_VERSION:
        raise InputError(f"{store} has format {version}: upgrade rfr-sweep to read it")
    return dataset
