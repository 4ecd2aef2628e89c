"""Time the estimators against scikit-learn's: `python -m benchmarks.estimators`."""

import time
import timeit
from functools import partial

import numpy as np
from scipy import sparse
from sklearn import naive_bayes

import spamfilter

METHODS = ("fit", "partial_fit", "predict_proba")
ROUNDS = 7
SHORTEST_ROUND_SECONDS = 0.03
TOKENS_PER_MESSAGE = 100
COUNT_SHAPES = ((100, 1_000), (50_000, 100_000))
MEASUREMENT_SHAPES = ((100, 10), (100_000, 30))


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


def time_ratio(name, method, X, y):
    """Our best time over theirs. They take turns, so that other load slows both alike."""
    arguments = (X,) if method == "predict_proba" else (X, y)
    ours, theirs = (
        partial(getattr(getattr(library, name)().fit(X, y), method), *arguments)
        for library in (spamfilter, naive_bayes)
    )
    repeats = 1
    while repeats * cpu_seconds(theirs, repeats) < SHORTEST_ROUND_SECONDS:
        repeats *= 2
    rounds = [(cpu_seconds(ours, repeats), cpu_seconds(theirs, repeats)) for _ in range(ROUNDS)]
    our_best, their_best = np.min(rounds, axis=0)
    return our_best / their_best


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def main():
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
            ratios = (f"{time_ratio(name, method, X, y):.2f}" for method in METHODS)
            print_row(name, f"{rows:,} × {columns:,} {layout}", *ratios)


if __name__ == "__main__":
    main()
