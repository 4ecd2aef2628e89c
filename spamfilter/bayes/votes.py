"""Turn a token model's log ratios into a vote.

A token's evidence r is the part of its log ratio that counts. A field's vote is
sum(r) / (sum(|r|) + damping). It is bounded, so a long body cannot drown the headers.
"""

from collections.abc import Sequence
from math import copysign
from typing import NamedTuple

from spamfilter.bayes.counts import TokenModel

# Evidence is rounded to a multiple of this, so that its sum is exact and the same in any order.
_PRECISION = 2.0**-24


class Votes(NamedTuple):
    """What one field says of a message. A vote lies between -1 (ham) and 1 (spam)."""

    tokens: int
    multinomial: float
    bernoulli: float
    diluted: float  # The Multinomial vote, weakened by the tokens that it does not know.
    unknown_share: float


NO_VOTES = Votes(0, 0.0, 0.0, 0.0, 0.0)


class Voter:
    """Casts one token model's votes. Only the part of a log ratio beyond `threshold` counts."""

    def __init__(self, model: TokenModel, damping: float, threshold: float = 0.0) -> None:
        self._model = model
        self._damping = damping
        self._threshold = threshold

    def tally(self, evidence: Sequence[float]) -> tuple[float, float]:
        """Return the numerator and the denominator of the vote."""
        return sum(evidence), sum(map(abs, evidence)) + self._damping

    def shares(self, evidence: Sequence[float]) -> list[float]:
        """Return each token's part of the vote."""
        _, denominator = self.tally(evidence)
        return [ratio / denominator for ratio in evidence]

    def evidence(self, ham_count: int, spam_count: int) -> float:
        """Return the evidence of a token that has these counts."""
        log_ratio = self._model.log_ratio(ham_count, spam_count)
        strength = abs(log_ratio) - self._threshold
        return (
            copysign(round(strength / _PRECISION) * _PRECISION, log_ratio) if strength > 0 else 0.0
        )
