"""The command behind `scripts/experiment`."""

import time
from pathlib import Path

import click

from experiments import advice, convergence, figure4, figure5, figure6
from experiments.mnist import load_digits
from rfr_sweep.errors import InputError

SYNTHETIC = {"convergence": convergence, "figure6": figure6}
ON_MNIST = {"advice": advice, "figure4": figure4, "figure5": figure5}


@click.command()
@click.argument("name", type=click.Choice(sorted(SYNTHETIC | ON_MNIST)))
@click.option("-o", "--output", type=click.Path(file_okay=False, path_type=Path), default="results")
@click.option("--repeats", type=click.IntRange(2), help="Independent draws behind each error bar.")
@click.option(
    "--mnist",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The full MNIST as an .npz of x_train, y_train, x_test and y_test, or of X and y.",
)
def main(name: str, output: Path, repeats: int | None, mnist: Path | None) -> None:
    """Run an experiment, and write NAME.png and every draw's numbers, NAME.csv, to the output."""
    if mnist and name not in ON_MNIST:
        raise click.UsageError(f"{name} does not use MNIST")
    experiment, start = (SYNTHETIC | ON_MNIST)[name], time.perf_counter()
    try:
        output.mkdir(parents=True, exist_ok=True)
        data = [load_digits(mnist)] if name in ON_MNIST else []
        table = experiment.run(*data, repeats=repeats or experiment.REPEATS)
    except (InputError, OSError) as error:
        raise click.UsageError(str(error)) from None
    table.to_csv(output / f"{name}.csv", index=False)
    experiment.draw(table).savefig(output / f"{name}.png", dpi=110)
    click.echo(
        f"Wrote {output / name}.png and .csv in {time.perf_counter() - start:.0f} s "
        f"({time.process_time():.0f} s of CPU)"
    )


if __name__ == "__main__":
    main(prog_name="scripts/experiment")
