"""A Naive Bayes e-mail filter for people who run their own mail."""

from typing import TYPE_CHECKING

__version__ = "0.2.0"
__all__ = [
    "BernoulliNB",
    "GaussianNB",
    "Metadata",
    "MultinomialNB",
    "SpamClassifier",
    "SpamFilter",
    "SpamfilterError",
    "Vectorizer",
]

if TYPE_CHECKING:
    from spamfilter.api import SpamFilter
    from spamfilter.errors import SpamfilterError
    from spamfilter.estimators import (
        BernoulliNB,
        GaussianNB,
        Metadata,
        MultinomialNB,
        SpamClassifier,
        Vectorizer,
    )


def __getattr__(name: str) -> object:
    """Import on first use: delivering one message must not wait for scikit-learn."""
    from importlib import import_module

    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = {"SpamFilter": "api", "SpamfilterError": "errors"}.get(name, "estimators")
    return getattr(import_module(f"{__name__}.{module}"), name)
