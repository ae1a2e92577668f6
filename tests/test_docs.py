"""The Python in the docs runs, and the specs that they name are sound."""

import re
import shutil
from pathlib import Path

import matplotlib
import pytest

import rfr_sweep as rfr
from experiments.mnist import save_subset
from rfr_sweep.spec.reading import read_spec

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def python_blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [p for p in PAGES if python_blocks(p)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    axes = {"psi1": [1, 2], "psi2": [3, 4], "lam": [0], "snr": [1], "alpha": [0.3]}
    rfr.run(axes, "sweep.zarr", quiet=True)  # the store that examples open
    namespace = {}
    for block in python_blocks(page):
        exec(compile(block, page.name, "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_named_files_exist(page):
    text = page.read_text(encoding="utf-8")
    links = [page.parent / link for link in re.findall(r"\]\((?!http)([^)#]+)", text)]
    named = [ROOT / path for path in re.findall(r"\b(?:sweeps/\w+\.toml|scripts/[\w-]+)", text)]
    assert [path for path in links + named if not path.exists()] == []


@pytest.mark.parametrize("spec", sorted((ROOT / "sweeps").glob("*.toml")), ids=lambda p: p.name)
def test_shipped_specs_compute(spec, tmp_path):
    if "results/mnist.npz" in spec.read_text(encoding="utf-8"):  # which scripts/mnist writes
        save_subset(tmp_path / "results" / "mnist.npz")
        spec = shutil.copytree(spec.parent, tmp_path / "sweeps") / spec.name
    plan = read_spec(spec).plan
    corner = plan.compute(tuple(slice(0, 1) for _ in plan.sizes))
    assert tuple(corner) == plan.outputs
