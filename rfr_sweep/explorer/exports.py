"""A view as work to take away: a spec, the Python call, and a figure."""

import json
from collections.abc import Mapping
from io import BytesIO
from math import inf
from typing import Any

from rfr_sweep.atlas.page.content import Json
from rfr_sweep.explorer.pictures import regimes
from rfr_sweep.explorer.request import Request
from rfr_sweep.explorer.work import Errand

_SPEC = """\
# A view of `rfr-sweep explore`. Any number can become a list or a range.
#
#   rfr-sweep run view.toml -o view.zarr     in a job array, add --part K/N

{lines}
"""
_PYTHON = """\
import rfr_sweep as rfr

best = rfr.optimize(
{lines}
)
{drawing}
"""


def code(request: Request, errand: Errand) -> Json:
    """The `spec` and the `python` that give the view's cells, with all the outputs of the page."""
    request.require_axes(1, 2)
    outputs = list(request.model.phases.explored)
    request.plan(outputs)  # so that nothing leaves that would be refused
    given = (request.arguments | {"outputs": outputs}).items()
    keys = "\n".join(f"{key} = {_toml(value)}" for key, value in given)
    keywords = "\n".join(f"    {key}={_python(value)}," for key, value in given)
    return {
        "spec": _SPEC.format(lines=keys),
        "python": _PYTHON.format(lines=keywords, drawing=_drawing(request)),
    }


def figure(request: Request, errand: Errand, kind: str) -> bytes:
    """The view's phase diagram from `plot_phase`, as "pdf" or "svg"."""
    from matplotlib.figure import Figure

    from rfr_sweep.atlas.figures.phase_map import plot_phase

    request.require_axes(2)
    sheet, file = Figure(figsize=(6.4, 5.2), layout="constrained"), BytesIO()
    x, y = request.axes
    plot_phase(regimes(request, errand), x, y, sheet.subplots(), points=True)
    sheet.savefig(file, format=kind)
    return file.getvalue()


def _drawing(request: Request) -> str:
    if len(request.axes) == 1:
        return f"best.{request.output}.plot()"
    return 'rfr.plot_phase(best, x="{}", y="{}", points=True)'.format(*request.axes)


def _toml(value: Any) -> str:
    if isinstance(value, Mapping):
        pairs = (f"{_toml_key(key)} = {_toml(item)}" for key, item in value.items())
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return "inf" if value == inf else json.dumps(value, ensure_ascii=False)


def _toml_key(key: str) -> str:
    return key if key.isascii() and key.isidentifier() else _toml(key)


def _python(value: Any) -> str:
    """Of a value as a whole, ∞ is the only one that JSON and Python spell differently."""
    return 'float("inf")' if value == inf else json.dumps(value, ensure_ascii=False)
