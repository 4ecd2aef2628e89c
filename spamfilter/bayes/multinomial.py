"""Multinomial Naive Bayes: a message is a sequence of draws from its class's bag of tokens."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from spamfilter.bayes.numbers import Numbers


def probability(count: Numbers, total: Numbers, alpha: Numbers, alpha_total: Numbers) -> Numbers:
    """P(token | class) with Lidstone smoothing; `alpha_total` is alpha summed over all tokens."""
    return (count + alpha) / (total + alpha_total)
