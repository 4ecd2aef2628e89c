"""The three models together: the one scorer."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from spamfilter.bayes import calibration, prior
from spamfilter.bayes.field import Field
from spamfilter.bayes.measurements import Measurements

LABELS = ("ham", "spam")
HAM, SPAM = 0, 1

MULTINOMIAL_WEIGHT = 10.5
BERNOULLI_WEIGHT = 5.25
GAUSSIAN_WEIGHT = 0.25
# Imagined abstaining fields: a vote among few fields is less sure than one among many.
ABSTAINING_FIELDS = 1.5
MINIMUM_OF_EACH_CLASS = 10  # For a verdict.

Tokens = Sequence[Collection[str]]
Values = Sequence[float | None]


class Model:
    def __init__(self, fields: list[Field], measurements: Measurements) -> None:
        self.fields = fields
        self.measurements = measurements
        self.messages = [0, 0]
        self.scale, self.offset = calibration.DEFAULT
        self.chosen_prior: float | None = None
        self.chosen_prior_until = 0.0
        self.last_training: float | None = None

    def score(self, tokens: Tokens, values: Values) -> float:
        """Positive for spam. Roughly log odds; calibration makes it so."""
        weighted = plain = 0.0
        for field, present in zip(self.fields, tokens, strict=True):
            if present:
                multinomial_vote, bernoulli_vote = field.votes(present)
                weighted += multinomial_vote
                plain += bernoulli_vote
        multinomial_weight, bernoulli_weight, gaussian_weight = self.weights(tokens)
        measured = sum(self.measurements.log_ratios(values))
        return multinomial_weight * weighted + bernoulli_weight * plain + gaussian_weight * measured

    def weights(self, tokens: Tokens) -> tuple[float, float, float]:
        """What a Multinomial vote, a Bernoulli vote and a Gaussian log ratio add to the score."""
        voters = sum(map(bool, tokens)) + ABSTAINING_FIELDS
        return MULTINOMIAL_WEIGHT / voters, BERNOULLI_WEIGHT / voters, GAUSSIAN_WEIGHT

    def add(self, tokens: Tokens, values: Values, label: int, weight: int) -> None:
        self.messages[label] += 1
        if weight:
            for field, present in zip(self.fields, tokens, strict=True):
                if present:
                    field.add(present, label, weight)
            self.measurements.add(values, label, weight)

    def remove(self, tokens: Tokens, values: Values, label: int, weight: int) -> None:
        self.messages[label] -= 1
        if weight:
            for field, present in zip(self.fields, tokens, strict=True):
                if present:
                    field.remove(present, label, weight)
            self.measurements.add(values, label, -weight)

    @property
    def is_trained(self) -> bool:
        return min(self.messages) >= MINIMUM_OF_EACH_CLASS

    def has_chosen_prior(self, now: float) -> bool:
        return self.chosen_prior is not None and now < self.chosen_prior_until

    def prior(self, now: float) -> float:
        if self.chosen_prior and self.has_chosen_prior(now):
            return self.chosen_prior
        return prior.from_training(*self.messages)
