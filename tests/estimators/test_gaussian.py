"""Awkward measurements: far from zero, constant or missing."""

import statistics

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from spamfilter import GaussianNB

Y = np.arange(60) % 2
X = np.random.default_rng(0).normal(size=(60, 3)) + 3 * Y[:, np.newaxis]

pytestmark = pytest.mark.filterwarnings("error")


def learn_in_batches(samples, size, **parameters):
    model = GaussianNB(**parameters)
    for start in range(0, len(Y), size):
        model.partial_fit(samples[start : start + size], Y[start : start + size], classes=[0, 1])
    return model


@pytest.mark.parametrize("batch_size", [1, 7, 60])
@pytest.mark.parametrize("missing_share", [0, 0.4])
@pytest.mark.parametrize(("offset", "spread"), [(0, 1), (1e9, 1e-4), (0, 1e-30)])
def test_moments_match_exact_arithmetic(offset, spread, missing_share, batch_size):
    samples = offset + spread * X
    samples[np.random.default_rng(1).random(X.shape) < missing_share] = np.nan
    model = learn_in_batches(samples, batch_size, var_smoothing=0)
    for label, feature in np.ndindex(model.var_.shape):
        column = samples[label == Y, feature]
        observed = column[~np.isnan(column)].tolist()
        assert_allclose(model.theta_[label, feature], statistics.mean(observed), rtol=1e-12)
        assert_allclose(model.var_[label, feature], statistics.pvariance(observed), rtol=1e-12)


@pytest.mark.parametrize("batch_size", [1, 60])
@pytest.mark.parametrize("var_smoothing", [0, 1e-9])
def test_a_constant_feature_says_nothing(var_smoothing, batch_size):
    padded = np.column_stack([X, np.full(len(X), 0.1)])
    assert_allclose(
        learn_in_batches(padded, batch_size, var_smoothing=var_smoothing).predict_proba(padded),
        learn_in_batches(X, batch_size, var_smoothing=var_smoothing).predict_proba(X),
    )


@pytest.mark.parametrize("value", [0.1, np.nan])
def test_without_any_variation_the_prior_decides(value):
    model = GaussianNB().fit(np.full((4, 2), value), [0, 0, 0, 1], [0.1, 0.3, 0.2, 0.2])
    assert_allclose(model.predict_proba([[0.1, 0.1], [7, -3]]), [[0.75, 0.25]] * 2)


def test_a_feature_that_is_constant_within_each_class_decides():
    model = GaussianNB(var_smoothing=0).fit(Y[:, np.newaxis], Y)
    assert_array_equal(model.predict_proba([[0.1], [0.9]]), np.eye(2))


def test_a_missing_value_is_left_out_of_the_score():
    query = X.copy()
    query[:, 0] = np.nan
    assert_allclose(
        GaussianNB(var_smoothing=0).fit(X, Y).predict_joint_log_proba(query),
        GaussianNB(var_smoothing=0).fit(X[:, 1:], Y).predict_joint_log_proba(X[:, 1:]),
    )


@pytest.mark.parametrize("rows", [Y == 0, Y >= 0], ids=["one class", "every class"])
def test_a_feature_unseen_in_one_of_two_classes_says_nothing(rows):
    samples = X.copy()
    samples[rows, 0] = np.nan
    assert_allclose(
        GaussianNB(var_smoothing=0).fit(samples, Y).predict_proba(X),
        GaussianNB(var_smoothing=0).fit(X[:, 1:], Y).predict_proba(X[:, 1:]),
    )


def test_an_outlier_without_weight_leaves_no_trace():
    samples, weights = X.copy(), np.ones(len(X))
    samples[0], weights[0] = 1e15, 0
    assert_allclose(
        GaussianNB(var_smoothing=0).fit(samples, Y, weights).var_,
        GaussianNB(var_smoothing=0).fit(X[1:], Y[1:]).var_,
        rtol=1e-12,
    )
