"""Bernoulli Naive Bayes: each token is in a message or is not, however often it occurs."""

from __future__ import annotations

from math import log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from spamfilter.bayes.numbers import Numbers

SMOOTHING = 0.6
THRESHOLD = 1.7


def probability(count: Numbers, messages: Numbers, alpha: Numbers) -> Numbers:
    """P(token is present | class), where `count` of the class's `messages` hold the token."""
    return (count + alpha) / (messages + 2 * alpha)


def log_ratio(ham: float, spam: float, spam_share: float) -> float:
    """log P(present | spam) / P(present | ham), smoothed as in `multinomial.log_ratio`.

    Only the part beyond a threshold counts: the many mild tokens are mostly each other's echo.
    """
    ham_share = 1 - spam_share
    ratio = log(
        probability(spam, spam_share, SMOOTHING * spam_share)
        / probability(ham, ham_share, SMOOTHING * ham_share)
    )
    return (
        ratio - THRESHOLD if ratio > THRESHOLD else ratio + THRESHOLD if ratio < -THRESHOLD else 0.0
    )
