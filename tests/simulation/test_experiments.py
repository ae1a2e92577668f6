"""The experiments, at sizes that take seconds."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.datasets import load_diabetes

from experiments import advice, convergence, figure6
from experiments.__main__ import main
from experiments.mnist import load_digits, splits


@pytest.fixture(scope="module")
def subset():
    return load_digits(None)


def test_the_subset_is_mnist_as_the_paper_scales_it(subset):
    assert subset.x.shape == (5000, 784)
    assert (subset.x.min(), subset.x.max()) == (0, 1)
    np.testing.assert_allclose(np.unique(subset.y), np.linspace(-0.5, 0.5, 10), atol=1e-15)


def test_tuning_never_sees_the_test_rows(subset):
    for split in splits(subset, 4000, repeats=2):
        assert {name: len(rows) for name, rows in split.rows.items()} == {
            "train": 3000, "validation": 1000, "test": 1000,
        }  # fmt: skip
        assert len(np.unique(np.concatenate(list(split.rows.values())))) == 5000


@pytest.mark.parametrize("name", ["figure4", "figure5"])
def test_a_file_of_images_ends_in_a_figure(name, tmp_path):
    """The test labels are reversed in the second run, which must not change what is chosen."""
    random = np.random.default_rng(0)
    images = random.integers(256, size=(150, 3, 3), dtype=np.uint8)
    digits, tables = images[:, 0, 0] // 26, []
    for y_test in (digits[120:], 9 - digits[120:]):
        arrays = {"x_train": images[:120], "y_train": digits[:120], "x_test": images[120:]}
        np.savez(tmp_path / "mnist.npz", **arrays, y_test=y_test)
        options = ["--mnist", tmp_path / "mnist.npz", "-o", tmp_path, "--repeats", 2]
        result = CliRunner().invoke(main, [name, *map(str, options)])
        assert result.exit_code == 0, result.output
        tables.append(pd.read_csv(tmp_path / f"{name}.csv"))
    assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    assert tables[0].test_error.min() < 0.2 * np.var(digits / 9) < tables[1].test_error.min()
    pd.testing.assert_frame_equal(*(table.drop(columns="test_error") for table in tables))


def test_a_file_that_is_not_mnist_is_refused():
    result = CliRunner().invoke(main, ["figure4", "--mnist", __file__])
    assert result.exit_code == 2
    assert "not an .npz file" in result.output


def test_every_initialisation_follows_the_theory_at_its_rescaled_ridge(monkeypatch, tmp_path):
    setting = {"ratio": 0.3, "psi2": 5, "lam": np.logspace(-5, 1, 7)}
    monkeypatch.setattr(figure6, "PANELS", {"one": ("lam", setting), "two": ("lam", setting)})
    table = figure6.run(repeats=6, d=100)
    means = table.groupby(["init", "lam"])[["test_error", "theory"]].mean()
    np.testing.assert_allclose(means.test_error, means.theory, rtol=0.1)
    assert not np.allclose(means.test_error["xavier"], means.theory["sphere"], rtol=0.1)
    figure6.draw(table).savefig(tmp_path / "figure.png")


def test_the_gap_to_the_theory_shrinks_with_d(tmp_path):
    table = convergence.run(repeats=3, dimensions=(8, 64))
    keys = ["d", "activation", "psi1", "measure"]
    means = table[table.part == "gaps"].groupby(keys)[["simulated", "theory"]].mean()
    gaps = abs(means.simulated / means.theory - 1).groupby("d").mean()
    assert gaps[64] < gaps[8] / 2
    convergence.draw(table).savefig(tmp_path / "figure.png")


def test_the_estimate_chooses_well_for_rows_that_it_never_saw(tmp_path):
    x, y = load_diabetes(return_X_y=True)
    rows = x[:150], y[:150], x[150:], y[150:]
    table = advice.compare(rows, "global", 1, np.array([16])).assign(data="diabetes", split=0)
    summary = advice.summary(table).loc["diabetes"]
    assert 1 <= summary["predicted", 16] <= 1.15 < table.measured.max() / table.measured.min()
    advice.draw(table).savefig(tmp_path / "figure.png")
