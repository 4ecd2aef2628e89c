"""Bad input is named, and does the model no harm."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError

from spamfilter import BernoulliNB, GaussianNB, MultinomialNB

X = np.array([[2, 1, 0], [1, 0, 0], [0, 1, 3], [0, 0, 1]])
Y = ["ham", "ham", "spam", "spam"]

every_model = pytest.mark.parametrize("model", [MultinomialNB, BernoulliNB, GaussianNB])


@pytest.mark.parametrize(
    ("estimator", "complaint"),
    [
        (MultinomialNB(alpha=-1), "alpha must be a finite number"),
        (MultinomialNB(alpha=np.nan), "alpha must be a finite number"),
        (MultinomialNB(alpha="1"), "alpha must be a finite number"),
        (MultinomialNB(alpha=[1, 1]), "alpha must hold one number for each feature"),
        (MultinomialNB(alpha=[1, -1, 1]), "alpha must be finite and not negative"),
        (MultinomialNB(fit_prior="no"), "fit_prior must be True or False"),
        (MultinomialNB(force_alpha=None), "force_alpha must be True or False"),
        (MultinomialNB(class_prior=[1]), "class_prior must hold one number for each class"),
        (MultinomialNB(class_prior={"ham": 1}), "class_prior must hold one number"),
        (MultinomialNB(class_prior=[0, 0]), "at least one class"),
        (BernoulliNB(binarize=-1), "binarize must be a finite number"),
        (BernoulliNB(binarize=None), "must be from 0 to 1"),
        (GaussianNB(priors=[0.5, 0.6]), "must sum to 1, not 1.1"),
        (GaussianNB(priors=[1.5, -0.5]), "priors must be finite and not negative"),
        (GaussianNB(var_smoothing=-1), "var_smoothing must be a finite number"),
    ],
)
def test_a_bad_parameter_leaves_the_model_unfitted(estimator, complaint):
    with pytest.raises(ValueError, match=complaint):
        estimator.fit(X, Y)
    with pytest.raises(NotFittedError):
        estimator.predict(X)


def assert_refused_without_harm(model, change, complaint):
    refused, untouched = model().fit(X, Y), model().fit(X, Y)
    with pytest.raises(ValueError, match=complaint):
        refused.partial_fit(**{"X": X, "y": Y, **change})
    assert_array_equal(
        refused.partial_fit(X, Y).predict_joint_log_proba(X),
        untouched.partial_fit(X, Y).predict_joint_log_proba(X),
    )


@every_model
@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"X": X[:, :2]}, "expecting 3 features"),
        ({"X": X + np.inf}, "infinity"),
        ({"y": ["ham", "ham", "spam", "junk"]}, r"\['junk'\], which are not among"),
        ({"y": [0, 0, 1, 1]}, "not among the classes"),
        ({"y": ["ham", None, "spam", "spam"]}, "all strings or all numbers"),
        ({"classes": ["ham", "junk", "spam"]}, "differs from the classes"),
        ({"sample_weight": [1, 1]}, "one number for each sample"),
        ({"sample_weight": [1, 1, 1, -1]}, "not negative"),
        ({"sample_weight": 0}, "nothing to learn"),
    ],
)
def test_a_bad_batch_changes_nothing(model, change, complaint):
    assert_refused_without_harm(model, change, complaint)


def test_negative_counts_change_nothing():
    assert_refused_without_harm(MultinomialNB, {"X": -X}, "Negative values")


def test_measurements_too_large_to_square_change_nothing():
    assert_refused_without_harm(GaussianNB, {"X": X * 1e200}, "variance overflows")


def test_a_measurement_too_large_to_score_is_refused():
    with pytest.raises(ValueError, match="score overflows"):
        GaussianNB().fit(X, Y).predict([[1e200, 0, 0]])


@every_model
def test_the_first_partial_fit_needs_the_classes(model):
    with pytest.raises(ValueError, match="needs classes"):
        model().partial_fit(X, Y)
