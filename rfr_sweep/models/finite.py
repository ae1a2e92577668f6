"""Finite models, drawn, trained and measured."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import xarray as xr

from rfr_sweep.errors import ArgumentError, InputError
from rfr_sweep.models.counts import (
    MOST_ROWS,
    count_coords,
    counts_of,
    require_counts,
)
from rfr_sweep.models.given_data import ANY_COLUMNS, DATA_OPTIONS, Source, read_user_data
from rfr_sweep.models.learnable import simulated_quadratic
from rfr_sweep.numeric import SEEDS, read_whole
from rfr_sweep.simulation.blas import single_threaded_blas
from rfr_sweep.simulation.draws import FIRST_LAYERS, Draw, Sample, Synthetic
from rfr_sweep.simulation.experiment import measure_points, model_bytes, model_seconds
from rfr_sweep.simulation.model import FiniteModel
from rfr_sweep.simulation.user_data import UserData
from rfr_sweep.tasks.axes import Activations
from rfr_sweep.tasks.inputs import Given, Inputs, Variables, read_inputs
from rfr_sweep.tasks.labelled import groups
from rfr_sweep.tasks.task import REQUIRED, Box, History, Names, Task, sharing
from rfr_sweep.text import choice
from rfr_sweep.variables import INPUTS, POSITIVE, Arrays, Domain

_FINITE_SIZES = {"psi1": POSITIVE, "ratio": POSITIVE, "psi2": POSITIVE}
_TARGET = ("snr", "f1", "tau", "f_star", "f2")
_REPEATS = Domain(1, 1e7, with_low=True, whole=True)
_DATA_CONVENTION = (
    "Gradients are in the scaled X. The test error is against held-out labels, so it includes "
    "their noise."
)


@dataclass(frozen=True)
class Simulate(Task):
    source: Source
    activations: Activations
    init: str
    seed: int

    name = "simulate"
    arguments: ClassVar[Given] = {
        "activation": REQUIRED,
        **dict.fromkeys(("d", "psi1", "ratio", "psi2")),
        "lam": REQUIRED,
        **dict.fromkeys(_TARGET),
        **{"repeats": 5, "seed": 0, "init": "sphere"},
        **dict.fromkeys(("data", "test_fraction", *DATA_OPTIONS)),
    }
    default_outputs = ("test_error", "sensitivity", "train_error", "weight_norm", "gradient_norm")
    shared_axes = ("lam", *_TARGET)
    compiles = False
    history = History(later_settings=("derivative_norms",))
    sampled_by: ClassVar[Names] = ()  # the inputs that a model's `sample` depends on

    @classmethod
    def read(cls, given: Given) -> tuple[Self, Inputs]:
        activations, index = Activations.read(given["activation"])
        activations.require_functions()
        source, axes = _read_source(given)
        count = read_whole("repeats", given["repeats"], _REPEATS)
        others = INPUTS.keys() - {"activation", "repeat", "d", "psi2", *_TARGET}
        axes |= {name: given[name] for name in others if name in given}
        inputs = read_inputs(activation=index, repeat=given.get("repeat", np.arange(count)), **axes)
        init = choice("init", given["init"], FIRST_LAYERS)
        seed = read_whole("seed", given["seed"], SEEDS)
        task = cls(Source(source, _DATA_CONVENTION), activations, init, seed)
        _check_rows(task, inputs.variables)
        return task, inputs

    @classmethod
    def restored(cls, dataset: xr.Dataset) -> dict[str, Any]:
        return super().restored(dataset) | {"repeats": 1}  # the coordinate says which they are

    def compute(self, box: Box, out: Arrays, device: str) -> None:
        inputs = box.inputs
        choices = [inputs[name] for name in self.sampled_by if name in inputs]
        counts = (count.astype(np.int64) for count in counts_of(inputs))
        models = (inputs["activation"], inputs["repeat"], inputs["d"], *counts, *choices)
        lams = np.broadcast_to(inputs["lam"], box.shape)
        amplitudes = [np.broadcast_to(size, box.shape) for size in self.amplitudes(inputs)]
        with single_threaded_blas():
            for (index, repeat, d, width, rows, *chosen), points in groups(models, box.shape):
                draw = Draw(self.seed, repeat, d, width, rows)
                model = FiniteModel(
                    draw, self.sample(draw, *chosen), self.activations[index], self.init
                )
                sizes = np.array([size.flat[points] for size in amplitudes])
                for name, values in measure_points(model, lams.flat[points], sizes, out).items():
                    out[name].flat[points] = values
                del model  # before the next one is built

    def sample(self, draw: Draw, *chosen: Any) -> Sample:
        """`chosen` has the values of those of the inputs `sampled_by` that the call has."""
        return self.source.rows.sample(draw)

    def amplitudes(self, inputs: Arrays) -> tuple[Any, ...]:
        """What multiplies each column of the source's labels."""
        if isinstance(self.source.rows, UserData):
            return (1.0,)
        tau, f_star = inputs["tau"], inputs["f_star"]
        f1 = inputs["f1"] if "f1" in inputs else np.sqrt(inputs["snr"] * (tau**2 + f_star**2))
        return f1, f_star, tau, *([inputs["f2"]] if "f2" in inputs else [])

    def settings(self) -> dict[str, Any]:
        return super().settings() | self.attrs() | {"n_test": self.source.rows.n_test}

    def attrs(self) -> dict[str, Any]:
        return {"init": self.init, "seed": self.seed} | super().attrs()

    def coords(self, inputs: Variables) -> dict[str, xr.Variable]:
        n_test = xr.Variable((), self.source.rows.n_test)
        return super().coords(inputs) | count_coords(inputs, n_test=n_test)

    def caveats(self, inputs: Variables) -> list[str]:
        if isinstance(self.source.rows, UserData):
            return self.source.caveats()
        return simulated_quadratic(inputs, self.activations)

    def seconds_per_point(self, inputs: Variables) -> float:
        return float(model_seconds(*self._sizes(inputs)).mean()) / sharing(self, inputs) + 1e-6

    def scratch_bytes(self, inputs: Variables) -> int:
        return int(model_bytes(*self._sizes(inputs)).max())

    def advice(self, inputs: Variables) -> list[str]:
        if self.init == "sphere":
            return []
        return [
            f"With init = {self.init!r} the rows of Θ are far shorter than √d. That rescales the "
            "activation, so the results need not match the theory."
        ]

    def _sizes(self, inputs: Variables) -> tuple[Any, ...]:
        return *counts_of(inputs), inputs["d"].astype(float), self.source.rows.n_test


