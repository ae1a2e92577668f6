"""How each region, line and special point of a phase diagram looks, in a figure and on the page."""

from typing import Any, NamedTuple

from rfr_sweep.atlas.style import INK, PHASE_COLOURS, PHASE_LABELS
from rfr_sweep.variables import Phase


class Dot(NamedTuple):
    """The round mark of a special point."""

    face: str
    edge: str
    size: float  # its diameter, in widths of a line


class Fill(NamedTuple):
    """The look of a region, and its name in a legend."""

    name: str
    colour: Any
    is_hatched: bool = False  # with rising strokes of INK, which the legend calls HATCHED


# By the kind of line: the lengths of a dash and of a gap, in widths of the line. Empty is solid.
DASHES: dict[str, tuple[float, ...]] = {"continuous": (), "jump": (3, 2)}
# By the kind of special point.
DOTS = {"triple": Dot(INK, "white", 4.2), "critical": Dot("white", INK, 3.4)}

HATCHED = PHASE_LABELS[Phase.PURELY_NONLINEAR]
GAPS = Phase.UNDEFINED, Phase.NOT_COMPUTED  # the cells that hold no optimum
# By the value of a task's label, from 0, which no optimum has. Step 1 is the linear phase.
STEP_COLOURS = (
    *("#D9E4EE", PHASE_COLOURS[Phase.LINEAR], "#F7EBA8", "#F2CB62", "#EDA04B", "#E2744A"),
    *("#CE4F5C", "#B2417F", "#8E4AA0", "#6B58B0", "#4565A3", "#2B7A8C", "#268C74", "#469E5C"),
    *("#74AE4F", "#A0BC55", "#C3CB82"),
)


def fill_of(phase: int, label: str | None = None, step: int | None = None) -> Fill:
    """The colour of a phase, or of its `step` if the task has a `label`, such as a degree.

    >>> fill_of(Phase.PURELY_NONLINEAR, "degree", 3)
    Fill(name='degree 3', colour='#F2CB62', is_hatched=True)
    """
    if label is None or step is None or phase in GAPS:
        return Fill(PHASE_LABELS[Phase(phase)], PHASE_COLOURS[Phase(phase)])
    colour = STEP_COLOURS[step % len(STEP_COLOURS)]
    return Fill(f"{label} {step}", colour, bool(phase == Phase.PURELY_NONLINEAR))
