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


def log_lift(count: float, class_share: float) -> float:
    """log P(token | class) over that of an unseen token, in which the class's total cancels.

    Each class is smoothed in proportion to its share of all counts. An unseen token is then
    equally likely in both, however lopsided the training, so lifts compare across classes.
    """
    alpha = SMOOTHING * class_share
    return log(
        probability(count, class_share, alpha, 0.0) / probability(0.0, class_share, alpha, 0.0)
    )
