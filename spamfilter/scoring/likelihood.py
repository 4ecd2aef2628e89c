"""Give a message's log likelihood ratio, to which Bayes' rule adds the prior."""

from collections.abc import Iterator
from typing import NamedTuple

from spamfilter.bayes.model import Model, Tokens
from spamfilter.bayes.votes import Votes
from spamfilter.features.vectorizer import Features
from spamfilter.scoring import familiarity, passages


class Assessment(NamedTuple):
    """What the models make of a message."""

    tokens: Tokens  # Those of the message, or those with a passage in place of its text.
    votes: list[Votes]
    calibrated: float  # The score of those tokens, as a log likelihood ratio.
    discount: float  # Taken off because the passage was picked for looking like spam.
    doubt: float  # Taken off because the model knows too little of such mail.

    @property
    def log_ratio(self) -> float:
        """The log of P(message | spam) / P(message | ham)."""
        return self.calibrated - self.discount - self.doubt


def log_ratio(features: Features, model: Model) -> float:
    """Return the log of P(message | spam) / P(message | ham)."""
    return assess(features, model).log_ratio


def assess(features: Features, model: Model) -> Assessment:
    """Score the message and, if it may be padded, its most spam-like passage; keep the higher."""
    whole = _assess(features, features.tokens, model)
    if not _may_be_padded(features, whole, model):
        return whole
    passage = _assess(features, passages.with_best_passage(features, model), model)
    is_pitch = passage.log_ratio >= model.params.passage_minimum
    return passage if is_pitch and passage.log_ratio > whole.log_ratio else whole


def lookups(features: Features, model: Model) -> Iterator[Tokens]:
    """Return the tokens whose counts `assess` needs, in rounds.

    Each round depends on the counts of the one before, so fetch those before taking the next.
    Most messages have one round.
    """
    yield features.tokens
    if features.text and _may_be_padded(features, _assess(features, features.tokens, model), model):
        yield passages.with_all_words(features)
        yield passages.with_best_passage(features, model)


def _assess(features: Features, tokens: Tokens, model: Model) -> Assessment:
    params = model.params
    votes = model.votes(tokens)
    calibrated = model.scale * model.score_of(votes, features.measurements) + model.offset
    discount = margin = 0.0
    if tokens is not features.tokens:
        discount, margin = params.passage_discount, params.passage_ceiling_discount
    doubt = familiarity.doubt(calibrated - discount, votes, model, margin)
    return Assessment(tokens, votes, calibrated, discount, doubt)


def _may_be_padded(features: Features, whole: Assessment, model: Model) -> bool:
    """Tell whether the text may be all that keeps the message from being called spam."""
    return (
        bool(features.text)
        and model.is_trained
        and whole.log_ratio < model.params.passage_search_below
        and passages.is_text_at_odds(whole.votes)
    )
