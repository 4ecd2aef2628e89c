"""A message and a model give a verdict."""

from __future__ import annotations

import time

from spamfilter.bayes.model import Model
from spamfilter.bayes.odds import logit, sigmoid
from spamfilter.config import Settings
from spamfilter.features.vectorizer import Features, extract
from spamfilter.mail.raw import RawMessage
from spamfilter.scoring import likelihood
from spamfilter.store.reader import Reader


class Verdict:
    """`verdict` is "spam", "ham" or "unsure". `reason` is set if the mail could not be judged."""

    __slots__ = ("log_odds", "reason", "verdict")

    def __init__(self, verdict: str, log_odds: float, reason: str | None = None) -> None:
        self.verdict = verdict
        self.log_odds = log_odds
        self.reason = reason

    @property
    def probability(self) -> float:
        """That the message is spam."""
        return sigmoid(self.log_odds)

    def as_dict(self) -> dict[str, object]:
        known = {
            "verdict": self.verdict,
            "probability": self.probability,
            "log_odds": self.log_odds,
        }
        return {**known, "reason": self.reason} if self.reason else known

    def __repr__(self) -> str:
        return f"Verdict({self.verdict!r}, probability={self.probability:.4f})"


def classify(raw: bytes, reader: Reader, settings: Settings) -> Verdict:
    features = extract(RawMessage(raw))
    return reader.read(lambda model: judge(features, model, settings), [features])


def judge(features: Features, model: Model, settings: Settings) -> Verdict:
    """Score, calibrate, add the prior, and apply the cut-offs."""
    log_odds = likelihood.log_ratio(features, model) + logit(model.prior(time.time()))
    if reason := untrained_reason(model):
        return Verdict("unsure", log_odds, reason)
    return Verdict(verdict_at(log_odds, settings), log_odds)


def verdict_at(log_odds: float, settings: Settings) -> str:
    probability = sigmoid(log_odds)
    if probability >= settings.spam_cutoff:
        return "spam"
    return "ham" if probability < settings.ham_cutoff else "unsure"


def untrained_reason(model: Model) -> str | None:
    """Why the model cannot give verdicts yet, if it cannot."""
    if model.is_trained:
        return None
    ham, spam = model.messages
    have = f"too little training: {ham} ham and {spam} spam" if ham or spam else "no model yet"
    return f"{have}; train at least {model.params.minimum_class} messages of each kind"
