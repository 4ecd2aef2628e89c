"""Time the estimators against scikit-learn's: `python -m benchmarks.estimators [CORPUS]`.

CORPUS is a folder with a TREC index, which gives the large input of messages.
"""

import sys
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn import naive_bayes
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

import spamfilter
from spamfilter import mailboxes

METHODS = ("fit", "partial_fit", "predict_proba")
ROUNDS = 7
SHORTEST_ROUND_SECONDS = 0.03
TOKENS_PER_MESSAGE = 100
COUNT_SHAPES = ((100, 1_000), (50_000, 100_000))
MEASUREMENT_SHAPES = ((100, 10), (100_000, 30))
SMALL_CORPUS = Path(__file__).resolve().parent.parent / "corpus"
MOST_MESSAGES = 5_000
MESSAGE_ROUNDS = 3


def token_counts(random, shape):
    """Made-up counts in which, as in text, a few tokens are common and most are rare."""
    messages, vocabulary = shape
    rows = np.repeat(np.arange(messages), TOKENS_PER_MESSAGE)
    columns = (vocabulary ** random.random(len(rows))).astype(int)
    return sparse.csr_matrix((np.ones_like(rows), (rows, columns)), shape)


def measurements(random, shape):
    return random.normal(size=shape)


def cpu_seconds(call, repeats):
    return timeit.timeit(call, timer=time.process_time, number=repeats) / repeats


def model_ratio(name, method, X, y):
    arguments = (X,) if method == "predict_proba" else (X, y)
    ours, theirs = (
        partial(getattr(getattr(library, name)().fit(X, y), method), *arguments)
        for library in (spamfilter, naive_bayes)
    )
    return time_ratio(ours, theirs, ROUNDS)


def time_ratio(ours, theirs, count):
    """Return our best time over theirs. They take turns, so that other load slows both alike."""
    repeats = 1
    while repeats * cpu_seconds(theirs, repeats) < SHORTEST_ROUND_SECONDS:
        repeats *= 2
    rounds = [(cpu_seconds(ours, repeats), cpu_seconds(theirs, repeats)) for _ in range(count)]
    our_best, their_best = np.min(rounds, axis=0)
    return our_best / their_best


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def time_models():
    random = np.random.default_rng(0)
    print(f"CPU time as a multiple of scikit-learn's, best of {ROUNDS}; below 1 is faster.\n")
    print_row("model", "input", *METHODS)
    print_row("---", "---", *["---:"] * len(METHODS))
    for name, make_input, shapes in (
        ("MultinomialNB", token_counts, COUNT_SHAPES),
        ("BernoulliNB", token_counts, COUNT_SHAPES),
        ("GaussianNB", measurements, MEASUREMENT_SHAPES),
    ):
        for rows, columns in shapes:
            X, y = make_input(random, (rows, columns)), random.integers(2, size=rows)
            layout = "sparse" if sparse.issparse(X) else "dense"
            ratios = (f"{model_ratio(name, method, X, y):.2f}" for method in METHODS)
            print_row(name, f"{rows:,} × {columns:,} {layout}", *ratios)


def small_mail():
    files = sorted(SMALL_CORPUS.glob("*/*.eml"))
    return [file.read_bytes() for file in files], [file.parent.name for file in files]


def large_mail(folder):
    listed = mailboxes.read_index(str(Path(folder) / "index"))
    listed = listed[:: -(-len(listed) // MOST_MESSAGES)]
    return [mailboxes.read(source) for source, _ in listed], [label for _, label in listed]


def time_messages(inputs):
    """Time the estimators of raw messages against the usual pipeline, which parses no MIME."""
    print(f"\nAs a multiple of CountVectorizer and MultinomialNB, best of {MESSAGE_ROUNDS}.\n")
    print_row("estimator", "messages", "fit", "predict_proba")
    print_row("---", "---:", "---:", "---:")
    for name, ours in (
        ("SpamClassifier", spamfilter.SpamClassifier()),
        ("Metadata, GaussianNB", make_pipeline(spamfilter.Metadata(), spamfilter.GaussianNB())),
    ):
        theirs = make_pipeline(CountVectorizer(encoding="latin-1"), naive_bayes.MultinomialNB())
        for X, y in inputs:
            fit = [partial(one.fit, X, y) for one in (ours, theirs)]
            predict = [partial(one.predict_proba, X) for one in (ours, theirs)]
            ratios = [f"{time_ratio(*calls, MESSAGE_ROUNDS):.2f}" for calls in (fit, predict)]
            print_row(name, f"{len(X):,}", *ratios)


def main(corpus=None):
    time_models()
    time_messages([small_mail(), *([large_mail(corpus)] if corpus else [])])


if __name__ == "__main__":
    main(*sys.argv[1:])
