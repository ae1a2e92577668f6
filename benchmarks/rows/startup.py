"""The time to a first result, in a whole process."""

from functools import partial

from benchmarks.side_by_side import Row, Side

_POINT = ("-m", "rfr_sweep", "point", "--psi1", 8, "--psi2", 3, "--lam", 0.01, "--snr", 1)
_PLANE = """
import numpy as np, rfr_sweep as rfr
psi = np.geomspace(0.1, 100, 300)
rfr.optimize(psi1=psi, psi2=psi, lam=0.01, snr=1, variance=1)
"""
_LATTICE = _PLANE.replace("snr=1", "snr=[1, 2]")
_SPHERE = _PLANE.replace("variance=1", "variance='free', d=24, f2=1").replace("300", "30")
_SPECTRUM = _PLANE.replace("variance=1", "variance=1, spectrum=rfr.Spectrum([2, 1])")


def _cold(arguments: tuple[object, ...], side: Side) -> float:
    side.empty_cache()
    return side.seconds(*arguments)


def _cached_plane(side: Side) -> float:
    return side.seconds("-c", _PLANE)


ROWS = [
    Row("point at λ > 0, empty cache", partial(_cold, _POINT), most_repeats=1),
    Row("first plane at λ > 0, empty cache", partial(_cold, ("-c", _PLANE)), most_repeats=2),
    Row("the same with the cache", _cached_plane, prepare=_cached_plane),
    Row("first lattice at λ > 0, empty cache", partial(_cold, ("-c", _LATTICE)), most_repeats=2),
    Row("first plane at d = 24, empty cache", partial(_cold, ("-c", _SPHERE)), most_repeats=2),
    Row(
        "first plane of a spectrum, empty cache", partial(_cold, ("-c", _SPECTRUM)), most_repeats=2
    ),
]
