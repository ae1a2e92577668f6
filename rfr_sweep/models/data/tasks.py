"""`evaluate` and `tune_ridge` with `data`."""

from dataclasses import dataclass
from math import prod
from typing import Any, ClassVar, Self

import numpy as np
import xarray as xr

from rfr_sweep.errors import InputError
from rfr_sweep.models.counts import count_coords, counts_of, require_counts
from rfr_sweep.models.data.rows import LARGEST_MOST_ROWS, USUAL_MOST_ROWS, Rows
from rfr_sweep.models.data.scales import small_ridge_notes, smooth_kernel_notes
from rfr_sweep.models.given_data import ANY_COLUMNS, DATA_OPTIONS, Source, read_user_data
from rfr_sweep.models.risks import RIDGES
from rfr_sweep.numeric import SEEDS, read_whole
from rfr_sweep.tasks.axes import Activations
from rfr_sweep.tasks.inputs import Given, Inputs, Variables, read_inputs
from rfr_sweep.tasks.task import REQUIRED, Box, Model, Names, Task
from rfr_sweep.variables import CONVENTIONS, POSITIVE, Arrays, Domain

_ERROR = (
    "The test error is estimated from the activation's kernel on the rows, and includes the label "
    "noise. On small tables it ranks activations better than it predicts their errors."
)
DATA_MODEL = Model(
    "data",
    "data",
    {"ridge_convention": CONVENTIONS["ridge_convention"], "error_convention": _ERROR},
    "simulate measures the sensitivity, the training error and the norms on your rows.",
)
_MOST_ROWS = Domain(2, LARGEST_MOST_ROWS, with_low=True, with_high=True, whole=True)

_ARGUMENTS: Given = {
    "activation": REQUIRED,
    "data": REQUIRED,
    **dict.fromkeys(("psi1", "ratio", "psi2", "d", *DATA_OPTIONS)),
    **{"max_rows": USUAL_MOST_ROWS, "seed": 0},
}


@dataclass(frozen=True)
class EvaluateOnData(Task):
    source: Source
    activations: Activations
    rows: Rows

    name = "evaluate"
    model = DATA_MODEL
    arguments: ClassVar[Given] = {**_ARGUMENTS, "lam": REQUIRED}
    domains: ClassVar = ANY_COLUMNS | {"psi2": POSITIVE, "lam": RIDGES}
    default_outputs: ClassVar[Names] = ("test_error",)
    # So each box has one activation, and threads decompose different ones.
    shared_axes = ("psi1", "ratio", "psi2", "lam")
    compiles = False
    _seconds: ClassVar[float] = 1e-5

    @classmethod
    def read(cls, given: Given) -> tuple[Self, Inputs]:
        activations, index = Activations.read(given["activation"])
        activations.require_functions()
        most = read_whole("max_rows", given["max_rows"], _MOST_ROWS)
        source = read_user_data(given)
        rows = Rows.of(source, most, read_whole("seed", given["seed"], SEEDS))
        axes = {name: given[name] for name in cls.shared_axes if name in given}
        if axes["psi2"] is None:
            axes["psi2"] = min(source.n_available, rows.used) / source.d
        inputs = read_inputs(cls.domains, activation=index, d=source.d, **axes)
        _check_rows(rows, float(require_counts(inputs.variables)["n = psi2 d"].max()))
        basis = f"The means and sizes are those of the {rows.used:,} rows that are used."
        return cls(Source(source, " ".join([basis, *rows.notes()])), activations, rows), inputs

    def compute(self, box: Box, out: Arrays, device: str) -> None:
        from rfr_sweep.models.data.shelf import estimate_for  # SciPy is slow to import

        width, n = counts_of(box.inputs)
        given = (box.inputs["activation"], width, n, box.inputs.get("lam", 0.0))
        which, *axes = (np.broadcast_to(array, box.shape).ravel() for array in given)
        for index in np.unique(box.inputs["activation"]):
            estimate, points = estimate_for(self.rows, self.activations[index]), which == index
            width, n, lam = (axis[points] for axis in axes)
            if "lam" not in box.inputs:
                lam = estimate.best_ridge(width, n)
            for name, array in out.items():
                values = lam if name == "best_lam" else estimate.test_error(width, n, lam)
                array.reshape(-1)[points] = values

    def attrs(self) -> dict[str, Any]:
        return super().attrs() | {"rows_used": self.rows.used, "seed": self.rows.seed}

    def settings(self) -> dict[str, Any]:
        facts = {key: value for key, value in self.attrs().items() if key != "data_convention"}
        return super().settings() | facts

    def coords(self, inputs: Variables) -> dict[str, xr.Variable]:
        return super().coords(inputs) | count_coords(inputs)

    def caveats(self, inputs: Variables) -> list[str]:
        least_ridge = float(inputs["lam"].min()) if "lam" in inputs else 0.0
        rounding = small_ridge_notes(self.rows, least_ridge)
        if "lam" in inputs and not rounding:
            size = min(float(count.max()) for count in counts_of(inputs))
            rounding = smooth_kernel_notes(self.rows, self.activations, size, least_ridge)
        return [*self.source.caveats(), *self.rows.notes(), *rounding]

    def seconds_per_point(self, inputs: Variables) -> float:
        points = prod(Inputs(inputs).sizes.values()) / len(self.activations)
        return self._seconds + (0.1 + 2e-10 * self.rows.used**3) / points

    def scratch_bytes(self, inputs: Variables) -> int:
        return self.rows.scratch_bytes


@dataclass(frozen=True)
class TuneRidgeOnData(EvaluateOnData):
    name = "tune_ridge"
    arguments: ClassVar[Given] = _ARGUMENTS
    default_outputs = ("best_lam", "test_error")
    _seconds = 1e-4


def _check_rows(rows: Rows, n: float) -> None:
    if n > rows.used:
        is_cut = rows.used < rows.source.n_unreserved
        raise InputError(
            f"the data has too few rows: n = psi2 d reaches {n:.0f}, but the estimate uses only "
            f"{rows.used} rows, which is psi2 = {rows.used / rows.source.d:.6g}. Lower psi2"
            + (f", or raise max_rows up to {rows.source.n_unreserved}." if is_cut else ".")
        )
