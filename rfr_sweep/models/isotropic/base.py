"""What the isotropic model's tasks have in common."""

from abc import abstractmethod

from rfr_sweep.kernels.infinite_data import keeping_the_ratio
from rfr_sweep.models.isotropic.ridgeless import RATIO_AT_INFINITY, at_threshold
from rfr_sweep.tasks.inputs import Given
from rfr_sweep.tasks.task import REQUIRED, Box, History, Task
from rfr_sweep.tasks.traits import Traits
from rfr_sweep.variables import SETTING_AXES, Arrays

WIDTHS: Given = {"psi1": None, "ratio": None, "psi2": REQUIRED}
SETTINGS: Given = {"snr": None, "f1": None, "tau": 1, "f_star": 0, "alpha": 0}
POINT: Given = {**WIDTHS, "lam": REQUIRED, **SETTINGS}


class Isotropic(Task):
    shared_axes = SETTING_AXES
    history = History(2, (RATIO_AT_INFINITY,))
    traits = Traits(at_threshold)

    @abstractmethod
    def fill(self, inputs: Arrays, out: Arrays, device: str) -> None:
        """Call the kernels, which are imported late so that planning needs no compiler."""

    def compute(self, box: Box, out: Arrays, device: str) -> None:
        with keeping_the_ratio(box.inputs, out) as inputs:
            self.fill(inputs, out, device)
