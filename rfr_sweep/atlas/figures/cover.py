"""The first page of the PDF."""

from textwrap import wrap

from matplotlib.figure import Figure

from rfr_sweep._version import __version__
from rfr_sweep.atlas.description import Section
from rfr_sweep.atlas.style import INK, literal

_WIDTH, _MARGIN, _INDENT, _ROW = 8.27, 0.7, 1.45, 0.185  # in inches
_COLUMNS = 78


def cover(name: str, sections: dict[str, Section]) -> Figure:
    """An A4 page, or a longer one if the text needs it."""
    lines: list[tuple[float, float, str, dict[str, object]]] = []
    depth = _MARGIN
    for part in wrap(f"Atlas of {name}", 48):
        lines.append((_MARGIN, depth := depth + 0.32, part, {"size": 18}))
    for heading, rows in sections.items():
        lines.append((_MARGIN, depth := depth + 0.42, heading, {"size": 11.5, "weight": "bold"}))
        depth += 0.06
        for key, text in rows:
            lines.append((_MARGIN, depth + _ROW, key, {"color": "#555555"}))
            for part in wrap(text, _COLUMNS) or [""]:
                lines.append((_MARGIN + _INDENT, depth := depth + _ROW, part, {}))
            depth += 0.03
    height = max(11.69, depth + 2 * _MARGIN)
    lines.append((_MARGIN, height - _MARGIN, f"rfr-sweep {__version__}", {"color": "#777777"}))
    figure = Figure(figsize=(_WIDTH, height))
    for left, top, text, font in lines:
        look = {"size": 9, "color": INK} | font
        figure.text(left / _WIDTH, 1 - top / height, literal(text), look)
    return figure
