"""The models give the same numbers as scikit-learn's."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import naive_bayes

import spamfilter

TOLERANCE = {"rtol": 1e-9, "atol": 1e-9, "equal_nan": False}
NAMES = ["MultinomialNB", "BernoulliNB", "GaussianNB"]
LAYOUTS = [np.asarray, sparse.csr_matrix, sparse.csr_array, sparse.csc_array, sparse.coo_array]

# scikit-learn warns of log(0) while a class is yet to come.
pytestmark = pytest.mark.filterwarnings("ignore:divide by zero:RuntimeWarning:sklearn")


def numbers(size, low=0.01, high=10):
    return st.lists(st.floats(low, high), min_size=size, max_size=size).map(np.array)


def parameters(name, n_classes, n_features):
    prior = st.none() | numbers(n_classes).map(lambda shares: shares / shares.sum())
    if name == "GaussianNB":
        return st.fixed_dictionaries(
            {"priors": prior}, optional={"var_smoothing": st.floats(1e-9, 1)}
        )
    options = {"alpha": st.floats(0.01, 10), "fit_prior": st.booleans(), "class_prior": prior}
    if name == "MultinomialNB":
        options["alpha"] |= numbers(n_features)
    else:
        options["binarize"] = st.sampled_from([None, 0.0, 0.5, 2])
    return st.fixed_dictionaries({"force_alpha": st.booleans(), **options})


@st.composite
def problems(draw, name):
    """Parameters, classes, and batches of (X, y, sample_weight)."""
    n_classes, n_features = draw(st.integers(1, 5)), draw(st.integers(1, 8))
    chosen = draw(parameters(name, n_classes, n_features))
    classes = np.array(draw(st.sampled_from([[7, -1, 3, 0, 40], list("cabed")])))[:n_classes]
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    batches = []
    for size in draw(st.lists(st.integers(n_classes + 1, 20), min_size=1, max_size=3)):
        shape = (size, n_features)
        if name == "GaussianNB":
            X = random.normal(draw(numbers(n_features, -10)), draw(numbers(n_features, 0.1)), shape)
        else:
            counts = random.poisson(1.0, shape) * draw(st.sampled_from([1, 0.3]))
            X = counts if chosen.get("binarize", 0) is not None else np.minimum(counts, 1)
            X = draw(st.sampled_from(LAYOUTS))(X)
        batches.append((X, random.choice(classes, size), draw(st.none() | numbers(size))))
    return chosen, classes, batches


def assert_agreement(ours, theirs, X):
    assert_array_equal(ours.classes_, theirs.classes_)
    for attribute in vars(theirs):
        if attribute.endswith("_") and attribute != "classes_":
            expected = getattr(theirs, attribute)
            assert_allclose(getattr(ours, attribute), expected, err_msg=attribute, **TOLERANCE)
    for method in ("predict_joint_log_proba", "predict_log_proba", "predict_proba"):
        expected = getattr(theirs, method)(X)
        assert_allclose(getattr(ours, method)(X), expected, err_msg=method, **TOLERANCE)
    # Rounding may break a tie either way.
    is_clear = theirs.predict_proba(X).max(axis=1) > 0.51
    assert_array_equal(ours.predict(X)[is_clear], theirs.predict(X)[is_clear])


@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=40)
@given(data=st.data())
def test_fit(name, data):
    chosen, classes, batches = data.draw(problems(name))
    ours, theirs = getattr(spamfilter, name)(**chosen), getattr(naive_bayes, name)(**chosen)
    for X, y, weights in batches:
        # A prior needs every class to be there.
        y[: len(classes)] = classes
        assert_agreement(ours.fit(X, y, weights), theirs.fit(X, y, weights), batches[-1][0])


@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=40)
@given(data=st.data())
def test_partial_fit(name, data):
    chosen, classes, batches = data.draw(problems(name))
    ours, theirs = getattr(spamfilter, name)(**chosen), getattr(naive_bayes, name)(**chosen)
    for X, y, weights in batches:
        ours.partial_fit(X, y, classes, weights)
        theirs.partial_fit(X, y, classes, weights)
        assert_agreement(ours, theirs, batches[0][0])


@pytest.mark.parametrize("name", NAMES)
def test_the_parameters_and_their_defaults(name):
    assert getattr(spamfilter, name)().get_params() == getattr(naive_bayes, name)().get_params()
