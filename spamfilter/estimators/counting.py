"""What the two models of token counts share: counting, smoothing and the class prior."""

import math
import sys
import warnings
from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from spamfilter.estimators.arrays import Floats, Matrix
from spamfilter.estimators.base import Batch, NaiveBayes
from spamfilter.estimators.validation import check_amount, check_amounts, check_flag

SMALLEST_SAFE_ALPHA = 1e-10
LOG_SMALLEST_FLOAT = math.log(sys.float_info.min)


def floored(log_probabilities: Floats) -> Floats:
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
        """The samples as this model counts them."""

    @abstractmethod
    def _feature_probabilities(self, alpha: Floats) -> Floats:
        """P(feature | class) from the counts so far."""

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
        # A class that is yet to come, or an alpha of 0, rightly leads to log(0).
        with np.errstate(divide="ignore", invalid="ignore"):
            self.class_log_prior_ = np.log(prior)
            self.feature_log_prob_ = np.log(self._feature_probabilities(alpha))

    def _checked_alpha(self) -> Floats:
        """One value for all the features, or one for each."""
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
