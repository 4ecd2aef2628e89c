"""How good scores are. `ham` and `spam` hold each class's scores, and higher means spam."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betaincinv, expit, logit, ndtri

Floats = NDArray[np.float64]

_TAIL = 0.025  # On each side of a 95% confidence interval.
_MAX_DECIMALS = 15


class Estimate(NamedTuple):
    """A share, and its 95% confidence interval."""

    share: float
    low: float
    high: float


def proportion(count: int, total: int) -> Estimate:
    """With the exact interval of Clopper and Pearson (1934), which holds for rare events too."""
    low = betaincinv(count, total - count + 1, _TAIL) if count else 0
    high = betaincinv(count + 1, total - count, 1 - _TAIL) if count < total else 1
    return Estimate(count / total, float(low), float(high))


def misranked(ham: ArrayLike, spam: ArrayLike) -> Estimate:
    """1 - ROCA: the share of ham and spam pairs in the wrong order, with ties counting half.

    The variance is that of DeLong et al. (1988), taken to the logit scale to stay above zero.
    """
    by_ham, by_spam = _share_below(ham, spam), 1 - _share_below(spam, ham)
    share = float(by_ham.mean())
    separate_pairs = min(len(by_ham), len(by_spam))
    if separate_pairs < 2 or not (np.ptp(by_ham) or np.ptp(by_spam)):
        # No spread to go by, yet a perfect ranking of a few messages proves little.
        return proportion(round(share * separate_pairs), separate_pairs)._replace(share=share)
    variance = by_ham.var(ddof=1) / len(by_ham) + by_spam.var(ddof=1) / len(by_spam)
    margin = ndtri(1 - _TAIL) * math.sqrt(variance) / (share * (1 - share))
    return Estimate(share, float(expit(logit(share) - margin)), float(expit(logit(share) + margin)))


def log_loss(ham: ArrayLike, spam: ArrayLike) -> float:
    """The mean of -ln P(label), from log odds."""
    return float(np.logaddexp(0, np.concatenate([np.asarray(ham), -np.asarray(spam)])).mean())


def trade_off(ham: ArrayLike, spam: ArrayLike) -> tuple[Floats, Floats]:
    """The shares of ham lost and of spam missed at every cut-off, strictest first."""
    ham, spam = np.sort(ham), np.sort(spam)
    cutoffs = np.unique(np.concatenate([ham, spam, [np.inf]]))[::-1]
    lost = len(ham) - np.searchsorted(ham, cutoffs)
    return lost / len(ham), np.searchsorted(spam, cutoffs) / len(spam)


def spam_missed_at(ham: ArrayLike, spam: ArrayLike, ham_lost: float) -> float:
    """The least share of spam missed by a cut-off that loses at most this share of ham."""
    return float(np.mean(np.asarray(spam) <= _highest_kept(ham, ham_lost)))


def cutoff_for(ham: ArrayLike, spam: ArrayLike, ham_lost: float) -> float | None:
    """That cut-off, from probabilities, in few decimals. None if it would have to reach 1."""
    kept = _highest_kept(ham, ham_lost)
    scores = np.asarray(spam)
    lowest_caught = scores[scores > kept].min(initial=1.0)
    for decimals in range(2, _MAX_DECIMALS + 1):
        cutoff: float = (math.floor(kept * 10**decimals) + 1) / 10**decimals
        if kept < cutoff <= lowest_caught and cutoff < 1:
            return cutoff
    return None


def reliability(ham: ArrayLike, spam: ArrayLike, bins: int) -> tuple[Floats, Floats]:
    """From probabilities: the mean one in each bin that has mail, and its true share of spam."""
    scores = np.concatenate([np.asarray(ham), np.asarray(spam)])
    counts, edges = np.histogram(scores, bins, (0, 1))
    used = counts > 0
    predicted = np.histogram(scores, edges, weights=scores)[0]
    return predicted[used] / counts[used], np.histogram(spam, edges)[0][used] / counts[used]


def _share_below(scores: ArrayLike, others: ArrayLike) -> Floats:
    scores, others = np.asarray(scores), np.sort(others)
    twice = np.searchsorted(others, scores, "left") + np.searchsorted(others, scores, "right")
    return np.asarray(twice / (2 * len(others)))


def _highest_kept(ham: ArrayLike, ham_lost: float) -> float:
    ham = np.sort(ham)
    # Rounding first keeps 0.29 * 100 from coming out as 28.
    allowed = min(math.floor(round(ham_lost * len(ham), 9)), len(ham) - 1)
    return float(ham[-1 - allowed])
