"""Prints a digest of each output of each task. `--record` adds those that digests.json lacks.

Most tasks go through BLAS or the C library, whose last bits depend on the processor. So this runs
in a process that uses none of their code for newer processors, and it also digests the libraries.
"""

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import scipy.linalg
import scipy.special

RECORD = Path(__file__).with_name("digests.json")


def digest(arrays):
    """Of the bits, but with one NaN and one zero."""
    plain = (np.where(np.isnan(a), np.nan, a + 0.0).astype("<f8") for a in arrays)
    return hashlib.sha256(b"".join(array.tobytes() for array in plain)).hexdigest()[:12]


def of_libraries():
    x = np.random.default_rng(0).standard_normal((60, 60))
    square, positive = x @ x.T, np.abs(x)
    return digest(
        [
            *(f(x) for f in (np.exp, np.expm1, np.tanh, np.sin, np.sum, scipy.special.erf)),
            *(f(positive) for f in (np.log, np.log1p, np.cbrt, scipy.special.gammaln)),
            positive**x,
            np.einsum("ij,j", x, x[0]),
            np.linalg.solve(square, x),
            *np.linalg.eigh(square),
            *np.linalg.svd(x),
            *scipy.linalg.eigh(square),
            *np.polynomial.legendre.leggauss(20),
        ]
    )


def of_tasks():
    from tests.tasks.cases import CASES, solve

    found = {}
    for key, cases in CASES.items():
        results = [solve(key, case) for case in cases]
        found[key] = {name: digest(r[name].values for r in results) for name in results[0]}
    return found


def measured():
    """The digests of the libraries and of the tasks, from a process of their own."""
    newer = [name for name in _dispatched_features() if name.startswith(("AVX512", "X86_V4"))]
    plain = {"NPY_DISABLE_CPU_FEATURES": " ".join(newer), "OPENBLAS_NUM_THREADS": "1"}
    if {"AVX2", "X86_V3"} & set(_dispatched_features()):
        plain["OPENBLAS_CORETYPE"] = "Haswell"
    command = [sys.executable, "-m", "tests.tasks.digests"]
    root = Path(__file__).parents[2]
    return json.loads(subprocess.check_output(command, env=os.environ | plain, cwd=root))


def _dispatched_features():
    return np.show_config(mode="dicts")["SIMD Extensions"].get("found", [])


def record():
    """A digest that is there stays: other results need another version."""
    from tests.tasks.cases import CASES, plan_of

    now = measured()
    known = json.loads(RECORD.read_text())
    if known["libraries"] != now["libraries"]:
        sys.exit(f"These libraries round differently from those that made {RECORD.name}.")
    for key, digests in now["tasks"].items():
        version = str(plan_of(key, CASES[key][0]).task.history.version)
        versions = known["tasks"].setdefault(key, {})
        versions[version] = digests | versions.get(version, {})
    RECORD.write_text(json.dumps(known, indent=1) + "\n")


if __name__ == "__main__":
    if "--record" in sys.argv:
        record()
    else:
        print(json.dumps({"libraries": of_libraries(), "tasks": of_tasks()}))
