"""Compiling a kernel on first use, and keeping the machine code between processes.

Numba's own cache misses edits to a callee in another file, and its two files can disagree after
a kill. Here an entry is one checksummed file, renamed into place, and named by a hash of all the
kernel sources, the compiler and the CPU. If anything is wrong with it, the kernel is compiled.
"""

import hashlib
import os
import pickle
import sys
import uuid
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import llvmlite
import numba
import numpy as np
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from platformdirs import user_cache_path

import rfr_sweep
from rfr_sweep.theory.jit import OPTIONS, F

CACHE_VARIABLE = "RFR_SWEEP_CACHE"
_PACKAGE = Path(rfr_sweep.__file__).parent
_DIGEST_BYTES = hashlib.sha256().digest_size


def kernel(function: F) -> F:
    """Compile a loop that Python calls. It releases the GIL, and starts no threads of its own."""
    dispatcher: Any = numba.njit(nogil=True, **OPTIONS)(function)
    dispatcher._cache = _KernelCache(f"{function.__module__}.{function.__qualname__}")
    return cast(F, dispatcher)


def cache_folder() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or user_cache_path("rfr-sweep"))


def _sources_digest() -> str:
    sources = [path for name in ("theory", "kernels") for path in (_PACKAGE / name).rglob("*.py")]
    digest = hashlib.sha256()
    for source in [*sorted(sources), _PACKAGE / "variables.py"]:
        digest.update(source.relative_to(_PACKAGE).as_posix().encode() + source.read_bytes())
    return digest.hexdigest()


# Taken at import, so that it describes the code in memory even if the files are edited later.
_SOURCES = _sources_digest()


@cache
def _toolchain() -> tuple[object, ...]:
    options = (numba.config.OPT, numba.config.LOOP_VECTORIZE, numba.config.BOUNDSCHECK)
    return (sys.version, numba.__version__, llvmlite.__version__, np.__version__, repr(options))


class _KernelCache(NullCache):
    def __init__(self, name: str) -> None:
        self._name = name

    def _path(self, signature: Any, context: Any) -> Path:
        key = (_SOURCES, _toolchain(), context.codegen().magic_tuple(), self._name, str(signature))
        digest = hashlib.sha256(repr(key).encode()).hexdigest()
        return cache_folder() / f"{self._name.rpartition('.')[2]}-{digest[:32]}.kernel"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with suppress(OSError, RuntimeError):  # no entry, or no home folder
            entry = self._path(sig, target_context).read_bytes()
            digest, payload = entry[:_DIGEST_BYTES], entry[_DIGEST_BYTES:]
            if hashlib.sha256(payload).digest() == digest:
                target_context.refresh()
                return CompileResult._rebuild(target_context, *pickle.loads(payload))
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        payload = serialize.dumps(data._reduce())
        with suppress(OSError, RuntimeError):  # without a cache, each process compiles
            path = self._path(sig, data.target_context)
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            partial = path.with_suffix(f".{uuid.uuid4().hex}.partial")
            try:
                partial.write_bytes(hashlib.sha256(payload).digest() + payload)
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)
