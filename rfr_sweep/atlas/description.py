"""What an atlas says about its store, on the PDF's cover and in the page's notes."""

import json
from math import prod
from textwrap import shorten

import xarray as xr

from rfr_sweep.atlas.style import PHASE_LABELS, described
from rfr_sweep.results.axes import Axis, is_numeric, value_labels
from rfr_sweep.results.lattice import Picks
from rfr_sweep.results.result import Result

Section = list[tuple[str, str]]  # rows of a key and its text

_MOST_LISTED = 12
_MOST_CHARACTERS = 600  # of one row, so that no attribute can flood the page
_LINES = "Solid where the optimum moves continuously, and dashed where it jumps."


def describe(result: Result) -> dict[str, Section]:
    """The spec, as the store's axes and attributes give it, and the conventions."""
    dataset, kind = result.dataset, result.origin.kind
    axes = [(name, _axis_text(dataset[name])) for name in result.inputs]
    points = f"{prod(result.sizes.values()):,} for each output"
    spec = [*_options(result), *axes, ("outputs", ", ".join(result.names)), ("cells", points)]
    conventions = [
        (key.removesuffix("_convention"), str(dataset.attrs.get(key, text)))
        for key, text in kind.model.conventions.items()
    ]
    sections = {"Spec": spec, "Conventions": conventions}
    if result.phases:
        meanings = [(PHASE_LABELS[phase], text) for phase, text in result.phases.meanings.items()]
        sections["Phases"] = [*meanings, ("lines", _LINES)]
    return {
        heading: [(_cut(key, 18), _cut(text, _MOST_CHARACTERS)) for key, text in rows]
        for heading, rows in sections.items()
    }


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def _options(result: Result) -> Section:
    """The keys of the stored spec that are not axes."""
    dataset = result.dataset
    try:
        spec = dict(json.loads(dataset.attrs.get("spec", "{}")))
    except (TypeError, ValueError):
        spec = {"spec": dataset.attrs["spec"]}
    own = {key: dataset.attrs[key] for key in ("task", "model") if key in dataset.attrs}
    own |= result.origin.options
    rest = {k: v for k, v in spec.items() if k not in (*result.inputs, *own, "outputs") and v}
    return [(str(key), str(value)) for key, value in (own | rest).items()][:_MOST_LISTED]


def _axis_text(coordinate: xr.DataArray) -> str:
    variable = described(str(coordinate.name))
    return f"{variable.symbol} = {values_text(coordinate)}   ({variable.long_name})"


def values_text(coordinate: xr.DataArray) -> str:
    """A short axis in full, and a long one by its ends."""
    if coordinate.size <= _MOST_LISTED or not is_numeric(coordinate) or coordinate.ndim > 1:
        return shorten(", ".join(value_labels(coordinate)), _MOST_CHARACTERS // 2, placeholder=" …")
    axis = Axis.of(coordinate.sortby(coordinate))
    inner = axis.inner
    low, high = value_labels(xr.DataArray(inner[[0, -1]]))
    run = f"{inner.size} values from {low} to {high}{' on a log scale' if axis.log else ''}"
    return ", ".join(["0"] * int(axis.banded[0]) + [run] + ["∞"] * int(axis.banded[-1]))


def thinning(dataset: xr.Dataset, picks: Picks) -> list[str]:
    """A phrase for each axis of which only some values are picked."""
    phrases = []
    for dim, index in picks.items():
        if index.size < (size := dataset.sizes[dim]):
            some = f"at {index.size} of its {size} values"
            if index.size <= _MOST_LISTED:
                some = f"= {values_text(dataset[dim][index])} ({index.size} of {size})"
            phrases.append(f"{described(dim).symbol} {some}")
    return phrases
