"""rfr-sweep point"""

from typing import Any

import click

from rfr_sweep.errors import InputError
from rfr_sweep.text import unquoted


@click.command()
@click.option("--psi1", metavar="FLOAT", help="Width N/d; may be inf.")
@click.option("--ratio", metavar="FLOAT", help="psi1/psi2, in place of --psi1.")
@click.option("--psi2", metavar="FLOAT", required=True, help="Amount of data n/d; may be inf.")
@click.option(
    "--lam", "--lambda", metavar="FLOAT", required=True, help="Ridge; 0 is the ridgeless limit."
)
@click.option("--snr", metavar="FLOAT", help="Signal-to-noise ratio.")
@click.option("--f1", metavar="FLOAT", help="Norm of the target's linear part, in place of --snr.")
@click.option("--tau", metavar="FLOAT", default="1", show_default=True, help="Label noise.")
@click.option("--f-star", "--f_star", metavar="FLOAT", help="Non-linear target. [default: 0]")
@click.option(
    "--alpha", metavar="FLOAT", default="0", show_default=True, help="Weight of the sensitivity."
)
@click.option("--d", metavar="INTEGER", help="Dimension of the sphere. [default: the limit]")
@click.option("--f2", metavar="FLOAT", help="With --d, the target's quadratic part. [default: 0]")
@click.option("--spectrum", metavar="TABLE", help='As in a spec: "{ eigenvalues = [16, 1] }".')
@click.option(
    "--teacher", metavar="NAME", help='With --d, the target: a name, or "{ powers = [1, 0, 0.5] }".'
)
@click.option(
    "--variance",
    metavar="V|free",
    help="Of the optimum. [default: the activation's; with --d, free]",
)
@click.option("--activation", default="relu", show_default=True, help="The one to compare with.")
@click.option("--certify", is_flag=True, help="Prove the phase, and bound the objective.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
def point(
    variance: str | None,
    spectrum: str | None,
    teacher: str | None,
    activation: str,
    certify: bool,
    as_json: bool,
    **typed: str | None,
) -> None:
    """Describe the optimal activation of one setting, beside a common one."""
    from rfr_sweep.api.point import certify_point, describe_point
    from rfr_sweep.cli.point_text import json_text, plain_text
    from rfr_sweep.numeric import read_typed

    inputs: dict[str, Any] = {
        k: read_typed(k, text) for k, text in typed.items() if text is not None
    }
    if spectrum is not None:
        inputs["spectrum"] = _table("spectrum", spectrum, "eigenvalues = [16, 1]")
    if teacher is None:
        inputs.setdefault("f_star", 0.0)
    else:
        is_table = any(mark in teacher for mark in "{[=,")
        inputs["teacher"] = _table("teacher", teacher, "powers = [1, 0.5]") if is_table else teacher
    answer = describe_point(inputs, unquoted(variance), activation)
    if certify:
        answer["certificate"] = certify_point(inputs, answer["variance"])
    click.echo(json_text(answer) if as_json else plain_text(answer))


def _table(option: str, text: str, example: str) -> Any:
    import tomllib

    try:
        return tomllib.loads(f"table = {{ {text.strip().strip('{}')} }}")["table"]
    except ValueError:
        raise InputError(f"--{option} {text!r} is no TOML table, such as {{ {example} }}") from None
