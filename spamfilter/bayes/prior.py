"""The share of spam expected before a message is read."""

from collections.abc import Sequence

from spamfilter.bayes.odds import sigmoid

# People keep their ham and delete their spam, so lopsided folders say little about new mail.
TRAINING_BOUNDS = (0.2, 0.8)
ESTIMATE_BOUNDS = (0.05, 0.95)


def bounded(share: float, bounds: tuple[float, float]) -> float:
    return min(max(share, bounds[0]), bounds[1])


def from_training(ham: int, spam: int) -> float:
    return bounded(spam / (ham + spam), TRAINING_BOUNDS) if ham + spam else 0.5


def estimate(log_ratios: Sequence[float]) -> float:
    """The spam share of unlabelled mail, from each message's log likelihood ratio.

    Expectation-maximisation, after Saerens, Latinne and Decaestecker (2002).
    """
    spam_at_even_odds = [sigmoid(ratio) for ratio in log_ratios]
    share = 0.5
    for _ in range(500):
        posteriors = [share * p / (share * p + (1 - share) * (1 - p)) for p in spam_at_even_odds]
        share, before = bounded(sum(posteriors) / len(posteriors), (1e-6, 1 - 1e-6)), share
        if abs(share - before) < 1e-6:
            break
    return share