def _read_source(given: Given) -> tuple[Synthetic | UserData, dict[str, Any]]:
    """Where the rows come from, and the inputs that go with that."""
    d, psi2 = given["d"], given["psi2"]
    target = {name: given.get(name) for name in _TARGET}
    if given["data"] is None:
        _refuse("applies only with data", **{k: given[k] for k in ("test_fraction", *DATA_OPTIONS)})
        return Synthetic(has_f2=target["f2"] is not None), _synthetic_axes(d, psi2, target)
    _refuse("describes the synthetic target, so leave it out when data is given", **target)
    source = read_user_data(given)
    psi2 = source.n_available / source.d if psi2 is None else psi2
    return source, {"d": source.d, "psi2": psi2, "domains": _FINITE_SIZES | ANY_COLUMNS}


def _synthetic_axes(d: Any, psi2: Any, target: dict[str, Any]) -> dict[str, Any]:
    axes = {"d": d, "psi2": psi2}
    for name, value in axes.items():
        if value is None:
            raise ArgumentError(f"{name} is missing: a simulation without data needs it")
    defaults = {name: v for name, v in {"tau": 1, "f_star": 0}.items() if target[name] is None}
    return axes | target | defaults | {"domains": _FINITE_SIZES}


def _check_rows(task: Simulate, inputs: Variables) -> None:
    for rule, rows in require_counts(inputs).items():
        if rows.max() > MOST_ROWS:
            raise InputError(
                f"{rule} reaches {float(rows.max()):.3g}, so the model would need over "
                f"{float(rows.max()) * 8e-9:.3g} GB of memory"
            )
    n_train = counts_of(inputs)[1]
    if isinstance(source := task.source.rows, UserData) and n_train.max() > source.n_available:
        raise InputError(
            f"the data has too few rows: n = psi2 d reaches {int(n_train.max())}, but only "
            f"{source.n_available} are left for training beside the {source.n_test} held out. "
            f"Leave psi2 out to use them all, which is psi2 = {source.n_available / source.d:.6g}."
        )


def _refuse(reason: str, **options: Any) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(f"{name} {reason}")
