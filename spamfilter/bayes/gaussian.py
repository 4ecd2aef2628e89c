"""Gaussian Naive Bayes: within a class, each measurement follows a normal distribution."""

from __future__ import annotations

import math

TYPE_CHECKING = False
if TYPE_CHECKING:
    from spamfilter.bayes.numbers import Numbers

LOG_TAU = math.log(math.tau)
VARIANCE_FLOOR = 0.05
# Added to the sum of squared deviations, so a class seen little is wide and says little.
PRIOR_SPREAD = 0.7

Sums = tuple[float, float, float]  # Of the weights, the values and their squares.
Normal = tuple[float, float, float]  # Mean, variance and log variance.
Parabola = tuple[float, float, float]  # The coefficients of x squared, x and 1.


def moments(count: Numbers, total: Numbers, squares: Numbers) -> tuple[Numbers, Numbers]:
    """Mean and variance from additive statistics."""
    mean = total / count
    return mean, squares / count - mean * mean


def log_density(value: Numbers, mean: Numbers, variance: Numbers, log_variance: Numbers) -> Numbers:
    """log P(value | class). The caller takes the logarithm, once, with its own library."""
    return -0.5 * (LOG_TAU + log_variance + (value - mean) ** 2 / variance)


def fit(sums: Sums) -> Normal:
    mean, variance = moments(*sums)
    variance = max(variance, 0.0) + VARIANCE_FLOOR + PRIOR_SPREAD / sums[0]
    return mean, variance, math.log(variance)


def log_ratio_parabola(ham: Normal, spam: Normal) -> Parabola:
    """log P(x | spam) / P(x | ham) is a parabola in x, so three points fix it."""
    middle = log_density(0.0, *spam) - log_density(0.0, *ham)
    left = log_density(-1.0, *spam) - log_density(-1.0, *ham)
    right = log_density(1.0, *spam) - log_density(1.0, *ham)
    return (left + right) / 2 - middle, (right - left) / 2, middle
