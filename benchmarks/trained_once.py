"""Accuracy and calibration with no feedback after training."""

import random
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from benchmarks.common import (
    Bogofilter,
    by_class,
    heading,
    log_odds,
    misranked,
    read,
    row,
    write_maildir,
)
from benchmarks.timing import seconds, spamfilter
from spamfilter.bayes import prior
from spamfilter.bayes.odds import logit, sigmoid
from spamfilter.bayes.params import DEFAULTS
from spamfilter.classify.bulk import classify_all
from spamfilter.classify.verdict import verdict_at
from spamfilter.config import Settings
from spamfilter.evaluation import measures
from spamfilter.evaluation.replay import replay, train_then_test

DRAWS = 5
BOGOFILTER_CUTOFFS = (0.45, 0.99)  # Its defaults.


def ours(training, later):
    return log_odds(train_then_test(training, later, Settings(), []))


def theirs(training, later):
    with TemporaryDirectory() as folder:
        peer = Bogofilter(folder)
        peer.train(training)
        return peer.scores(later)


def our_verdicts(training, later, params=DEFAULTS):
    results = train_then_test(training, later, Settings(), [], params=params)
    return [result.verdict.verdict for result in results]


def their_verdicts(training, later):
    ham_cutoff, spam_cutoff = BOGOFILTER_CUTOFFS
    return [
        "spam" if score >= spam_cutoff else "ham" if score <= ham_cutoff else "unsure"
        for score in theirs(training, later)
    ]


def trainable(corpora):
    """Give the corpora whose first half has enough of each class for every scenario."""
    halves = [corpus.halves()[0] for corpus in corpora]
    sizes = [min(map(len, by_class(half, half))) for half in halves]
    return [corpus for corpus, size in zip(corpora, sizes, strict=True) if size >= 75]


def sample(examples, count, chance):
    return [examples[index] for index in sorted(chance.sample(range(len(examples)), count))]


def with_wrong_labels(examples, chance):
    wrong = set(sample(examples, len(examples) // 50, chance))
    return [one._replace(label=1 - one.label) if one in wrong else one for one in examples]


def training_sets(examples):
    """For each scenario, the sets to average over."""
    ham, spam = by_class(examples, examples)
    chances = [random.Random(seed) for seed in range(DRAWS)]
    return {
        "all of it": [examples],
        "50 and 50": [sample(ham, 50, c) + sample(spam, 50, c) for c in chances],
        "all ham, 75 spam": [ham + sample(spam, 75, c) for c in chances],
        "75 ham, all spam": [sample(ham, 75, c) + spam for c in chances],
        "all ham, latest twelfth of spam": [ham + spam[-len(spam) // 12 :]],
    }


def scenarios(corpora):
    """Train on the first half, and test on the second."""
    corpora = trainable(corpora)
    columns = [(training_sets(corpus.halves()[0]), corpus.halves()[1]) for corpus in corpora]
    heading("(1-ROCA)%: ours / bogofilter's", *(corpus.name for corpus in corpora))
    for name in columns[0][0]:
        cells = []
        for sets, later in columns:
            own, peer = (
                mean(misranked(later, score(training, later)) for training in sets[name])
                for score in (ours, theirs)
            )
            cells.append(f"{own:.3f} / {peer:.3f} = {own / peer:.2f}")
        row(name, *cells)


def calibration(corpora):
    heading("corpus", "learned", "log loss", "scored 0.8 to 0.97: mean, share of spam")
    waves = []
    for corpus in trainable(corpora):
        examples = corpus.examples
        alternate = examples[::2], examples[1::2]
        scores = ours(*alternate)
        cases = {
            "one at a time": (examples, log_odds(replay(examples, Settings(), []))),
            "in bulk, every other message": (alternate[1], scores),
            "in bulk, the first half": (corpus.halves()[1], ours(*corpus.halves())),
        }
        for name, (tested, odds) in cases.items():
            pairs = [(sigmoid(value), one.label) for one, value in zip(tested, odds, strict=True)]
            band = [pair for pair in pairs if 0.8 <= pair[0] <= 0.97]
            loss = measures.log_loss(*by_class(tested, odds))
            means = ", ".join(f"{mean(column):.2f}" for column in zip(*band, strict=True))
            row(corpus.name, name, f"{loss:.3f}", f"{means} of {len(band)}")
        used = logit(prior.from_training([*map(len, by_class(alternate[0], alternate[0]))]))
        waves.append((corpus.name, *by_class(alternate[1], [value - used for value in scores])))
    print()
    heading(
        *("corpus", "spam not marked, prior 0.3 to 0.9", "ham marked spam"),
        "worst error of `prior estimate` at 0.1, 0.5, 0.9",
    )
    for name, ham, spam in waves:
        missed = [len(spam) - marked(spam, share) for share in (0.3, 0.9)]
        row(
            name,
            f"{missed[0]} to {missed[1]} of {len(spam)}",
            f"{marked(ham, 0.3)} to {marked(ham, 0.9)} of {len(ham)}",
            ", ".join(f"{estimate_error(ham, spam, share):.3f}" for share in (0.1, 0.5, 0.9)),
        )


def marked(log_ratios, share):
    return sum(verdict_at(ratio + logit(share), Settings()) == "spam" for ratio in log_ratios)


def estimate_error(ham, spam, share, size=600):
    count = round(size * share)
    return max(
        abs(prior.estimate(c.choices(spam, k=count) + c.choices(ham, k=size - count)) - share)
        for c in map(random.Random, range(DRAWS))
    )


def wrong_labels(corpora):
    """Train on the first half with 2% of its labels swapped, and test on the second."""
    heading("(1-ROCA)%", "Ours", "bogofilter's", "Ratio")
    for corpus in trainable(corpora):
        first, later = corpus.halves()
        training = with_wrong_labels(first, random.Random(0))
        own, peer = (misranked(later, score(training, later)) for score in (ours, theirs))
        row(corpus.name, f"{own:.3f}", f"{peer:.3f}", f"{own / peer:.2f}" if peer else "")


def one_class_at_a_time(corpora):
    """Compare `train --spam` followed by `train --ham` with one command, on the two halves."""
    heading("(1-ROCA)%", "One command", "Spam, then ham", "Ratio")
    for corpus in trainable(corpora):
        first, later = corpus.halves()
        with TemporaryDirectory() as folder:
            maildir = write_maildir(Path(folder, "Maildir"), [(e.label, read(e)) for e in first])
            orders = [[maildir]], [["--spam", maildir / ".Junk"], ["--ham", maildir]]
            together, apart = (
                misranked(later, scores_after(Path(folder, f"{len(runs)}.db"), runs, later))
                for runs in orders
            )
        ratio = f"{apart / together:.2f}" if together else ""
        row(corpus.name, f"{together:.3f}", f"{apart:.3f}", ratio)


def scores_after(db, runs, later):
    """Run `train` with each list of arguments, and give the log odds of the later mail."""
    for arguments in runs:
        seconds(spamfilter(db, "train", *arguments))
    verdicts = classify_all([one.source for one in later], Settings(db=str(db)), [])
    return [verdict.log_odds for _, verdict in verdicts]
