"""What the page offers: its models, and the reach of each input's slider."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from rfr_sweep.activations.named import NAMES
from rfr_sweep.api.planning import task_for
from rfr_sweep.atlas.page.content import Json, kinds_content, names_of
from rfr_sweep.tasks.task import Phases, Task
from rfr_sweep.variables import EITHER_OR, FREE, INPUTS, Domain

POWER_LAW = ("size", "capacity", "source")  # the inputs that go into a spectrum's table

_FIRST_TEACHER = "relu"
_FARTHEST = 1e12  # that an axis reaches, and its inverse on a logarithmic one


@dataclass(frozen=True)
class Slider:
    """Its range is also the input's first window as an axis. A field takes any other value."""

    meaning: str  # in the few words that fit beside it
    default: float
    low: float
    high: float
    log: bool = True
    first: str | None = None  # a stop before the range
    last: str | None = None  # and one after it


SLIDERS = {
    "psi1": Slider("width N/d", 8, 0.1, 100, last="inf"),
    "ratio": Slider("N/n", 2, 0.01, 100),
    "psi2": Slider("data n/d", 3, 0.1, 100, last="inf"),
    "lam": Slider("ridge", 0.01, 1e-4, 10, first="0"),
    "snr": Slider("signal", 1, 0.01, 100),
    "f1": Slider("signal", 1, 0.1, 10),
    "f2": Slider("quadratic signal", 1, 0.05, 10, first="0"),
    "tau": Slider("label noise", 1, 0.01, 10, first="0"),
    "f_star": Slider("unlearnable part", 0, 0, 3, log=False),
    "alpha": Slider("weight of sensitivity", 0.3, 0, 1, log=False),
    "variance": Slider("of σ", 1, 0.01, 100, last=FREE),
    "d": Slider("dimension", 24, 3, 1000),
    "size": Slider("eigenvalues", 1000, 10, 100_000),
    "capacity": Slider("their decay", 0.4, 0, 2, log=False),
    "source": Slider("of the target", 0.5, -0.5, 2, log=False),
}


@dataclass(frozen=True)
class OfferedModel:
    title: str
    inputs: tuple[str, ...]  # of a pair such as snr and f1, the page has one at a time
    sliders: Mapping[str, Slider] = field(default_factory=dict)  # in place of the usual ones
    fixed: Mapping[str, Any] = field(default_factory=dict)  # arguments that leave no choice
    is_quick: bool = False  # whether any picture takes a fraction of a second
    has_curve: bool = False  # whether `landscape` and `certify` serve it
    needs_ridge: bool = False  # whether it refuses λ = 0

    @property
    def kind(self) -> type[Task]:
        return task_for("optimize", [*self.inputs, *["spectrum"] * ("size" in self.inputs)])

    @property
    def first_cells(self) -> int:
        """Along a side of the first picture."""
        return 64 if self.is_quick else 32

    @property
    def phases(self) -> Phases:
        assert self.kind.phases
        return self.kind.phases


def _changed(**changes: Mapping[str, Any]) -> dict[str, Slider]:
    return {name: replace(SLIDERS[name], **own) for name, own in changes.items()}


_WIDTHS = ("psi1", "ratio", "psi2")
_SETTING = ("snr", "f1", "alpha", "lam", "variance", "tau", "f_star")
_FREE = {"variance": FREE}

MODELS = {
    "paper": OfferedModel("the paper's", (*_WIDTHS, *_SETTING), is_quick=True, has_curve=True),
    "teacher": OfferedModel(
        "finite d, a teacher",
        ("teacher", *_WIDTHS, "d", "tau", "lam"),
        _changed(psi1={"high": 1e4}, psi2={"high": 1e4}, d={"default": 10}, tau={"default": 0.1}),
        _FREE,
        needs_ridge=True,
    ),
    "quadratic": OfferedModel(
        "finite d, quadratic",
        (*_WIDTHS, "d", "f1", "snr", "f2", "alpha", "tau", "f_star", "lam"),
        _changed(tau={"default": 0.5}, alpha={"default": 0}),
        _FREE,
        needs_ridge=True,
    ),
    "power_law": OfferedModel("power-law spectrum", (*_WIDTHS, *POWER_LAW, *_SETTING)),
    "spectrum": OfferedModel("your spectrum", ("spectrum", *_WIDTHS, *_SETTING)),
}


@dataclass(frozen=True)
class Catalogue:
    """`own` has the teachers and spectra of a user's spec: by input, and then by name, as data.

    A request chooses among them by name, and so never has to describe one.
    """

    own: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    @property
    def choices(self) -> dict[str, dict[str, Any]]:
        teachers = {name: name for name in NAMES}
        return {
            "teacher": teachers | dict(self.own.get("teacher", {})),
            "spectrum": dict(self.own.get("spectrum", {})),
        }

    @property
    def models(self) -> dict[str, OfferedModel]:
        lacking = {name for name, options in self.choices.items() if not options}
        return {name: model for name, model in MODELS.items() if lacking.isdisjoint(model.inputs)}

    def content(self) -> Json:
        """All of it, as the page's modules take it."""
        models = [self._model_content(name, model) for name, model in self.models.items()]
        return {"models": models, "pairs": EITHER_OR}

    def _model_content(self, name: str, model: OfferedModel) -> Json:
        phases = model.phases
        return {
            "name": name,
            "title": model.title,
            "inputs": [self._input_content(model, each) for each in model.inputs],
            "variables": [
                names_of(each) | (kinds_content(each, phases.label) or {})
                for each in phases.explored
            ],
            "firstVariable": phases.label or "phase",
            "firstCells": model.first_cells,
            "isQuick": model.is_quick,
        }

    def _input_content(self, model: OfferedModel, name: str) -> Json:
        if options := list(self.choices.get(name, ())):
            default = _FIRST_TEACHER if name == "teacher" else options[0]
            return names_of(name) | {"options": options, "default": default}
        if name in INPUTS:
            domain, names = model.kind.domains.get(name, INPUTS[name].domain), names_of(name)
        else:
            domain = Domain(1, whole=True)
            names = {"name": name, "symbol": name, "title": "Number of eigenvalues"}
        slider = model.sliders.get(name, SLIDERS[name])
        if name == "lam" and model.needs_ridge:
            slider = replace(slider, first=None)
        least = domain.low if domain.with_low else max(domain.low + 1 / _FARTHEST, -_FARTHEST)
        return {
            **names,
            **vars(slider),
            "default": str(slider.default),
            "isWhole": domain.whole,
            "isAxis": name in INPUTS,
            "limits": [least, min(domain.high, _FARTHEST)],
            "logLimits": [max(least, 1 / _FARTHEST), min(domain.high, _FARTHEST)],
        }
