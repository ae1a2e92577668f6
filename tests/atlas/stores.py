"""Stores and atlases for the tests, made as a user makes them."""

import os
import shutil
import subprocess

import pytest
from click.testing import CliRunner

import rfr_sweep as rfr
from rfr_sweep.cli import main

PSI = {"log": [0.1, 100], "num": 24}
PLANE = {"psi1": PSI, "psi2": PSI, "lam": 0, "snr": 1}


def make_store(folder, **spec):
    store = folder / "sweep.zarr"
    rfr.run({key: value for key, value in spec.items() if value is not None}, store)
    return store


def run_atlas(store, folder, *options):
    arguments = ["atlas", str(store), "-o", str(folder), *options]
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def make_atlas(store, folder, *options):
    result = run_atlas(store, folder, *options)
    assert result.exit_code == 0, result.output
    return folder


def program(name):
    if (path := shutil.which(name)) is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is not installed")
    return path


def pdf_pages(folder):
    """The text of each page, as another program reads it, with single spaces."""
    command = [program("pdftotext"), "-layout", str(folder / "atlas.pdf"), "-"]
    text = subprocess.run(command, capture_output=True, check=True).stdout.decode()
    return [" ".join(page.split()) for page in text.split("\f")[:-1]]
