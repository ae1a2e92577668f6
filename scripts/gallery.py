"""Redraw the atlases' pictures in docs/images, from the specs in sweeps/."""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.spatial import KDTree

import rfr_sweep as rfr

ROOT = Path(__file__).parents[1]
# By spec, the figures of its atlas that are shown, and the name of each picture.
PICTURES = {
    "quickstart": {"phase": "quickstart"},
    "ridgeless": {"phase": "ridgeless"},
    "ridge": {"phase": "ridge"},
    "vanishing_ridge": {"phase": "vanishing_ridge"},
    "mnist": {"winner": "mnist"},
    "finite_d": {"gain": "finite_d_gain", "mu1": "finite_d"},
    "teachers": {"phase": "teachers"},
    "spectra": {"phase": "spectra"},
}
SHRINK = 0.56  # of a figure's 200 dots per inch
COLOURS, KEPT = 256, 176


def small(picture: Image.Image) -> Image.Image:
    """With a palette. The commonest colours stay exact, so that a legend still matches its map."""
    size = round(picture.width * SHRINK), round(picture.height * SHRINK)
    pixels = np.asarray(picture.convert("RGB").resize(size, Image.Resampling.HAMMING))
    colours, index, counts = np.unique(
        pixels.reshape(-1, 3), axis=0, return_inverse=True, return_counts=True
    )
    common, rare = np.split(colours[np.argsort(-counts, kind="stable")], [KEPT])
    blended = Image.fromarray(rare[None]).quantize(COLOURS - KEPT).getpalette() or []
    palette = np.vstack([common, np.reshape(blended, (-1, 3))]).astype(np.uint8)
    nearest = KDTree(palette).query(colours)[1].astype(np.uint8)
    result = Image.fromarray(nearest[index].reshape(pixels.shape[:2]))
    result.putpalette(palette.tobytes())
    return result


def redraw(spec: str, results: Path) -> None:
    rfr.run(ROOT / "sweeps" / f"{spec}.toml", store := results / f"{spec}.zarr")
    rfr.write_atlas(store, results / spec, formats="png", pages=1)
    for figure, name in PICTURES[spec].items():
        with Image.open(results / spec / f"{figure}.png") as picture:
            small(picture).save(path := ROOT / "docs" / "images" / f"{name}.png", optimize=True)
        print(f"Wrote {path}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="scripts/gallery", description=__doc__)
    parser.add_argument("specs", nargs="*", metavar="NAME", help=f"of {', '.join(PICTURES)}")
    specs = parser.parse_args().specs or list(PICTURES)
    if unknown := set(specs) - set(PICTURES):
        parser.error(f"no picture is drawn from {', '.join(sorted(unknown))}")
    for spec in specs:
        redraw(spec, ROOT / "results")
