"""Accuracy with feedback: each message is scored, then learned."""

from tempfile import TemporaryDirectory

from benchmarks.common import Bogofilter, by_class, heading, log_odds, misranked, row
from spamfilter.bayes.params import DEFAULTS, Params
from spamfilter.config import Settings
from spamfilter.evaluation import charts, measures
from spamfilter.evaluation.plot import Curve, line_plot
from spamfilter.evaluation.replay import replay

BOGOFILTER_CUTOFF = 0.99


def accuracy(corpora, plot_file):
    heading(
        *("corpus", "(1-ROCA)%", "bogofilter", "ham marked spam", "bogofilter"),
        *("spam not marked", "of these, before the minimum of training", "bogofilter"),
    )
    for corpus in corpora:
        examples = corpus.examples
        results = replay(examples, Settings(), [])
        theirs = replay_bogofilter(examples)
        ham, spam = by_class(examples, [result.verdict for result in results])
        their_ham, their_spam = by_class(examples, theirs)
        row(
            corpus.name,
            f"{misranked(examples, log_odds(results)):.4f}",
            f"{misranked(examples, theirs):.4f}",
            sum(one.verdict == "spam" for one in ham),
            sum(score >= BOGOFILTER_CUTOFF for score in their_ham),
            sum(one.verdict != "spam" for one in spam),
            sum(one.reason is not None for one in spam),
            sum(score < BOGOFILTER_CUTOFF for score in their_spam),
        )
        if plot_file and len(examples) == max(len(other.examples) for other in corpora):
            curves = [
                Curve("spamfilter", *measures.trade_off(*by_class(examples, log_odds(results)))),
                Curve("bogofilter", *measures.trade_off(their_ham, their_spam), "orange"),
            ]
            title = f"Spam missed against ham lost on {corpus.name}"
            plot_file.write_text(line_plot(title, curves, charts.HAM_LOST, charts.SPAM_MISSED))


def replay_bogofilter(examples):
    scores = []
    with TemporaryDirectory() as folder:
        peer = Bogofilter(folder)
        for example in examples:
            scores += peer.scores([example])
            peer.train([example])
    return scores


def each_model_left_out(corpora):
    """A token model that is left out hands its weight to the other."""
    both = DEFAULTS.multinomial_weight + DEFAULTS.bernoulli_weight
    variants = {
        "all three": DEFAULTS,
        "no Multinomial": Params(multinomial_weight=0, bernoulli_weight=both),
        "no Bernoulli": Params(multinomial_weight=both, bernoulli_weight=0),
        "no Gaussian": Params(gaussian_weight=0),
    }
    heading("(1-ROCA)%", *(corpus.name for corpus in corpora))
    for name, params in variants.items():
        row(name, *(f"{_misranked(corpus, Settings(), params):.4f}" for corpus in corpora))


def pruning(corpus):
    heading("`max_tokens`", f"(1-ROCA)% on {corpus.name}")
    for cap in (Settings().max_tokens, 100_000, 30_000, 10_000):
        row(f"{cap:,}", f"{_misranked(corpus, Settings(max_tokens=cap)):.4f}")


def _misranked(corpus, settings, params=DEFAULTS):
    return misranked(
        corpus.examples, log_odds(replay(corpus.examples, settings, [], params=params))
    )
