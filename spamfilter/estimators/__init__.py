"""The three models and the tokenizer as scikit-learn estimators."""

from spamfilter.estimators.bernoulli import BernoulliNB
from spamfilter.estimators.gaussian import GaussianNB
from spamfilter.estimators.multinomial import MultinomialNB
from spamfilter.estimators.vectorizer import Vectorizer

__all__ = ["BernoulliNB", "GaussianNB", "MultinomialNB", "Vectorizer"]
