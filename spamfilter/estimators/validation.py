"""Checks on parameters, labels and weights, with errors that say what was expected."""

import math
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.multiclass import check_classification_targets

from spamfilter.estimators.arrays import Floats, Indices, Labels


def check_flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def check_amount(name: str, value: object) -> float:
    """One finite number that is not negative."""
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise ValueError(f"{name} must be a finite number, 0 or more, not {value!r}.")
    return float(value)


def check_amounts(name: str, values: ArrayLike, size: int, each: str) -> Floats:
    """A fresh array of `size` finite numbers that are not negative."""
    expected = f"{name} must hold one number for each {each} ({size} in all)"
    try:
        amounts = np.array(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{expected}: {error}") from error
    if amounts.shape != (size,):
        raise ValueError(f"{expected}, but its shape is {amounts.shape}.")
    if not np.isfinite(amounts).all() or amounts.min() < 0:
        raise ValueError(f"Every number in {name} must be finite and not negative.")
    return amounts


def check_weights(sample_weight: ArrayLike | None, n_samples: int) -> Floats:
    if sample_weight is None:
        return np.ones(n_samples)
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_samples, sample_weight)
    weights = check_amounts("sample_weight", sample_weight, n_samples, "sample")
    if not weights.any():
        raise ValueError("Every sample_weight is zero, which leaves nothing to learn from.")
    return weights


def distinct_labels(name: str, labels: ArrayLike) -> Labels:
    try:
        return np.unique(np.asarray(labels))
    except TypeError as error:
        raise ValueError(f"The labels in {name} must be all strings or all numbers.") from error


def encode_labels(y: Labels, classes: Labels | None) -> tuple[Labels, Indices]:
    """The sorted classes, taken from `y` unless given, and each label's place among them."""
    present = distinct_labels("y", y)
    check_classification_targets(y)
    if classes is None:
        classes = present
    elif strangers := set(present.tolist()) - set(classes.tolist()):
        raise ValueError(
            f"y holds the labels {sorted(strangers)}, "
            f"which are not among the classes {classes.tolist()}."
        )
    return classes, np.searchsorted(classes, y)
