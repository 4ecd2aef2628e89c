"""Gaussian Naive Bayes: within a class, each measurement follows a normal distribution."""

from __future__ import annotations

import math

TYPE_CHECKING = False
if TYPE_CHECKING:
    from spamfilter.bayes.numbers import Numbers

LOG_TAU = math.log(math.tau)


def moments(count: Numbers, total: Numbers, squares: Numbers) -> tuple[Numbers, Numbers]:
    """Mean and variance from additive statistics."""
    mean = total / count
    return mean, squares / count - mean * mean


def log_density(value: Numbers, mean: Numbers, variance: Numbers, log_variance: Numbers) -> Numbers:
    """log P(value | class). The caller takes the logarithm, once, with its own library."""
    return -0.5 * (LOG_TAU + log_variance + (value - mean) ** 2 / variance)
