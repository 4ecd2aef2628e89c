"""The models behave as scikit-learn expects a classifier to."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

import spamfilter
from spamfilter import BernoulliNB, GaussianNB, MultinomialNB
from tests.support import shared

MODELS = [MultinomialNB, BernoulliNB, GaussianNB]
CLASS_INDICES = np.arange(90) % 3
X = np.random.default_rng(0).poisson(0.1 + 5 * np.eye(3)[CLASS_INDICES])
Y = np.array(["ham", "news", "spam"])[CLASS_INDICES]


@parametrize_with_checks([model() for model in MODELS])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("model", MODELS)
def test_worked_examples(model):
    examples = json.loads(shared("worked-examples.json").read_text())
    examples = [example for example in examples if getattr(spamfilter, example["model"]) is model]
    assert examples
    for example in examples:
        fitted = model(**example["parameters"]).fit(example["X"], example["y"])
        assert fitted.classes_.tolist() == example["classes"]
        # The examples give five significant digits.
        assert_allclose(fitted.predict_proba([example["query"]])[0], example["probabilities"], 5e-5)


@pytest.mark.parametrize("model", MODELS)
def test_an_unpickled_model_carries_on_learning(model):
    original = model().fit(X[:30], Y[:30])
    restored = pickle.loads(pickle.dumps(original))
    assert_array_equal(
        restored.partial_fit(X[30:], Y[30:]).predict_log_proba(X),
        original.partial_fit(X[30:], Y[30:]).predict_log_proba(X),
    )


@pytest.mark.parametrize(
    "original",
    [MultinomialNB(alpha=[1, 2, 3]), BernoulliNB(binarize=1), GaussianNB(priors=[0.2, 0.3, 0.5])],
)
def test_a_clone_has_the_parameters_and_no_training(original):
    copy = clone(original.fit(X, Y))
    assert copy.get_params() == original.get_params()
    assert not hasattr(copy, "classes_")


@pytest.mark.parametrize(
    ("model", "name", "bad", "good"),
    [
        (MultinomialNB, "class_prior", [1, 0, 0], None),
        (BernoulliNB, "binarize", 100, 1),
        (GaussianNB, "priors", [1, 0, 0], None),
    ],
)
def test_grid_search_finds_the_better_setting(model, name, bad, good):
    search = GridSearchCV(model(), {name: [bad, good]}, cv=3, error_score="raise").fit(X, Y)
    assert search.best_params_ == {name: good}
    assert search.best_score_ > 0.9


@pytest.mark.parametrize("model", MODELS)
def test_data_frames_keep_their_column_names(model):
    frame = pd.DataFrame(X, columns=["meeting", "issue", "prize"])
    fitted = model().fit(frame, pd.Series(Y))
    assert fitted.feature_names_in_.tolist() == ["meeting", "issue", "prize"]
    with pytest.raises(ValueError, match="feature names"):
        fitted.predict(frame[["prize", "issue", "meeting"]])


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize(
    ("model", "name"),
    [(MultinomialNB, "class_prior"), (BernoulliNB, "class_prior"), (GaussianNB, "priors")],
)
def test_a_new_prior_takes_effect_at_the_next_training(model, name, method):
    fitted, prior = model().fit(X, Y), [0.1, 0.1, 0.8]
    before = fitted.predict_proba(X)
    assert_array_equal(fitted.set_params(**{name: prior}).predict_proba(X), before)
    getattr(fitted, method)(X, Y)
    expected = getattr(model(**{name: prior}).fit(X, Y), method)(X, Y)
    assert_array_equal(fitted.predict_proba(X), expected.predict_proba(X))
