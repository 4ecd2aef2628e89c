"""Bernoulli Naive Bayes: each token is in a message or is not, however often it occurs."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from spamfilter.bayes.numbers import Numbers


def probability(count: Numbers, messages: Numbers, alpha: Numbers) -> Numbers:
    """P(token is present | class), where `count` of the class's `messages` hold the token."""
    return (count + alpha) / (messages + 2 * alpha)
