"""A Naive Bayes e-mail filter for people who run their own mail."""

__version__ = "0.1.0"
__all__ = [
    "BernoulliNB",
    "GaussianNB",
    "MultinomialNB",
    "SpamFilter",
    "SpamfilterError",
    "Vectorizer",
]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from spamfilter.api import SpamFilter
    from spamfilter.errors import SpamfilterError
    from spamfilter.estimators import BernoulliNB, GaussianNB, MultinomialNB, Vectorizer


def __getattr__(name: str) -> object:
    """Import on first use: delivering one message must not wait for scikit-learn."""
    from importlib import import_module

    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = {"SpamFilter": "api", "SpamfilterError": "errors"}.get(name, "estimators")
    return getattr(import_module(f"{__name__}.{module}"), name)
