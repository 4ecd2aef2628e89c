"""What every model shares: learning in batches, and Bayes' rule in log space."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from spamfilter.estimators.arrays import Floats, Indices, Labels, Matrix
from spamfilter.estimators.validation import check_weights, distinct_labels, encode_labels


class Batch(NamedTuple):
    """Checked samples, with each one's class and weight, and the weight of each class."""

    samples: Matrix
    class_indices: Indices
    weights: Floats
    class_count: Floats


class NaiveBayes(ClassifierMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """A classifier that takes the features to be independent within each class."""

    classes_: Labels
    class_count_: Floats
    n_features_in_: int

    _input_rules: ClassVar[dict[str, Any]]

    @abstractmethod
    def _learn(self, batch: Batch) -> None:
        """Add a batch to the model. Whatever can be refused is checked before any change."""

    @abstractmethod
    def _joint_log_proba(self, samples: Matrix) -> Floats:
        """log P(sample, class) for checked samples."""

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def fit(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn afresh from the rows of `X`. A weight of 2 counts a row twice."""
        if self.__sklearn_is_fitted__():
            del self.classes_
        return self._fit_batch(X, y, None, sample_weight)

    def partial_fit(
        self,
        X: Matrix,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn from one more batch. The first call names all the `classes` that will come."""
        known = getattr(self, "classes_", None)
        named = known if classes is None else distinct_labels("classes", classes)
        if named is None:
            raise ValueError("The first call to partial_fit needs classes: every label to come.")
        if known is not None and not np.array_equal(named, known):
            raise ValueError(
                f"classes={named.tolist()} differs from the classes learned so far, "
                f"{known.tolist()}. Call fit to start again."
            )
        return self._fit_batch(X, y, named, sample_weight)

    def _fit_batch(
        self, X: Matrix, y: ArrayLike, classes: Labels | None, sample_weight: ArrayLike | None
    ) -> Self:
        is_first = not self.__sklearn_is_fitted__()
        samples, labels = validate_data(self, X, y, reset=is_first, **self._input_rules)
        classes, class_indices = encode_labels(labels, classes)
        weights = check_weights(sample_weight, len(labels))
        class_count = np.bincount(class_indices, weights, len(classes)).astype(np.float64)
        self._learn(Batch(samples, class_indices, weights, class_count))
        # Set last, so that a model whose first batch was refused is not taken for fitted.
        self.classes_ = classes
        return self

    def _class_count_with(self, batch: Batch) -> Floats:
        earlier = self.class_count_ if self.__sklearn_is_fitted__() else 0.0
        return earlier + batch.class_count

    def predict_joint_log_proba(self, X: Matrix) -> Floats:
        """log P(sample, class): a row for each sample, a column for each of `classes_`."""
        check_is_fitted(self)
        return self._joint_log_proba(validate_data(self, X, reset=False, **self._input_rules))

    def predict_log_proba(self, X: Matrix) -> Floats:
        """log P(class | sample), by Bayes' rule."""
        # Column order makes NumPy's reductions over a few classes much faster.
        scores = np.asfortranarray(self.predict_joint_log_proba(X))
        # With the best class at 0, the sum can neither overflow nor vanish.
        scores -= scores.max(axis=1, keepdims=True)
        scores -= np.log(np.exp(scores).sum(axis=1, keepdims=True))
        return scores

    def predict_proba(self, X: Matrix) -> Floats:
        """P(class | sample): a row for each sample, a column for each of `classes_`."""
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Matrix) -> Labels:
        """The most probable class of each sample."""
        best: Indices = self.predict_joint_log_proba(X).argmax(axis=1)
        return self.classes_[best]
