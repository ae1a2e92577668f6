"""The sphere at finite d, with a quadratic part in the target that can be learned."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from rfr_sweep.activations.tables import require_function
from rfr_sweep.errors import InputError
from rfr_sweep.models.isotropic.base import POINT, SETTINGS, WIDTHS
from rfr_sweep.models.risks import (
    DIMENSIONS,
    Evaluating,
    Lists,
    Tuning,
)
from rfr_sweep.models.sphere.harmonics import DEGREES, Harmonics, Truncation
from rfr_sweep.tasks.activation_axis import read_activations
from rfr_sweep.tasks.inputs import Inputs, read_inputs
from rfr_sweep.tasks.labelled import combinations
from rfr_sweep.tasks.task import REQUIRED, Box, Given, Model, Phases, Task, Variables
from rfr_sweep.tasks.variance import VarianceTask, is_free
from rfr_sweep.theory.spectral.state import Blocks
from rfr_sweep.variables import (
    CONVENTIONS,
    FREE,
    SETTING_AXES,
    Arrays,
    Domain,
    Floats,
    Phase,
    psi1_of,
)

SPHERE = Model(
    "sphere",
    "d",
    {key: CONVENTIONS[key] for key in ("ridge_convention", "sensitivity_convention")}
    | {
        "sphere_convention": (
            "The risks are a deterministic equivalent at finite d. f2 is the root mean square of "
            "the target's quadratic part, and f_star that of degrees too high to learn. The "
            "optimum's mu1 and mu_star are its moments of degree 1 and 2 on the sphere."
        )
    },
)
_OWN: Given = {"d": REQUIRED, "f2": None}
_LOOSEST_BOUND = 1e-4  # on a dropped tₖ, that passes without a word


def _psi(inputs: Given) -> Any:
    return np.minimum(psi1_of(inputs), inputs["psi2"])


def _quadratic_size(d: Any) -> Any:
    """ρ₂ = B(d, 2)/d."""
    return (d + 2.0) * (d - 1.0) / (2.0 * d)


@dataclass(frozen=True)
class EvaluateOnSphere(Evaluating):
    model = SPHERE
    arguments: ClassVar[Given] = {"activation": REQUIRED, **POINT, **_OWN}
    optional_outputs: ClassVar[tuple[str, ...]] = (*Evaluating.optional_outputs, "t2")

    @classmethod
    def read(cls, given: Given) -> tuple[Task, Inputs]:
        activations, index = read_activations(given["activation"])
        for activation in activations:
            require_function(activation)
        return cls(activations), read_inputs(cls.domains(), **{**given, "activation": index})

    @classmethod
    def undefined_at(cls, given: Given) -> xr.Variable | bool:
        return (psi1_of(given) == given["psi2"]) & (given.get("lam", 0) == 0)

    def lists(self, inputs: Arrays) -> Lists:
        psi, lam = np.broadcast_arrays(_psi(inputs), inputs["lam"])
        lists: list[Blocks] = []
        which = np.zeros((), np.int64)
        for level, points in self._levels(inputs["activation"], inputs["d"], psi, lam):
            which = np.where(points, len(lists), which)
            lists.append(level.blocks)
        return lists, which

    def caveats(self, inputs: Variables) -> list[str]:
        psi1, psi2 = (v.values[v.values < np.inf] for v in (psi1_of(inputs), inputs["psi2"]))
        finite = np.append(psi1, psi2).max(initial=0)
        psi = np.array(min(finite, float(psi1_of(inputs).max()), float(inputs["psi2"].max())))
        lam = inputs["lam"].values.min() if "lam" in inputs else 0.0
        d, every = inputs["d"].values.min(), np.arange(len(self.activations))
        return [
            f"At d = {d}, degrees above {DEGREES[-1]} of {self.activations[points.argmax()].name} "
            f"may be fitted by a share of more than {_LOOSEST_BOUND:g}, which the risks leave out. "
            "A larger ridge, or a smaller psi1 or psi2, avoids that."
            for level, points in self._levels(every, d, psi, lam)
            if not level.suffices(psi, lam, _LOOSEST_BOUND)
        ]

    @cached_property
    def _harmonics(self) -> dict[tuple[int, int], Harmonics]:
        return {}

    def _levels(
        self, activation: NDArray[Any], d: NDArray[Any], psi: Floats, lam: Any
    ) -> Iterator[tuple[Truncation, NDArray[np.bool_]]]:
        distinct, which = combinations(activation, d)
        for number, (index, size) in enumerate(distinct):
            fresh = Harmonics(self.activations[index].realisation, size)
            harmonics = self._harmonics.setdefault((index, size), fresh)
            yield from harmonics.assigned(psi, lam, which == number)


@dataclass(frozen=True)
class TuneOnSphere(Tuning, EvaluateOnSphere):
    arguments: ClassVar[Given] = {"activation": REQUIRED, **WIDTHS, **SETTINGS, **_OWN}
    optional_outputs = (*Tuning.optional_outputs, "t2")


def _place_in_polygon(found: Variables) -> list[xr.Variable]:
    """t₁ and t₂, each over its range."""
    psi = _psi(found)
    most_t2 = (psi / _quadratic_size(found["d"])).clip(max=1)
    return [found["t"] / psi.clip(max=1), found["t2"] / most_t2]


PHASES = Phases(
    meanings={
        Phase.LINEAR: "The optimal activation has no quadratic part.",
        Phase.NONLINEAR: "It has a linear and a quadratic part. An unshrunk part has μ = ∞.",
        Phase.PURELY_NONLINEAR: "It is purely quadratic.",
    },
    order_parameters=_place_in_polygon,
    order_outputs=("t", "t2"),
    sphere_of_moments="d",
    drawn=("phase", "objective", "gain", "mu1", "mu_star"),
    explored=(
        *("phase", "objective", "test_error", "sensitivity", "gain"),
        *("mu1", "mu_star", "linear_share", "t", "t2"),
    ),
)


@dataclass(frozen=True)
class OptimizeOnSphere(VarianceTask):
    name = "optimize"
    model = SPHERE
    arguments: ClassVar[Given] = {**POINT, "variance": None, **_OWN}
    default_outputs = (
        *("phase", "objective", "test_error", "sensitivity"),
        *("mu1", "mu_star", "t", "t2"),
    )
    optional_outputs = ("linear_share", "gain")
    shared_axes = (*SETTING_AXES, "lam")
    phases = PHASES

    @classmethod
    def domains(cls) -> Mapping[str, Domain]:
        return {"d": DIMENSIONS}

    @classmethod
    def read(cls, given: Given) -> tuple[Task, Inputs]:
        instead = "To compare activations at any scale and ridge, use evaluate with d."
        if not is_free(given["variance"]):
            raise InputError(f'with d, optimize needs variance = "free". {instead}')
        _, inputs = cls.read_variance(given)
        if (inputs.variables["lam"].values == 0).any():
            raise InputError(
                f"with d, optimize needs lam > 0, which only sets the scale. {instead}"
            )
        return cls(FREE), inputs

    def compute(self, box: Box, out: Arrays, device: str) -> None:
        from rfr_sweep.kernels.spectral.degrees import fill_optimum

        inputs = box.inputs
        direct = {name: array for name, array in out.items() if name != "gain"}
        if "gain" in out:
            direct = {name: np.empty(box.shape) for name in ("objective", "t2")} | direct
        fill_optimum(inputs, _quadratic_size(inputs["d"]), direct)
        if "gain" in out:
            with np.errstate(invalid="ignore"):
                gain = 1 - direct["objective"] / _best_linear(inputs)
            out["gain"][...] = np.where(direct["t2"] > 0, np.fmax(gain, 0), 0)

    def seconds_per_point(self, inputs: Variables) -> float:
        return 1e-6 + 1e-5 / self.sharing(inputs)

    def advice(self, inputs: Variables) -> list[str]:
        if not np.any(inputs.get("f2", 0)):
            return ["Without a quadratic part in the target, the phase is always linear: give f2."]
        if inputs["lam"].size > 1:
            return ["With the scale free, lam only rescales mu1 and mu_star."]
        return []


def _best_linear(inputs: Arrays) -> Floats:
    """The objective of the best linear activation, to which the quadratic part is so much noise."""
    from rfr_sweep.kernels.optimum import fill_optimum
    from rfr_sweep.kernels.spectral.evaluate import powers

    linear, quadratic, _ = powers(inputs)
    same = {k: inputs[k] for k in ("psi1", "ratio", "psi2", "tau", "alpha") if k in inputs}
    same["f1"] = np.sqrt(np.maximum(linear, 1e-100 * quadratic))  # the kernel divides by it
    same |= {
        "f_star": np.sqrt(inputs["f_star"] ** 2 + quadratic),
        "lam": np.ones((1,) * linear.ndim),
    }
    objective = np.empty(np.broadcast_shapes(*(array.shape for array in same.values())))
    fill_optimum(same, {"objective": objective})
    return objective
