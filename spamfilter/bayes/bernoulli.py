"""Bernoulli Naive Bayes: each token is in a message or is not, however often it occurs."""

from __future__ import annotations

from math import log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from spamfilter.bayes.numbers import Numbers

SMOOTHING = 0.6


def probability(count: Numbers, messages: Numbers, alpha: Numbers) -> Numbers:
    """P(token is present | class), where `count` of the class's `messages` hold the token."""
    return (count + alpha) / (messages + 2 * alpha)


def log_lift(count: float, class_share: float) -> float:
    """log P(present | class) over that of an unseen token; see `multinomial.log_lift`."""
    alpha = SMOOTHING * class_share
    return log(probability(count, class_share, alpha) / probability(0.0, class_share, alpha))
