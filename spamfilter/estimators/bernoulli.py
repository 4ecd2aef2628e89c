"""The Bernoulli model as an estimator."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from spamfilter.bayes.bernoulli import Bernoulli
from spamfilter.estimators.arrays import Floats, Matrix
from spamfilter.estimators.counting import CountingNB, floored
from spamfilter.estimators.validation import check_amount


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

    def _feature_probabilities(self, alpha: Floats) -> Floats:
        model = Bernoulli(self.feature_count_, self.class_count_)
        model.smooth([alpha] * len(model.totals))
        return np.array([model.probability(row, label) for label, row in enumerate(model.counts)])

    def _joint_log_proba(self, samples: Matrix) -> Floats:
        log_present = floored(self.feature_log_prob_)
        with np.errstate(divide="ignore", invalid="ignore"):
            log_absent = floored(np.log(-np.expm1(log_present)))
        # Score an empty sample, then correct for what is present: sparse input stays sparse.
        empty: Floats = self.class_log_prior_ + log_absent.sum(axis=1)
        correction: Floats = self._countable(samples) @ (log_present - log_absent).T
        return empty + correction
