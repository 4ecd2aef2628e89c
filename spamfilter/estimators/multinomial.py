"""The Multinomial model as an estimator."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.validation import check_non_negative

from spamfilter.bayes.multinomial import Multinomial
from spamfilter.estimators.arrays import Floats, Matrix
from spamfilter.estimators.counting import CountingNB, floored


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

    def _feature_probabilities(self, alpha: Floats) -> Floats:
        model = Multinomial(self.feature_count_, self.feature_count_.sum(axis=1))
        alpha_total = np.broadcast_to(alpha, self.n_features_in_).sum()
        model.smooth([alpha] * len(model.totals), [alpha_total] * len(model.totals))
        return np.array([model.probability(row, label) for label, row in enumerate(model.counts)])

    def _joint_log_proba(self, samples: Matrix) -> Floats:
        log_likelihood: Floats = samples @ floored(self.feature_log_prob_).T
        return log_likelihood + self.class_log_prior_
