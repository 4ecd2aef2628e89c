"""Multinomial Naive Bayes: a message is a sequence of draws from its class's bag of tokens."""

from __future__ import annotations

from math import log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from spamfilter.bayes.numbers import Numbers

SMOOTHING = 0.35


def probability(count: Numbers, total: Numbers, alpha: Numbers, alpha_total: Numbers) -> Numbers:
    """P(token | class) with Lidstone smoothing; `alpha_total` is alpha summed over all tokens."""
    return (count + alpha) / (total + alpha_total)


def log_ratio(ham: float, spam: float, spam_share: float) -> float:
    """log P(token | spam) / P(token | ham), from the token's weighted counts.

    Each class is smoothed in proportion to its size, so an unseen token says nothing however
    lopsided the training. Only the classes' relative sizes then matter, and these stand for totals.
    """
    ham_share = 1 - spam_share
    return log(
        probability(spam, spam_share, SMOOTHING * spam_share, 0.0)
        / probability(ham, ham_share, SMOOTHING * ham_share, 0.0)
    )
