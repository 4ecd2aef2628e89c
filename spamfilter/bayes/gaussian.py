"""Gaussian Naive Bayes: within a class, each measurement follows a normal distribution."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from spamfilter.bayes.counts import Numbers
from spamfilter.bayes.params import DEFAULTS, HAM, LABELS, SPAM, VALUE_UNIT, WEIGHT_UNIT, Params

_LOG_TAU = math.log(math.tau)

Values = Sequence[float | None]  # None is a missing value.
Sums = tuple[int, int, int]  # Of the weights, the weighted values and their weighted squares.
NO_SUMS: Sums = (0, 0, 0)


class Normal(NamedTuple):
    """A normal distribution or, in the estimator, an array of them."""

    mean: Numbers
    variance: Numbers
    log_variance: Numbers

    def log_density(self, value: Numbers) -> Numbers:
        """Give log P(value | class)."""
        mean, variance, log_variance = self
        return -0.5 * (_LOG_TAU + log_variance + (value - mean) ** 2 / variance)


def moments(weight: Numbers, total: Numbers, squares: Numbers) -> tuple[Numbers, Numbers]:
    """Give the mean and the variance, from sums that can be added to and subtracted from."""
    mean = total / weight
    return mean, squares / weight - mean * mean


class Gaussian:
    """Keeps the sums of each measurement in each class, and the distribution that they give."""

    def __init__(self, measurements: int, params: Params = DEFAULTS) -> None:
        self._params = params
        self.sums = [[NO_SUMS] * measurements for _ in LABELS]
        self._normals: list[list[Normal | None]] = [[None] * measurements for _ in LABELS]

    def log_ratios(self, values: Values) -> list[float]:
        """Give log P(value | spam) / P(value | ham) for each value, clipped.

        A missing value says nothing, and nor does one that either class has never shown.
        """
        clip = self._params.gaussian_clip
        ratios = [
            spam.log_density(value) - ham.log_density(value)
            if value is not None and ham and spam
            else 0.0
            for value, ham, spam in zip(
                values, self._normals[HAM], self._normals[SPAM], strict=True
            )
        ]
        return [clip if ratio > clip else -clip if ratio < -clip else ratio for ratio in ratios]

    def add(self, values: Values, label: int, weight: int) -> None:
        """Count one message's values. A negative weight takes them out again."""
        for index, value in enumerate(values):
            if value is not None:
                fixed = round(value * VALUE_UNIT)
                self.add_sums(index, label, (weight, weight * fixed, weight * fixed * fixed))

    def add_sums(self, index: int, label: int, more: Sums) -> None:
        weight, total, squares = self.sums[label][index]
        sums = (weight + more[0], total + more[1], squares + more[2])
        is_empty = sums[0] <= 0
        self.sums[label][index] = NO_SUMS if is_empty else sums
        self._normals[label][index] = None if is_empty else self._fit(*sums)

    def _fit(self, weight: int, total: int, squares: int) -> Normal:
        mean, variance = moments(weight, total / VALUE_UNIT, squares / VALUE_UNIT**2)
        widening = self._params.variance_floor + self._params.prior_spread * WEIGHT_UNIT / weight
        variance = max(variance, 0.0) + widening
        return Normal(mean, variance, math.log(variance))
