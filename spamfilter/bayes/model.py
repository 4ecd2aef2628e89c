"""The scorer, which joins the three models."""

from collections.abc import Collection, Sequence

from spamfilter.bayes import prior
from spamfilter.bayes.field import Field
from spamfilter.bayes.gaussian import Gaussian, Values
from spamfilter.bayes.params import DEFAULTS, Params

Tokens = Sequence[Collection[str]]  # The distinct tokens of each field.


class Model:
    """A Multinomial and a Bernoulli model for each field, and one Gaussian model.

    It does no I/O. Whoever scores a message first gives each field the counts of its tokens.
    """

    def __init__(self, fields: int, measurements: int, params: Params = DEFAULTS) -> None:
        self.params = params
        self.fields = [Field(params) for _ in range(fields)]
        self.gaussian = Gaussian(measurements, params)
        self.messages = [0, 0]
        self.scale, self.offset = params.default_scale, params.default_offset
        self.chosen_prior: float | None = None
        self.chosen_prior_until = 0.0
        self.last_training: float | None = None

    def score(self, tokens: Tokens, values: Values) -> float:
        """Give the score, which is positive for spam. Calibration turns it into log odds."""
        multinomial_votes = bernoulli_votes = 0.0
        for field, present in zip(self.fields, tokens, strict=True):
            if present:
                multinomial_vote, bernoulli_vote = field.votes(present)
                multinomial_votes += multinomial_vote
                bernoulli_votes += bernoulli_vote
        multinomial_weight, bernoulli_weight, gaussian_weight = self.weights(tokens)
        return (
            multinomial_weight * multinomial_votes
            + bernoulli_weight * bernoulli_votes
            + gaussian_weight * sum(self.gaussian.log_ratios(values))
        )

    def weights(self, tokens: Tokens) -> tuple[float, float, float]:
        """Give what a Multinomial vote, a Bernoulli vote and a Gaussian log ratio each add."""
        params = self.params
        voters = sum(map(bool, tokens)) + params.abstaining_fields
        return (
            params.multinomial_weight / voters,
            params.bernoulli_weight / voters,
            params.gaussian_weight,
        )

    def add(self, tokens: Tokens, values: Values, label: int, weight: int) -> None:
        """Count a message. One of no weight adds only to the number of messages."""
        self.messages[label] += 1
        if weight:
            for field, present in zip(self.fields, tokens, strict=True):
                if present:
                    field.add(present, label, weight)
            self.gaussian.add(values, label, weight)

    def remove(self, tokens: Tokens, values: Values, label: int, weight: int) -> None:
        self.messages[label] -= 1
        if weight:
            for field, present in zip(self.fields, tokens, strict=True):
                if present:
                    field.remove(present, label, weight)
            self.gaussian.add(values, label, -weight)

    @property
    def is_trained(self) -> bool:
        return min(self.messages) >= self.params.minimum_class

    def has_chosen_prior(self, now: float) -> bool:
        return self.chosen_prior is not None and now < self.chosen_prior_until

    def prior(self, now: float) -> float:
        if self.chosen_prior and self.has_chosen_prior(now):
            return self.chosen_prior
        return prior.from_training(self.messages, self.params)
