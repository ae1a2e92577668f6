"""Optimal activation functions for random features regression.

Names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rfr_sweep._version import __version__

if TYPE_CHECKING:
    from rfr_sweep.activations import Activation, simplest_activation
    from rfr_sweep.api.functions.certify import certify
    from rfr_sweep.api.functions.evaluate import evaluate
    from rfr_sweep.api.functions.landscape import landscape
    from rfr_sweep.api.functions.optimize import optimize
    from rfr_sweep.api.functions.simulate import simulate
    from rfr_sweep.api.functions.thresholds import thresholds
    from rfr_sweep.api.functions.tune_ridge import tune_ridge
    from rfr_sweep.atlas.figures.phase_map import plot_phase
    from rfr_sweep.atlas.writing import write_atlas
    from rfr_sweep.boundary.tables import boundaries, phase_lines, special_points
    from rfr_sweep.engine.run import run
    from rfr_sweep.explorer.starting import explore
    from rfr_sweep.results.optimal import optimal_activation
    from rfr_sweep.spectrum import Spectrum
    from rfr_sweep.tables.table import read_table

__all__ = [
    "Activation",
    "Spectrum",
    "__version__",
    "boundaries",
    "certify",
    "evaluate",
    "explore",
    "landscape",
    "optimal_activation",
    "optimize",
    "phase_lines",
    "plot_phase",
    "read_table",
    "run",
    "simplest_activation",
    "simulate",
    "special_points",
    "thresholds",
    "tune_ridge",
    "write_atlas",
]

_HOMES = {
    "Activation": "activations",
    "Spectrum": "spectrum",
    "boundaries": "boundary.tables",
    "certify": "api.functions.certify",
    "evaluate": "api.functions.evaluate",
    "explore": "explorer.starting",
    "landscape": "api.functions.landscape",
    "optimal_activation": "results.optimal",
    "optimize": "api.functions.optimize",
    "phase_lines": "boundary.tables",
    "plot_phase": "atlas.figures.phase_map",
    "read_table": "tables.table",
    "run": "engine.run",
    "simplest_activation": "activations",
    "simulate": "api.functions.simulate",
    "special_points": "boundary.tables",
    "thresholds": "api.functions.thresholds",
    "tune_ridge": "api.functions.tune_ridge",
    "write_atlas": "atlas.writing",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
