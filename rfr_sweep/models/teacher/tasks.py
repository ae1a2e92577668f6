"""The sphere at finite d, with any teacher in place of the linear and quadratic target."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from math import fsum, prod
from typing import Any, ClassVar, Self

import numpy as np
import xarray as xr

from rfr_sweep.activations.sphere import multiplicity
from rfr_sweep.activations.teacher import MOST_DEGREE, Teacher
from rfr_sweep.errors import InputError
from rfr_sweep.models.finite import Simulate
from rfr_sweep.models.given_data import DATA_OPTIONS
from rfr_sweep.models.isotropic.base import WIDTHS
from rfr_sweep.models.risks import (
    AT_BEST_RIDGE,
    TUNED_OUTPUTS,
    BlockRisks,
    untuned_outputs,
    without_ridge,
)
from rfr_sweep.models.sphere.harmonics import Truncation
from rfr_sweep.models.sphere.realising import BEST_POLYNOMIAL
from rfr_sweep.models.sphere.tasks import EvaluateOnSphere, read_at_free_scale
from rfr_sweep.models.teacher.polynomial import (
    Ranking,
    fill_best_polynomial,
    least_width_with,
    ranking_of,
    shares_in_range,
)
from rfr_sweep.simulation.draws import Draw, Sample, taught_sample
from rfr_sweep.tasks.inputs import Given, Inputs, Variables
from rfr_sweep.tasks.labelled import combinations
from rfr_sweep.tasks.task import REQUIRED, Box, History, Model, Names, Phases, Task
from rfr_sweep.tasks.teachers import Teachers
from rfr_sweep.tasks.variance import Variance
from rfr_sweep.theory.spectral.state import Blocks
from rfr_sweep.variables import CONVENTIONS, DIMENSIONS, Arrays, Phase, psi1_of

TEACHER = Model(
    "teacher",
    "teacher",
    {key: CONVENTIONS[key] for key in ("ridge_convention", "sensitivity_convention")}
    | {
        "teacher_convention": (
            "The inputs lie on a sphere of radius sqrt(d), and the target is g(<beta, x>) less its "
            "mean, with |beta| = 1. The theory is a deterministic equivalent at finite d, in which "
            f"the teacher's degrees above {MOST_DEGREE} count as noise."
        )
    },
)
_OWN: Given = {"d": REQUIRED, "teacher": REQUIRED}
_POINT: Given = {**WIDTHS, "lam": REQUIRED, "tau": 1, "alpha": 0, **_OWN}
_NOT_TAUGHT = ("snr", "f1", "f_star", "f2", "data", "test_fraction", *DATA_OPTIONS)
_MOST_PROBES = 2**12  # points that are solved beforehand, to see whether the last degrees are on


@dataclass(frozen=True)
class EvaluateWithTeacher(EvaluateOnSphere):
    """The kernels see the teacher's degrees as one signal F₁, and its remainder as F★."""

    teachers: Teachers

    model = TEACHER
    arguments: ClassVar[Given] = {"activation": REQUIRED, **_POINT}
    optional_outputs = BlockRisks.optional_outputs
    separate_axes: ClassVar[Names] = (*EvaluateOnSphere.separate_axes, "teacher")

    def compute(self, box: Box, out: Arrays, device: str) -> None:
        pairs, which = combinations(box.inputs["teacher"], box.inputs["d"])
        powers = [self.teachers[index].powers_at(d) for index, d in pairs]
        f1, f_star = np.sqrt([(fsum(each.degrees), each.remainder) for each in powers]).T
        sizes = {"f1": f1[which, ...], "f_star": f_star[which, ...]}
        super().compute(Box({**box.inputs, **sizes}, box.shape), out, device)

    def blocks(self, level: Truncation, d: int, *chosen: int) -> Blocks:
        degrees = self.teachers[chosen[0]].powers_at(d).degrees
        return level.with_signal(np.array([0, *degrees]) / fsum(degrees))

    def caveats(self, inputs: Variables) -> list[str]:
        return super().caveats(inputs) + _learnable_remainder(self.teachers, inputs)


def _learnable_remainder(teachers: Iterable[Teacher], inputs: Variables) -> list[str]:
    """A warning if the sizes reach the modes of the first degree that counts as noise."""
    d = int(inputs["d"].min())
    psi = min(float(psi1_of(inputs).max()), float(inputs["psi2"].max()))
    remainder, name = max(((t.powers_at(d).remainder, t.name) for t in teachers), default=(0, ""))
    if not remainder or psi * d < multiplicity(d, MOST_DEGREE + 1):
        return []
    return [
        f"At d = {d}, N and n are enough to learn degrees above {MOST_DEGREE} of the teacher "
        f"{name!r}, which count as noise here. So the errors may be too high, by about their "
        f"mean square of {remainder:.2g}."
    ]


@dataclass(frozen=True)
class TuneWithTeacher(EvaluateWithTeacher):
    name = "tune_ridge"
    arguments = without_ridge(EvaluateWithTeacher.arguments)
    default_outputs = TUNED_OUTPUTS
    optional_outputs = untuned_outputs(EvaluateWithTeacher)
    traits = AT_BEST_RIDGE


PHASES = Phases(
    meanings={
        Phase.LINEAR: "Only degree 1 of the optimal activation is on.",
        Phase.NONLINEAR: "Degree 1 and higher ones are on. An unshrunk degree has μ = ∞.",
        Phase.PURELY_NONLINEAR: "Degree 1 is off.",
    },
    order_parameters=shares_in_range,
    order_outputs=("shares",),
    sphere_of_moments="d",
    label="degree",
    drawn=("phase", "objective"),
    explored=("phase", "degree", "objective", "test_error"),
)


