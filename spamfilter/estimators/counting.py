"""The Multinomial and the Bernoulli model as estimators, which count the tokens of whole arrays."""

import math
import sys
import warnings
from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import Tags
from sklearn.utils.validation import check_non_negative

from spamfilter.bayes.bernoulli import Bernoulli
from spamfilter.bayes.counts import TokenModel
from spamfilter.bayes.multinomial import Multinomial
from spamfilter.estimators.base import (
    Batch,
    Floats,
    Matrix,
    NaiveBayes,
    check_amount,
    check_amounts,
    check_flag,
)

SMALLEST_SAFE_ALPHA = 1e-10
LOG_SMALLEST_FLOAT = math.log(sys.float_info.min)


def _floored(log_probabilities: Floats) -> Floats:
    """Make the impossible merely improbable: with alpha 0, 0 * log(0) would give NaN."""
    return np.fmax(log_probabilities, LOG_SMALLEST_FLOAT)


class CountingNB(NaiveBayes):
    """A model whose statistics are the weighted sums of each class's rows."""

    alpha: ArrayLike
    force_alpha: bool
    fit_prior: bool
    class_prior: ArrayLike | None

    class_log_prior_: Floats
    feature_count_: Floats
    feature_log_prob_: Floats

    _input_rules: ClassVar[dict[str, Any]] = {"accept_sparse": "csr"}

    @abstractmethod
    def _countable(self, samples: Matrix) -> Matrix:
        """Return the samples as this model counts them."""

    @abstractmethod
    def _smoothed_model(self, alpha: Floats) -> TokenModel:
        """Return the model of the counts so far."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        # The estimator checks score on continuous blobs, which are not counts.
        tags.classifier_tags.poor_score = True
        return tags

    def _learn(self, batch: Batch) -> None:
        class_count = self._class_count_with(batch)
        alpha, prior = self._checked_alpha(), self._prior(class_count)

        membership = np.zeros((len(batch.weights), len(class_count)))
        membership[np.arange(len(membership)), batch.class_indices] = batch.weights
        feature_count = np.ascontiguousarray(membership.T @ self._countable(batch.samples))
        if self.__sklearn_is_fitted__():
            feature_count += self.feature_count_

        self.class_count_, self.feature_count_ = class_count, feature_count
        model = self._smoothed_model(alpha)
        # A class that is yet to come, or an alpha of 0, rightly leads to log(0).
        with np.errstate(divide="ignore", invalid="ignore"):
            self.class_log_prior_ = np.log(prior)
            self.feature_log_prob_ = np.log(
                [model.probability(row, label) for label, row in enumerate(model.counts)]
            )

    def _checked_alpha(self) -> Floats:
        """Return one value for all the features, or one for each."""
        alpha: Floats
        if np.isscalar(self.alpha):
            alpha = np.array([check_amount("alpha", self.alpha)])
        else:
            alpha = check_amounts("alpha", self.alpha, self.n_features_in_, "feature")
        if check_flag("force_alpha", self.force_alpha) or alpha.min() >= SMALLEST_SAFE_ALPHA:
            return alpha
        warnings.warn(
            f"alpha was raised to {SMALLEST_SAFE_ALPHA}; force_alpha=True keeps it as given.",
            stacklevel=5,
        )
        return alpha.clip(min=SMALLEST_SAFE_ALPHA)

    def _prior(self, class_count: Floats) -> Floats:
        fit_prior = check_flag("fit_prior", self.fit_prior)
        if self.class_prior is None:
            shares = class_count if fit_prior else np.ones_like(class_count)
            return shares / float(shares.sum())
        prior = check_amounts("class_prior", self.class_prior, len(class_count), "class")
        if not prior.any():
            raise ValueError("class_prior must be above 0 for at least one class.")
        return prior


class MultinomialNB(CountingNB):
    """Naive Bayes over how often each token occurs. Takes dense or sparse counts.

    The multinomial event model of McCallum and Nigam (1998), "A Comparison of Event Models
    for Naive Bayes Text Classification", with Lidstone smoothing.

    Parameters
    ----------
    alpha : added to every count; one number, or one for each feature.
    force_alpha : if false, an alpha below 1e-10 is raised to that, with a warning.
    fit_prior : whether the prior follows the training shares; otherwise it is uniform.
    class_prior : a prior in the order of `classes_`, which overrides `fit_prior`.

    Attributes
    ----------
    classes_ : the labels, sorted.
    class_count_, class_log_prior_ : each class's total weight, and log P(class).
    feature_count_, feature_log_prob_ : by class, each feature's weighted count,
        and log P(feature | class).
    """

    def __init__(
        self,
        *,
        alpha: ArrayLike = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: ArrayLike | None = None,
    ) -> None:
        self.alpha = alpha
        self.force_alpha = force_alpha
        self.fit_prior = fit_prior
        self.class_prior = class_prior

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags

    def _countable(self, samples: Matrix) -> Matrix:
        check_non_negative(samples, "MultinomialNB, which takes counts")
        return samples

    def _smoothed_model(self, alpha: Floats) -> TokenModel:
        model = Multinomial(self.feature_count_, self.feature_count_.sum(axis=1))
        alpha_total = np.broadcast_to(alpha, self.n_features_in_).sum()
        model.smooth([alpha] * len(model.totals), [alpha_total] * len(model.totals))
        return model

    def _joint_log_proba(self, samples: Matrix) -> Floats:
        log_likelihood: Floats = samples @ _floored(self.feature_log_prob_).T
        return log_likelihood + self.class_log_prior_


class BernoulliNB(CountingNB):
    """Naive Bayes over which tokens occur, and which do not. Takes dense or sparse input.

    The multi-variate Bernoulli event model of McCallum and Nigam (1998), "A Comparison of
    Event Models for Naive Bayes Text Classification", with Lidstone smoothing.

    Parameters
    ----------
    alpha : added to the counts of presence and of absence; one number, or one for each feature.
    force_alpha : if false, an alpha below 1e-10 is raised to that, with a warning.
    binarize : a feature is present above this value. None takes values from 0 to 1 as they are.
    fit_prior : whether the prior follows the training shares; otherwise it is uniform.
    class_prior : a prior in the order of `classes_`, which overrides `fit_prior`.

    Attributes
    ----------
    classes_ : the labels, sorted.
    class_count_, class_log_prior_ : each class's total weight, and log P(class).
    feature_count_, feature_log_prob_ : by class, the weight of the samples that hold each
        feature, and log P(feature is present | class).
    """

    def __init__(
        self,
        *,
        alpha: ArrayLike = 1.0,
        force_alpha: bool = True,
        binarize: float | None = 0.0,
        fit_prior: bool = True,
        class_prior: ArrayLike | None = None,
    ) -> None:
        self.alpha = alpha
        self.force_alpha = force_alpha
        self.binarize = binarize
        self.fit_prior = fit_prior
        self.class_prior = class_prior

    def _countable(self, samples: Matrix) -> Matrix:
        values = samples.data if sparse.issparse(samples) else samples
        if self.binarize is None:
            if values.min(initial=0) < 0 or values.max(initial=0) > 1:
                raise ValueError("With binarize=None, every value in X must be from 0 to 1.")
            return samples
        present = (values > check_amount("binarize", self.binarize)).astype(np.float64)
        if sparse.issparse(samples):
            return sparse.csr_array((present, samples.indices, samples.indptr), samples.shape)
        return present

    def _smoothed_model(self, alpha: Floats) -> TokenModel:
        model = Bernoulli(self.feature_count_, self.class_count_)
        model.smooth([alpha] * len(model.totals))
        return model

    def _joint_log_proba(self, samples: Matrix) -> Floats:
        log_present = _floored(self.feature_log_prob_)
        with np.errstate(divide="ignore", invalid="ignore"):
            log_absent = _floored(np.log(-np.expm1(log_present)))
        # Score an empty sample, then correct for what is present: sparse input stays sparse.
        empty: Floats = self.class_log_prior_ + log_absent.sum(axis=1)
        correction: Floats = self._countable(samples) @ (log_present - log_absent).T
        return empty + correction
