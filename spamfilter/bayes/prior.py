"""The share of spam expected before a message is read."""

from collections.abc import Sequence

from spamfilter.bayes.odds import sigmoid
from spamfilter.bayes.params import DEFAULTS, SPAM, Params


def bounded(share: float, bounds: tuple[float, float]) -> float:
    return min(max(share, bounds[0]), bounds[1])


def from_training(messages: Sequence[int], params: Params = DEFAULTS) -> float:
    """Return the share of spam in the messages learned, kept within bounds."""
    total = sum(messages)
    return bounded(messages[SPAM] / total, params.training_prior_bounds) if total else 0.5


def estimate(log_ratios: Sequence[float]) -> float:
    """Estimate the share of spam in unlabelled mail from each message's log likelihood ratio.

    This is expectation-maximisation, after Saerens, Latinne and Decaestecker (2002).
    """
    spam_at_even_odds = [sigmoid(ratio) for ratio in log_ratios]
    share = 0.5
    for _ in range(500):
        posteriors = [share * p / (share * p + (1 - share) * (1 - p)) for p in spam_at_even_odds]
        share, before = bounded(sum(posteriors) / len(posteriors), (1e-6, 1 - 1e-6)), share
        if abs(share - before) < 1e-6:
            break
    return share