@dataclass(frozen=True)
class OptimizeWithTeacher(Task):
    variance: Variance
    teachers: Teachers

    name = "optimize"
    model = TEACHER
    arguments: ClassVar[Given] = {**_POINT, "variance": None}
    domains: ClassVar = {"d": DIMENSIONS}
    default_outputs = ("phase", "degree", "objective", "test_error")
    optional_outputs = ("shares", "moments")
    shared_axes = ("lam",)
    phases = PHASES
    realisation = BEST_POLYNOMIAL

    @classmethod
    def read(cls, given: Given) -> tuple[Self, Inputs]:
        task, inputs = read_at_free_scale(super().read, given, "teacher")
        if inputs.variables["alpha"].values.any():
            raise InputError(
                "with teacher, optimize takes only alpha = 0: an activation with a cubic part has "
                "no least sensitivity. For the best quadratic at alpha > 0 give f1 and f2, or "
                "compare activations with tune_ridge."
            )
        return task, inputs

    def own_sizes(self, output: str) -> dict[str, int]:
        return {"k": MOST_DEGREE} if output in self.optional_outputs else {}

    def compute(self, box: Box, out: Arrays, device: str) -> None:
        pairs, which = combinations(box.inputs["teacher"], box.inputs["d"])
        fill_best_polynomial([self._ranking(*pair) for pair in pairs], which, box.inputs, out)

    def singular_widths(self, setting: Arrays) -> list[float]:
        per_mode, _, ranks = self._ranking(int(setting["teacher"]), int(setting["d"])).table.T
        return [*ranks[per_mode > 0]]

    def seconds_per_point(self, inputs: Variables) -> float:
        return 1e-5

    def advice(self, inputs: Variables) -> list[str]:
        is_idle = inputs["lam"].size > 1
        return ["With the scale free, lam only rescales the moments."] if is_idle else []

    def caveats(self, inputs: Variables) -> list[str]:
        """A function's last degrees come on before its remainder would. A list's need not."""
        listed = [teacher for teacher in self.teachers if isinstance(teacher.source, tuple)]
        return self._last_degrees_on(inputs) or _learnable_remainder(listed, inputs)

    def _last_degrees_on(self, inputs: Variables) -> list[str]:
        """Where the width could switch on the last degrees, the widest points are solved."""
        every = [(index, int(inputs["d"].min())) for index in range(len(self.teachers))]
        last = (MOST_DEGREE - 1, MOST_DEGREE)
        least = min(least_width_with(self._ranking(*pair), k) for pair in every for k in last)
        if least == np.inf or psi1_of(inputs).max() < least:
            return []
        box = _widest({name: v for name, v in inputs.items() if name != "lam"})
        self.compute(box, {"degree": (degree := np.empty(box.shape, np.int8))}, "cpu")
        if degree.max() < MOST_DEGREE - 1:
            return []
        index = np.broadcast_to(box.inputs["teacher"], box.shape).flat[degree.argmax()]
        return [
            f"For the teacher {self.teachers[index].name!r}, degree {degree.max()} is on. The "
            f"search covers degrees 1 to {MOST_DEGREE} and counts the rest as noise, so where the "
            f"degree is {last[0]} or {last[1]}, a higher one may do better."
        ]

    def closed_axes(self) -> Names:
        return ("d",) if any(teacher.source is None for teacher in self.teachers) else ()

    @cached_property
    def _rankings(self) -> dict[tuple[int, int], Ranking]:
        return {}

    def _ranking(self, index: int, d: int) -> Ranking:
        if (index, d) not in self._rankings:
            self._rankings[index, d] = ranking_of(self.teachers[index].powers_at(d), d)
        return self._rankings[index, d]


def _widest(inputs: Variables) -> Box:
    """All points of a small lattice. Of a large one, an even sample that has the largest ψ₁."""
    sizes = {str(dim): size for v in inputs.values() for dim, size in v.sizes.items()}
    counts, psi1 = dict(sizes), psi1_of(inputs)
    while prod(counts.values()) > _MOST_PROBES:
        counts[max(counts, key=lambda dim: counts[dim] * (dim != "teacher") + 0.5)] //= 2
    widest = dict(zip(psi1.dims, np.unravel_index(psi1.values.argmax(), psi1.shape), strict=True))
    picks = {
        dim: np.union1d(np.linspace(0, size - 1, counts[dim]).astype(int), widest.get(dim, 0))
        for dim, size in sizes.items()
    }
    cut: dict[str, xr.Variable] = {n: v.isel(picks, "ignore") for n, v in inputs.items()}
    arrays = {name: v.set_dims(list(sizes)).values for name, v in cut.items()}
    return Box(arrays, tuple(map(len, picks.values())))


@dataclass(frozen=True)
class SimulateWithTeacher(Simulate):
    teachers: Teachers

    model = TEACHER
    arguments: ClassVar[Given] = {
        **{k: v for k, v in Simulate.arguments.items() if k not in _NOT_TAUGHT},
        **_OWN,
    }
    sampled_by = ("teacher",)
    history = History()

    @classmethod
    def read(cls, given: Given) -> tuple[Self, Inputs]:
        teachers, given = Teachers.take(given)
        for teacher in teachers:
            teacher.require_source()
        task, inputs = Simulate.read({**dict.fromkeys(_NOT_TAUGHT), "f1": 1, **given})
        own = {name: v for name, v in inputs.variables.items() if name not in _NOT_TAUGHT}
        return cls(**vars(task), teachers=teachers), replace(inputs, variables=own)

    def sample(self, draw: Draw, *chosen: Any) -> Sample:
        return taught_sample(self.teachers[chosen[0]], draw)

    def amplitudes(self, inputs: Arrays) -> tuple[Any, ...]:
        return 1.0, inputs["tau"]
