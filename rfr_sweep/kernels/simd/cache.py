"""Compiling a kernel on first use, and keeping the machine code between processes.

Numba's own cache misses edits to a callee in another file, and its two files can disagree after
a kill. Here an entry is one checksummed file, renamed into place, and named by a hash of all the
kernel sources, the compiler and the CPU. If anything is wrong with it, the kernel is compiled.
"""

import hashlib
import logging
import os
import sys
import uuid
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import cast

import llvmlite
import numba
import numpy as np
from platformdirs import user_cache_path

import rfr_sweep
from rfr_sweep.kernels.simd.compiler import OPTIONS, internals
from rfr_sweep.theory.jit import F
from rfr_sweep.variables import Phase, Scaling

CACHE_VARIABLE = "RFR_SWEEP_CACHE"
_PACKAGE = Path(rfr_sweep.__file__).parent
_DIGEST_BYTES = hashlib.sha256().digest_size


def kernel(function: F) -> F:
    """Compile a loop that Python calls. It releases the GIL, and starts no threads of its own."""
    if internals is None:
        return cast(F, numba.njit(function, nogil=True, **OPTIONS))
    entries = _Entries(f"{function.__module__}.{function.__qualname__}")
    return cast(F, internals.shelved(function, entries, nogil=True, **OPTIONS))


def cache_folder() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or user_cache_path("rfr-sweep"))


def _sources_digest() -> str:
    sources = [path for name in ("theory", "kernels") for path in (_PACKAGE / name).rglob("*.py")]
    digest = hashlib.sha256(repr([*Phase, *Scaling]).encode())  # all that they compile in besides
    for source in sorted(sources):
        digest.update(source.relative_to(_PACKAGE).as_posix().encode() + source.read_bytes())
    return digest.hexdigest()


# Taken at import, so that it describes the code in memory even if the files are edited later.
_SOURCES = _sources_digest()


@cache
def _toolchain() -> tuple[object, ...]:
    options = (numba.config.OPT, numba.config.LOOP_VECTORIZE, numba.config.BOUNDSCHECK)
    return (sys.version, numba.__version__, llvmlite.__version__, np.__version__, repr(options))


class _Entries:
    """The files of one kernel."""

    def __init__(self, name: str) -> None:
        self._name = name

    def _path(self, key: object) -> Path:
        digest = hashlib.sha256(repr((_SOURCES, _toolchain(), self._name, key)).encode())
        return cache_folder() / f"{self._name.rpartition('.')[2]}-{digest.hexdigest()[:32]}.kernel"

    def read(self, key: object) -> bytes | None:
        with suppress(OSError, RuntimeError):  # no entry, or no home folder
            entry = self._path(key).read_bytes()
            digest, payload = entry[:_DIGEST_BYTES], entry[_DIGEST_BYTES:]
            if hashlib.sha256(payload).digest() == digest:
                return payload
        logging.getLogger(__name__).info("Kernels are compiled on first use. This takes a while...")
        return None

    def write(self, key: object, payload: bytes) -> None:
        with suppress(OSError, RuntimeError):  # without a cache, each process compiles
            path = self._path(key)
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            partial = path.with_suffix(f".{uuid.uuid4().hex}.partial")
            try:
                partial.write_bytes(hashlib.sha256(payload).digest() + payload)
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)
