"""Sparse input and smoothing in the two models of token counts."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from spamfilter import BernoulliNB, MultinomialNB

X = np.array([[2, 1, 0], [1, 0, 0], [0, 1, 3], [0, 0, 1]])
Y = ["ham", "ham", "spam", "spam"]

pytestmark = pytest.mark.filterwarnings("error")
both_models = pytest.mark.parametrize("model", [MultinomialNB, BernoulliNB])


@both_models
def test_sparse_input_is_neither_densified_nor_changed(model):
    size = 10_000
    counts, labels = 3 * sparse.identity(size, format="csr"), np.arange(size) % 2
    tracemalloc.start()
    try:
        predicted = model().fit(counts, labels).partial_fit(counts, labels).predict(counts)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < size * size / 10
    assert_array_equal(predicted, labels)
    assert (counts.data == 3).all()


@both_models
@pytest.mark.parametrize("dtype", [bool, np.uint8, np.float32])
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_narrow_types_do_not_overflow(model, dtype, layout):
    fitted = model().fit(layout(np.ones((600, 1), dtype)), [0, 1] * 300)
    assert fitted.feature_count_.tolist() == [[300], [300]]


@both_models
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_no_smoothing_still_gives_probabilities(model, layout):
    fitted = model(alpha=0).partial_fit(layout(X), Y, classes=["ham", "spam", "unseen"])
    assert_allclose(fitted.predict_proba(layout(X)), np.eye(3)[[0, 0, 1, 1]], atol=1e-12)
    assert_allclose(fitted.predict_proba(layout([[1, 1, 1]])).sum(), 1)


@both_models
def test_a_tiny_alpha_is_raised_unless_forced(model):
    with pytest.warns(UserWarning, match="alpha was raised") as caught:
        fitted = model(alpha=0, force_alpha=False).fit(X, Y)
    assert caught[0].filename == __file__
    assert_array_equal(fitted.feature_log_prob_, model(alpha=1e-10).fit(X, Y).feature_log_prob_)


def test_bernoulli_smooths_each_feature_with_its_own_alpha():
    fitted = BernoulliNB(alpha=[1, 2, 3]).fit(X, Y)
    assert_allclose(np.exp(fitted.feature_log_prob_[0]), [3 / 4, 3 / 6, 3 / 8])
