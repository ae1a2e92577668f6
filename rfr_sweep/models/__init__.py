"""The models, each with a Task for every question that it answers."""

from rfr_sweep.models.covariance.tasks import (
    EvaluateWithSpectrum,
    OptimizeWithSpectrum,
    SimulateWithSpectrum,
    TuneWithSpectrum,
)
from rfr_sweep.models.data.tasks import EvaluateOnData, TuneRidgeOnData
from rfr_sweep.models.finite import Simulate
from rfr_sweep.models.isotropic.activation import Evaluate, TuneRidge
from rfr_sweep.models.isotropic.certificate import Certify
from rfr_sweep.models.isotropic.optimum import Landscape, Optimize, Thresholds
from rfr_sweep.models.sphere.tasks import EvaluateOnSphere, OptimizeOnSphere, TuneOnSphere
from rfr_sweep.models.teacher.tasks import (
    EvaluateWithTeacher,
    OptimizeWithTeacher,
    SimulateWithTeacher,
    TuneWithTeacher,
)
from rfr_sweep.tasks.task import Task

# A task's first model is its default. Where the arguments ask for several, the last one serves.
TASKS: list[type[Task]] = [Optimize, Evaluate, TuneRidge, Simulate, Landscape, Thresholds, Certify]
TASKS += [OptimizeOnSphere, EvaluateOnSphere, TuneOnSphere]
TASKS += [OptimizeWithSpectrum, EvaluateWithSpectrum, TuneWithSpectrum, SimulateWithSpectrum]
TASKS += [OptimizeWithTeacher, EvaluateWithTeacher, TuneWithTeacher, SimulateWithTeacher]
TASKS += [EvaluateOnData, TuneRidgeOnData]
