"""The answer of `rfr-sweep point`, for people and for scripts."""

import json
from decimal import ROUND_CEILING, ROUND_FLOOR
from math import inf, isfinite, isnan
from typing import Any

from rfr_sweep.api.point import RISKS, beats
from rfr_sweep.text import format_bound

_COLUMNS = (*RISKS, "mu1", "mu_star")
_UNDEFINED = "At lam = 0 with psi1 = psi2, the interpolation threshold, there is no optimum."
_NOT_ATTAINED = "The optimum is not attained: it is the limit of mu1 * x as mu1 grows."
_UNBOUNDED = "It is not attained: it is a limit, in which each infinite mu grows without bound."
_ONLY_A_LIMIT = (
    "Here linear is only a limit: lam -> 0 first, and mu_star -> 0 second.\n"
    "An exactly linear activation has the risks of the last row."
)
_BEYOND_THE_LIMIT = (
    "An exactly linear activation (the last row) beats this optimum. At lam = 0 the search covers\n"
    "only mu_star > 0, where linear is only a limit: lam -> 0 first, and mu_star -> 0 second.\n"
    "Any lam > 0 sees both."
)
_NOT_FOR_DATA = (
    "This holds for the model's inputs, and misleads on real data: see rfr-sweep advise."
)
_ANOTHER_VARIANCE = (
    "The activation beats the optimum because it has another variance, which acts as another ridge."
)


def json_text(answer: dict[str, Any]) -> str:
    """Strict JSON: NaN becomes null, and ∞ the string "inf"."""
    return json.dumps(_strict(answer), indent=2)


def _strict(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_strict, value))
    if isinstance(value, float) and not isfinite(value):
        return None if isnan(value) else str(value)
    return value


def plain_text(answer: dict[str, Any]) -> str:
    given = answer["inputs"] | {"variance": answer["variance"]}
    heading = (
        f"setting  {', '.join(f'{name} = {_short(value)}' for name, value in given.items())}\n"
        f"regime   {answer['regime']}\n"
        f"phase    {answer['phase']}"
    )
    proof = [_certificate(answer["certificate"])] if "certificate" in answer else []
    notes = [*_why_beaten(answer), _NOT_FOR_DATA]
    return "\n\n".join([heading, *proof, _table(answer), _formulas(answer), *notes])


def _certificate(proof: dict[str, Any]) -> str:
    if proof["phase"] == "undefined":
        return "proof    none: there is no optimum"
    outcome = "proved" if proof["proved"] else "not proved: it ties with another phase"
    low = format_bound(proof["objective_low"], 17, ROUND_FLOOR)
    high = format_bound(proof["objective_high"], 17, ROUND_CEILING)
    return (
        f"proof    {proof['phase']}, {outcome}\n"
        f"bounds   {low} <= least objective <= {high}\n"
        f"margin   {format_bound(proof['margin'], 6, ROUND_FLOOR)} to the best other phase"
    )


def _why_beaten(answer: dict[str, Any]) -> list[str]:
    """Why a row of the table can lie below the optimum."""
    if answer.get("linear_is_a_limit"):
        return [_ONLY_A_LIMIT]
    if "exactly_linear" in answer:
        return [_BEYOND_THE_LIMIT]
    return [_ANOTHER_VARIANCE] if beats(answer["activation"], answer) else []


def _short(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:.6g}"


def _table(answer: dict[str, Any]) -> str:
    name = answer["activation"]["name"]
    rows = {
        "optimum": answer,
        name: answer["activation"],
        f"{name}, same variance": answer.get("activation_at_variance"),
        "exactly linear": answer.get("exactly_linear"),
    }
    columns = tuple(name for name in _COLUMNS if name in answer)
    cells = {"": columns} | {
        label: tuple(_short(row[column]) for column in columns)
        for label, row in rows.items()
        if row
    }
    width = max(map(len, cells))
    return "\n".join(
        label.ljust(width) + "".join(cell.rjust(13) for cell in row) for label, row in cells.items()
    )


def _formulas(answer: dict[str, Any]) -> str:
    if answer["phase"] == "undefined":
        return _UNDEFINED
    if "degree" in answer:
        return _polynomial(answer)
    if "t2" in answer:
        return _on_sphere(answer)
    if answer["mu1"] == inf:
        return _NOT_ATTAINED
    formulas = answer["formulas"]
    return (
        "The simplest optimal activation, by the norm of its derivative:\n"
        f"  2-norm  {formulas['norm2']}\n"
        f"  1-norm  {formulas['norm1'] or 'none: with mu1 = 0 this norm has no minimum'}"
    )


def _on_sphere(answer: dict[str, Any]) -> str:
    formula = answer["formulas"]["norm2"]
    return (
        f"The optimum fits the share t = {answer['t']:.6g} of the linear part, and t2 = "
        f"{answer['t2']:.6g} of the quadratic part.\n"
        f"It saves {answer['gain']:.1%} of the best linear activation's objective.\n"
        "Its mu1 and mu_star are moments on the sphere, and the other row's are Gaussian.\n"
        + (f"The optimal activation is {formula}" if formula else _UNBOUNDED)
    )


def _polynomial(answer: dict[str, Any]) -> str:
    pairs = enumerate(zip(answer["shares"], answer["moments"], strict=True), 1)
    rows = [f"{k:6}{t:13.6g}{mu:13.6g}" for k, (t, mu) in pairs if t > 0]
    is_limit = inf in answer["moments"]
    lead = f"{_UNBOUNDED}\nThis comes close to it:" if is_limit else "The optimal activation is"
    return "\n".join(
        [
            f"The optimum has degree {answer['degree']}. It fits a share of each degree below, "
            "and has these moments on the sphere.",
            f"{'degree':>6}{'share':>13}{'moment':>13}",
            *rows,
            f"{lead} {answer['formula']}",
            "The optimum has its best scale for this lam. The other row keeps its own, and may do "
            "better at another lam.",
        ]
    )
