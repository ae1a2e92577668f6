"""The colours, labels and value scales that the figures and the HTML page share."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Any, Self

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.colors import Colormap, LinearSegmentedColormap
from numpy.typing import NDArray

from rfr_sweep.results.axes import value_labels
from rfr_sweep.results.result import Result
from rfr_sweep.text import counted
from rfr_sweep.variables import INPUTS, OUTPUTS, Phase, Variable

# From Paul Tol's medium-contrast scheme: distinct under colour blindness, and in greyscale.
PHASE_COLOURS = {
    Phase.NOT_COMPUTED: "#B8B8B8",
    Phase.LINEAR: "#6699CC",
    Phase.NONLINEAR: "#EECC66",
    Phase.PURELY_NONLINEAR: "#994455",
    Phase.UNDEFINED: "#FFFFFF",
}
PHASE_LABELS = {
    Phase.LINEAR: "linear",
    Phase.NONLINEAR: "non-linear",
    Phase.PURELY_NONLINEAR: "purely non-linear",
    Phase.UNDEFINED: "undefined",
    Phase.NOT_COMPUTED: "not computed",
}
# Okabe and Ito's colours, for curves that have names and no order.
CURVE_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
# One for each named activation. Later ones are harder to tell from the shades of earlier ones.
RIVAL_COLOURS = (
    *CURVE_COLOURS[:4],
    *("#C9B200", "#5B2A9D", "#17BECF", "#2DB300", "#6B8E23", "#8C564B"),
    *("#E4007C", "#000080", "#882255", "#FF0000", "#004D40", "#000000"),
)
TIE_COLOUR = "#E6E1D6"
INK = "#1A1A1A"
GAP_COLOUR = "#4D4D4D"  # beside a band. No cell has it.
# Values that have no place on a colour bar: the label and a colour that no bar has.
_APART = {0.0: ("0", "#F6CFE2"), np.inf: ("∞", "#EE3377"), -np.inf: ("−∞", "#8C6D31")}

# The linear share runs through the colours of the phases. The green keeps it away from grey.
_SHARE_COLOURS = LinearSegmentedColormap.from_list(
    "linear_share",
    [
        (0, PHASE_COLOURS[Phase.PURELY_NONLINEAR]),
        (0.5, PHASE_COLOURS[Phase.NONLINEAR]),
        (0.8, "#88C4A4"),
        (1, PHASE_COLOURS[Phase.LINEAR]),
    ],
)

# Most of a map of the gain is near 0, where lines need a pale ground.
_SHARES = {"linear_share": _SHARE_COLOURS, "gain": colormaps["YlGnBu"]}

_OUTLIERS = 1  # percent at each end. The risks diverge at the interpolation threshold.
_LOG_FROM, _MOST_RANGE = 20, 1e6  # ratios of the largest value to the least
_FARTHEST = 1e150  # on an axis of values. Matplotlib's margins and ticks reach well beyond it.


def rival_colours(count: int) -> list[str]:
    """Of so many activations, in their order: for their curves, and for where each wins."""
    colours = CURVE_COLOURS if count <= len(CURVE_COLOURS) else RIVAL_COLOURS
    return list(islice(cycle(colours), count))


def described(name: str) -> Variable:
    """An input or output. Any other dimension goes by its name."""
    return INPUTS.get(name) or OUTPUTS.get(name) or Variable(name, name, literal(name))


def literal(text: str) -> str:
    """`text` such that Matplotlib does not read it as mathtext."""
    return "".join(c if c.isprintable() else " " for c in text).replace("$", r"\$")


def title(name: str, tex: bool = True) -> str:
    """The long name with the symbol, as in "Test error E"."""
    variable = described(name)
    words = re.split(r" \(| in ", variable.long_name)[0]  # the symbol says the rest
    words = literal(words) if tex else words
    symbol = "" if variable.symbol in words.split() else variable.tex if tex else variable.symbol
    if len(symbol) > 3 and symbol == name:  # a word, such as "gain", would read as part of the rest
        words, symbol = f"{symbol}: {words}", ""
    return f"{words[:1].upper()}{words[1:]}  {symbol}".strip()


def equation(name: str, label: str, tex: bool = True) -> str:
    if name == "activation":
        return literal(label) if tex else label
    variable = described(name)
    return f"{variable.tex} = {literal(label)}" if tex else f"{variable.symbol} = {label}"


def conditions(cells: Result, leaving_out: Iterable[str | None] = ()) -> list[str]:
    """The notes on the run, then the value of each input and axis that is fixed in `cells`."""
    fixed = [*cells.fixed_inputs, *(str(d) for d, size in cells.dataset.sizes.items() if size == 1)]
    shown = [name for name in dict.fromkeys(fixed) if name not in leaving_out]
    return [*run_notes(cells), *(equation(n, value_labels(cells.dataset[n])[0]) for n in shown)]


def kept_digits(dataset: xr.Dataset) -> int | None:
    """The digits that a store keeps, or None if its values are not rounded."""
    return int(dataset.attrs["digits"]) if "digits" in dataset.attrs else None


def run_notes(result: Result) -> list[str]:
    """What every picture must state, since it may be passed on alone."""
    dataset = result.dataset
    notes = [] if dataset.attrs.get("complete", True) else ["UNFINISHED RUN"]
    notes += [f"values rounded to {counted(n, 'digit')}"] if (n := kept_digits(dataset)) else []
    return notes + [
        f"{name} {literal(value)}" if isinstance(value, str) else f"{name} = {value:g}"
        for name, value in result.origin.options.items()
        if name in INPUTS
    ]


@dataclass(frozen=True)
class Scale:
    """The range of one variable over all the panels that show it."""

    low: float
    high: float
    log: bool
    colours: Colormap

    @classmethod
    def for_maps(cls, name: str, values: NDArray[Any]) -> Self:
        if name in _SHARES:
            return cls(0, 1, False, _SHARES[name])
        if shown := OUTPUTS[name].shown_range:
            return cls(*shown, False, colormaps["viridis"])
        finite = values[np.isfinite(values)]
        low, high = _range(finite, _OUTLIERS)
        if low < 0 < high:
            reach = _range(np.abs(finite), 5 * _OUTLIERS)[1]
            return cls(-reach, reach, False, colormaps["RdYlBu_r"])
        least = _range(finite[finite > 0], _OUTLIERS)[0]
        if low >= 0 and 0 < _LOG_FROM * least < high:
            return cls(max(least, high / _MOST_RANGE), high, True, colormaps["viridis"])
        return cls(low, high, False, colormaps["viridis"])

    def apart(self, values: NDArray[Any]) -> dict[float, tuple[str, str]]:
        """The label and colour of each of `values` that is infinite, or 0 on a log scale."""
        return {v: look for v, look in _APART.items() if (v or self.log) and np.any(values == v)}

    def overflows(self, values: NDArray[Any]) -> tuple[bool, bool]:
        """Whether the lowest colour, and the highest, also stand for values beyond them."""
        coloured = values[~np.isin(values, list(self.apart(values)))]
        return bool(np.any(coloured < self.low)), bool(np.any(coloured > self.high))


def _range(values: NDArray[Any], outliers: float) -> tuple[float, float]:
    """Two different numbers that enclose `values`, but for a percentage of outliers."""
    if values.size == 0:
        return 0.0, 1.0
    for cut in (outliers, 0):
        low, high = map(float, np.percentile(values, [cut, 100 - cut], method="nearest"))
        if high - low > 1e-6 * abs(high):
            return low, high
    return (low - abs(low) / 10, high + abs(high) / 10) if high else (0.0, 1.0)


def curves_need_log(name: str, values: NDArray[Any]) -> bool:
    """Unlike a map, a log axis has no place for a zero."""
    if OUTPUTS[name].shown_range:
        return False
    finite = values[np.isfinite(values)]
    return bool(finite.size and 0 < finite.min() < finite.max() / _LOG_FROM)


def curve_limits(name: str, values: NDArray[Any], log: bool) -> tuple[float, float]:
    """The ends of an axis that holds `values`, but for a spike that would flatten the rest."""
    if shown := OUTPUTS[name].shown_range:
        return _with_margins(*shown)
    finite = values[np.isfinite(values)]
    finite = np.clip(finite, 1 / _FARTHEST if log else -_FARTHEST, _FARTHEST)
    heights = np.log10(finite) if log else finite
    (low, high), (bulk_low, bulk_high) = _range(heights, 0), _range(heights, 5 * _OUTLIERS)
    reach = 2 * (bulk_high - bulk_low)
    low, high = max(low, bulk_low - reach), min(high, bulk_high + reach)
    low, high = _with_margins(low, high)
    return (10**low, 10**high) if log else (low, high)


def _with_margins(low: float, high: float) -> tuple[float, float]:
    return low - (high - low) / 20, high + (high - low) / 20


def wrapped(phrases: Iterable[str], width: int) -> str:
    """`phrases` joined by commas, in lines of about `width` printed characters."""
    lines, used = [""], 0
    for phrase in phrases:
        length = len(re.sub(r"\\[a-z]+", "x", phrase).replace("$", "").replace("_", "")) + 3
        if used and used + length > width:
            lines, used = [*lines, ""], 0
        lines[-1] += f"{phrase},  "
        used += length
    return "\n".join(line.rstrip() for line in lines).rstrip(",")
