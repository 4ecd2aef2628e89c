"""Weighted means and variances that stay accurate far from zero, and skip missing values.

The shifted two-pass method and the pooling rule are from Chan, Golub and LeVeque (1983),
"Algorithms for Computing the Sample Variance: Analysis and Recommendations".
"""

from typing import NamedTuple

import numpy as np

from spamfilter.bayes import gaussian
from spamfilter.estimators.base import Floats


class Summary(NamedTuple):
    """Each feature's observed weight, mean and variance. Without weight, the mean is 0.

    The mean is kept as an observed value and an offset from it, as their sum would round away
    the digits that pooling needs. A constant feature thus has a variance of exactly 0.
    """

    weight: Floats
    origin: Floats
    offset: Floats
    variance: Floats

    @property
    def mean(self) -> Floats:
        return self.origin + self.offset


def summarise(samples: Floats, sample_weights: Floats) -> Summary:
    """Summarise each column, leaving out NaN."""
    if not sample_weights.any():
        return Summary(*np.zeros((len(Summary._fields), samples.shape[1])))
    weights = sample_weights[:, np.newaxis]
    missing = np.isnan(samples)
    if missing.any():
        samples, weights = np.where(missing, 0.0, samples), np.where(missing, 0.0, weights)
    origin = _heaviest(samples, weights)
    return _summarise_offsets(origin, samples - origin, weights)


def stack(summaries: list[Summary]) -> Summary:
    """Join summaries along a new first axis."""
    return Summary(*map(np.array, zip(*summaries, strict=True)))


def pool(parts: Summary) -> Summary:
    """Merge along the first axis: the variance between the parts plus that within them."""
    origin = _heaviest(parts.origin, parts.weight)
    between = _summarise_offsets(origin, parts.origin - origin + parts.offset, parts.weight)
    within = np.divide(
        _weighted_sum(parts.variance, parts.weight),
        between.weight,
        out=parts.variance[0].copy(),
        where=between.weight > 0,
    )
    return between._replace(variance=between.variance + within)


def _summarise_offsets(origin: Floats, offsets: Floats, weights: Floats) -> Summary:
    """Overwrites `offsets`, which can be as large as the training data."""
    weight = weights.sum(axis=0) + np.zeros_like(origin)
    divisor = np.where(weight > 0, weight, 1.0)
    centre = _weighted_sum(offsets, weights) / divisor
    offsets -= centre
    total = _weighted_sum(offsets, weights)
    squares = _weighted_sum(np.square(offsets, out=offsets), weights)
    remainder, variance = gaussian.moments(divisor, total, squares)
    return Summary(weight, origin, centre + remainder, np.maximum(variance, 0.0))


def _heaviest(values: Floats, weights: Floats) -> Floats:
    rows = weights.argmax(axis=0, keepdims=True)
    return np.take_along_axis(values, rows, axis=0).squeeze(axis=0)


def _weighted_sum(values: Floats, weights: Floats) -> Floats:
    total: Floats = np.einsum("i...,i...->...", values, weights)
    return total
