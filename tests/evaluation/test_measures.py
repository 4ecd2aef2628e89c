import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import binomtest
from sklearn import calibration, metrics

from spamfilter.evaluation import measures

RANDOM = np.random.default_rng(0)
HAM = RANDOM.normal(-2, 2, 300).round(1)  # Rounded, so that there are ties.
SPAM = RANDOM.normal(2, 2, 200).round(1)
LABELS, SCORES = [0] * 300 + [1] * 200, np.concatenate([HAM, SPAM])


@pytest.mark.parametrize(("count", "total"), [(0, 50), (3, 1000), (7, 7)])
def test_proportion_has_the_exact_interval(count, total):
    interval = binomtest(count, total).proportion_ci()
    assert measures.proportion(count, total) == pytest.approx((count / total, *interval))


def test_misranked_by_hand():
    # Of four pairs one is tied. Each class has shares 0 and 1/4, so the variance is 1/32.
    assert measures.misranked([0, 1], [1, 2]) == pytest.approx((1 / 8, 0.005977, 0.7724), rel=1e-3)


def test_a_perfect_ranking_of_little_mail_is_still_uncertain():
    assert measures.misranked([0, 1, 2], [3, 4]) == pytest.approx((0, 0, 1 - 0.025**0.5))


def test_misranked_and_log_loss_agree_with_scikit_learn():
    area = metrics.roc_auc_score(LABELS, SCORES)
    assert measures.misranked(HAM, SPAM).share == pytest.approx(1 - area)
    assert measures.log_loss(HAM, SPAM) == pytest.approx(metrics.log_loss(LABELS, expit(SCORES)))


def test_log_loss_of_a_very_sure_mistake_is_finite():
    assert measures.log_loss([1000], [1000]) == 500


def test_curves_agree_with_scikit_learn():
    lost, caught, _ = metrics.roc_curve(LABELS, SCORES, drop_intermediate=False)
    np.testing.assert_allclose(measures.trade_off(HAM, SPAM), (lost, 1 - caught))
    found, given = calibration.calibration_curve(LABELS, expit(SCORES + 0.01), n_bins=10)
    ours = measures.reliability(expit(HAM + 0.01), expit(SPAM + 0.01), 10)
    np.testing.assert_allclose(ours, (given, found))


@pytest.mark.parametrize(("lost", "missed"), [(0.001, 3 / 4), (0.25, 2 / 4), (0.5, 1 / 4)])
def test_spam_tied_with_ham_that_must_be_kept_is_missed(lost, missed):
    assert measures.spam_missed_at([1, 2, 3, 4], [0, 3, 4, 5], lost) == missed


@pytest.mark.parametrize(
    ("ham", "spam", "lost", "cutoff"),
    [
        ([0.1, 0.712, 0.95], [0.9], 0.34, 0.72),
        ([0.1, 0.712, 0.95], [0.7135], 0.34, 0.713),
        ([0.5], [0.9], 0.001, 0.51),
        ([0.99995], [1.0], 0.001, 0.99996),
        ([1.0], [1.0], 0.001, None),
    ],
)
def test_cutoff_is_short_and_costs_no_spam(ham, spam, lost, cutoff):
    assert measures.cutoff_for(ham, spam, lost) == cutoff
