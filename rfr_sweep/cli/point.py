"""rfr-sweep point"""

import click


@click.command()
@click.option("--psi1", type=float, help="Width N/d; may be inf.")
@click.option("--ratio", type=float, help="psi1/psi2, in place of --psi1.")
@click.option("--psi2", type=float, required=True, help="Amount of data n/d; may be inf.")
@click.option("--lam", type=float, required=True, help="Ridge; 0 is the ridgeless limit.")
@click.option("--snr", type=float, help="Signal-to-noise ratio.")
@click.option("--f1", type=float, help="Norm of the target's linear part, in place of --snr.")
@click.option("--tau", type=float, default=1.0, show_default=True, help="Label noise.")
@click.option("--f-star", "--f_star", default=0.0, show_default=True, help="Non-linear target.")
@click.option("--alpha", default=0.0, show_default=True, help="Weight of the sensitivity.")
@click.option("--variance", metavar="V|free", help="Of the optimum. [default: the activation's]")
@click.option("--activation", default="relu", show_default=True, help="The one to compare with.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
def point(variance: str | None, activation: str, as_json: bool, **inputs: float | None) -> None:
    """Describe the optimal activation of one setting, beside a common one."""
    from rfr_sweep.api.point import describe_point
    from rfr_sweep.cli.point_text import json_text, plain_text

    answer = describe_point(inputs, _number_or_text(variance), activation)
    click.echo(json_text(answer) if as_json else plain_text(answer))


def _number_or_text(text: str | None) -> float | str | None:
    try:
        return None if text is None else float(text)
    except ValueError:
        return text
