"""Split a verdict's log odds into the parts that make it up."""

from __future__ import annotations

import time
from collections.abc import Iterable
from typing import NamedTuple

from spamfilter.bayes.model import Model
from spamfilter.bayes.odds import logit
from spamfilter.features.metadata import NAMES
from spamfilter.features.tokenizer import FIELDS
from spamfilter.features.vectorizer import Features

BASELINE, METADATA = "baseline", "metadata"
MODELS = ("multinomial", "bernoulli", "gaussian")
_STRONGEST_TOKENS = 15
_STRONGEST_MEASUREMENTS = 5


class Evidence(NamedTuple):
    field: str
    token: str
    log_odds: float
    by_model: tuple[float, float, float] = (0.0, 0.0, 0.0)  # In the order of `MODELS`.


def explain(features: Features, model: Model) -> list[Evidence]:
    """The prior and the calibration's offset, then all else, strongest first."""
    weights = model.weights(model.votes(features.tokens))
    multinomial, bernoulli, gaussian = (model.scale * weight for weight in weights)
    found = []
    for name, field, tokens in zip(FIELDS, model.fields, features.tokens, strict=True):
        by_voter = [voter.shares(tokens) for voter in field.voters]
        for token, *votes in zip(tokens, *by_voter, strict=True):
            shares = (multinomial * votes[0], bernoulli * votes[1], 0.0)
            found.append(Evidence(name, token, sum(shares), shares))
    ratios = model.gaussian.log_ratios(features.measurements)
    for name, value, ratio in zip(NAMES, features.measurements, ratios, strict=True):
        if value is not None:
            found.append(Evidence(METADATA, name, gaussian * ratio, (0.0, 0.0, gaussian * ratio)))
    found.sort(key=lambda item: (-abs(item.log_odds), item.field, item.token))
    return [
        Evidence(BASELINE, "prior", logit(model.prior(time.time()))),
        Evidence(BASELINE, "calibration", model.offset),
        *found,
    ]


def strongest(evidence: list[Evidence]) -> list[Evidence]:
    """The leading tokens and measurements, and one entry for the rest, so the sum still holds."""
    telling = [item for item in evidence if item.log_odds]
    kept = [item for item in telling if item.field != METADATA][:_STRONGEST_TOKENS]
    kept += [item for item in telling if item.field == METADATA][:_STRONGEST_MEASUREMENTS]
    rest = sum(item.log_odds for item in evidence if item not in kept)
    return [*kept, Evidence("other", f"({len(evidence) - len(kept)} more)", float(rest))]


def by_model(evidence: Iterable[Evidence]) -> dict[str, float]:
    columns = zip(*(item.by_model for item in evidence), strict=True)
    return dict(zip(MODELS, map(sum, columns), strict=True))


def by_field(evidence: Iterable[Evidence]) -> dict[str, float]:
    totals: dict[str, float] = {}
    for item in evidence:
        if item.field != BASELINE:
            totals[item.field] = totals.get(item.field, 0.0) + item.log_odds
    return dict(sorted(totals.items(), key=lambda pair: -abs(pair[1])))
