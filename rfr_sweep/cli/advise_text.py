"""The answer of `rfr-sweep advise`, for people and for scripts."""

import json
from textwrap import fill
from typing import Any

from rfr_sweep.api.advice import LEAST_LEAD, STANDARD_ERRORS, Advice, Measured, RankedActivation
from rfr_sweep.models.data.scales import AUTO
from rfr_sweep.text import counted

_WIDTH = 88
_NO_GAIN = "gains nothing that the rows can show"


def json_text(advice: Advice, first_notes: list[str], code: str) -> str:
    trial, mean = advice.trial, advice.of_the_mean
    rows = trial.source.n_unreserved
    answer = _entry(advice.leader) | {
        "lam": advice.lam,
        "alpha": trial.penalty(advice.lam, rows),
        "predicting_the_mean": {"measured": mean.mean, "standard_error": mean.standard_error},
        "gain_over_linear": advice.gain,
        "tied": advice.tied,
        "better": advice.better,
        "features": trial.width,
        "scale": trial.source.scale,
        "seed": trial.seed,
        "rows": {"all": rows, "training": trial.n_train, "held_out": trial.n_test},
        "candidates": [_entry(candidate) for candidate in advice.candidates],
        "notes": [*first_notes, *advice.notes],
        "code": code,
    }
    return json.dumps(answer, indent=2)


def _entry(candidate: RankedActivation) -> dict[str, Any]:
    return {
        "activation": candidate.activation,
        "lam": candidate.lam,
        "predicted": candidate.predicted,
        "measured": candidate.measured.mean,
        "standard_error": candidate.measured.standard_error,
    }


def plain_text(advice: Advice, code: str) -> str:
    trial, source = advice.trial, advice.trial.source
    scale = source.scale + ", as auto chose" * (source.asked_scale == AUTO)
    heading = (
        f"Mean squared errors of {counted(trial.width, 'feature')} of {counted(source.d, 'input')} "
        f"(scale {scale}), predicted from {trial.n_train:,} training rows and measured on "
        f"{trial.n_test:,} held-out ones."
    )
    closing = map(paragraph, [_verdict(advice), *(f"Note: {note}" for note in advice.notes)])
    return "\n\n".join([paragraph(heading), _table(advice), *closing, code])


def paragraph(text: str) -> str:
    return fill(text, _WIDTH, break_on_hyphens=False, break_long_words=False)


def _table(advice: Advice) -> str:
    def row(name: str, lam: str, predicted: str, measured: Measured) -> str:
        error = f"{measured.standard_error:#.2g}".rstrip(".")
        return f"{name:20}{lam:>10}{predicted:>12}{_number(measured.mean):>12} ± {error}"

    header = f"{'activation':20}{'lam':>10}{'predicted':>12}{'measured':>12} ± standard error"
    rows = [
        row(c.activation, f"{c.lam:.3g}", _number(c.predicted), c.measured)
        for c in advice.candidates
    ]
    return "\n".join([header, *rows, row("predicting the mean", "", "", advice.of_the_mean)])


def _number(value: float) -> str:
    return f"{value:#.4g}".rstrip(".")


def _verdict(advice: Advice) -> str:
    sentences = [_recommendation(advice), _gain(advice)]
    if advice.better:
        sentences.append(
            f"Against the prediction, the held-out rows favour {', '.join(advice.better)}. Try "
            "another --seed to see whether that is chance."
        )
    if advice.tied:
        sentences.append(
            f"On the held-out rows it cannot be told apart from {', '.join(advice.tied)}: they "
            f"differ from it by less than {STANDARD_ERRORS} standard errors of the difference, "
            f"or by less than {LEAST_LEAD:.1%}."
        )
    elif not advice.better:
        sentences.append("On the held-out rows it beats every other activation.")
    return " ".join(sentences)


def _recommendation(advice: Advice) -> str:
    leader, mean, rows = advice.leader, advice.of_the_mean, advice.trial.source.n_unreserved
    if mean.beats(leader.measured):
        return (
            f"Do not rely on this ranking: {leader.activation} leads it, but on the held-out rows "
            "it does worse than predicting the mean."
        )
    use = f"Use {leader.activation}, with lam = {advice.lam:.3g} on all {rows:,} rows."
    doubt = " But it is not measurably better than predicting the mean."
    return use if leader.measured.beats(mean) else use + doubt


def _gain(advice: Advice) -> str:
    leader, linear = advice.leader, advice.linear
    if leader is linear:
        who = "A non-linear activation"
        return f"{who} {'is predicted to gain nothing' if advice.better else _NO_GAIN}."
    if advice.gain is None:
        return f"Over a linear activation it {_NO_GAIN}."
    return (
        f"Over a linear activation it gains {min(advice.gain, 0.999):.1%}: its measured error is "
        f"{_number(leader.measured.mean)} against {_number(linear.measured.mean)}."
    )
