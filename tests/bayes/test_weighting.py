from statistics import mean

import pytest

from spamfilter.bayes.odds import logit
from spamfilter.bayes.weighting import weight

HAM, SPAM = 0, 1


def test_a_message_weighs_as_much_as_the_model_was_wrong():
    assert weight(logit(0.7), HAM, 0.5, 1000, 0.5) == 70
    assert weight(logit(0.7), SPAM, 0.5, 1000, 0.5) == 30
    assert weight(logit(0.999), SPAM, 0.5, 1000, 0.0) == 0


def test_easy_mail_still_counts_in_a_small_class_or_with_nothing_to_contrast():
    assert weight(20, SPAM, 0.5, 5, 0.9) == 2
    assert weight(20, SPAM, 1.0, 1000, 0.9) == 2


def test_thinning_keeps_the_average_weight():
    weights = [weight(logit(0.04), HAM, 0.5, 1000, lot / 256) for lot in range(256)]
    assert set(weights) == {0, 10}
    assert mean(weights) == pytest.approx(4, abs=0.05)
