"""The Gaussian model as an estimator."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from spamfilter.bayes import gaussian
from spamfilter.estimators.base import Batch, Floats, NaiveBayes, check_amount, check_amounts
from spamfilter.estimators.summary import Summary, pool, stack, summarise

# What stands in for a variance of 0, as a share of the widest feature's variance.
STAND_IN_VARIANCE_SHARE = 1e-9


class GaussianNB(NaiveBayes):
    """Naive Bayes over measurements. Takes dense input, in which NaN is a missing value.

    One normal distribution for each class and feature, as in John and Langley (1995),
    "Estimating Continuous Distributions in Bayesian Classifiers". A missing value is left out,
    in learning and in scoring. A class that never showed a feature borrows the distribution
    of all the classes together.

    Parameters
    ----------
    priors : a prior in the order of `classes_`, summing to 1; by default the training shares.
    var_smoothing : the share of a batch's largest feature variance that is added to each of
        that batch's variances.

    Attributes
    ----------
    classes_ : the labels, sorted.
    class_count_, class_prior_ : each class's total weight, and P(class).
    theta_, var_ : by class, each feature's mean and smoothed variance, which is never 0.
    epsilon_ : what was added to the variances of the latest batch.
    """

    class_prior_: Floats
    theta_: Floats
    var_: Floats
    epsilon_: float
    _by_class: Summary

    _input_rules: ClassVar[dict[str, Any]] = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}

    def __init__(self, *, priors: ArrayLike | None = None, var_smoothing: float = 1e-9) -> None:
        self.priors = priors
        self.var_smoothing = var_smoothing

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _learn(self, batch: Batch) -> None:
        class_count = self._class_count_with(batch)
        prior = self._prior(class_count)
        with np.errstate(over="ignore", invalid="ignore"):
            epsilon = self._epsilon(batch.samples)
            by_class = _summarise_classes(batch, epsilon)
            if self.__sklearn_is_fitted__():
                by_class = pool(stack([self._by_class, by_class]))
            overall = pool(by_class)
        if not np.isfinite(overall.variance).all():
            raise ValueError("The values in X are so far apart that their variance overflows.")

        self.class_count_, self.class_prior_ = class_count, prior
        self.epsilon_, self._by_class = epsilon, by_class
        borrows = (by_class.weight == 0) & (class_count[:, np.newaxis] > 0)
        self.theta_ = np.where(borrows, overall.mean, by_class.mean)
        variance = np.where(borrows, overall.variance, by_class.variance)
        stand_in = STAND_IN_VARIANCE_SHARE * overall.variance.max() or 1.0
        self.var_ = np.where(variance > 0, variance, stand_in)

    def _epsilon(self, samples: Floats) -> float:
        """Unweighted, as in scikit-learn."""
        widest = float(summarise(samples, np.ones(len(samples))).variance.max())
        return check_amount("var_smoothing", self.var_smoothing) * widest

    def _prior(self, class_count: Floats) -> Floats:
        if self.priors is None:
            return class_count / float(class_count.sum())
        prior = check_amounts("priors", self.priors, len(class_count), "class")
        if not np.isclose(prior.sum(), 1.0):
            raise ValueError(f"priors must sum to 1, not {prior.sum():g}.")
        return prior

    def _joint_log_proba(self, samples: Floats) -> Floats:
        left_out = np.isnan(samples) | ~self._by_class.weight.any(axis=0)
        log_likelihood = np.empty((len(self.classes_), len(samples)))
        for row, mean, variance in zip(log_likelihood, self.theta_, self.var_, strict=True):
            with np.errstate(over="ignore"):
                densities = gaussian.Normal(mean, variance, np.log(variance)).log_density(samples)
            densities[left_out] = 0.0
            densities.sum(axis=1, out=row)
        if np.isinf(log_likelihood).all(axis=0).any():
            raise ValueError("A value in X is so far from every class that its score overflows.")
        # A class that is yet to come has a prior of 0.
        with np.errstate(divide="ignore"):
            log_prior: Floats = np.log(self.class_prior_)
        return log_likelihood.T + log_prior


def _summarise_classes(batch: Batch, epsilon: float) -> Summary:
    members = (batch.class_indices == index for index in range(len(batch.class_count)))
    by_class = stack([summarise(batch.samples[rows], batch.weights[rows]) for rows in members])
    return by_class._replace(variance=by_class.variance + epsilon)
