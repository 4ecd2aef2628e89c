from math import log

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter.bayes import bernoulli, multinomial
from spamfilter.bayes.field import UNSEEN, Field

tokens = st.sets(st.sampled_from("abcdefgh"), min_size=1)
lessons = st.lists(st.tuples(tokens, st.integers(0, 1), st.integers(1, 100)), max_size=20)


def trained(taught):
    """As it is when read back from a file."""
    learner = Field(UNSEEN)
    for lesson in taught:
        learner.add(*lesson)
    field = Field(learner.totals)
    field.hold_all(dict(learner.counts))
    return field


def test_votes_follow_the_documented_formulas():
    field = trained([({"win", "cash"}, 1, 100)] * 9 + [({"lunch", "cash"}, 0, 100)] * 9)
    m, b = multinomial.SMOOTHING / 2, bernoulli.SMOOTHING / 2
    weighted, plain = log((9 + m) / m), log((9 + b) / b) - 1.7
    expected = (weighted / (weighted + 20), plain / (plain + 5))
    assert field.votes({"win", "cash", "unseen"}) == pytest.approx(expected, abs=1e-3)
    assert field.votes({"lunch"}) == pytest.approx([-vote for vote in expected], abs=1e-3)


def test_a_token_as_common_in_both_classes_says_little_however_lopsided_the_training():
    field = trained([({"the", "a"}, 0, 100)] * 1000 + [({"the", "b"}, 1, 100)] * 50)
    assert field.votes({"the"}) == pytest.approx((0, 0), abs=0.002)


@given(lessons, tokens)
def test_votes_are_bounded_and_their_parts_add_up(taught, message):
    field = trained(taught)
    votes = field.votes(message)
    assert all(-1 < vote < 1 for vote in votes)
    assert field.votes(message | {"unseen"}) == votes
    parts = field.votes_by_token(message).values()
    assert list(map(sum, zip(*parts, strict=True))) == pytest.approx(votes)


@given(lessons, tokens)
def test_swapping_the_labels_mirrors_the_votes(taught, message):
    mirrored = trained([(present, 1 - label, weight) for present, label, weight in taught])
    assert mirrored.votes(message) == tuple(-vote for vote in trained(taught).votes(message))


@given(lessons, lessons)
def test_remove_undoes_add(kept, undone):
    field, expected = trained(kept + undone), trained(kept)
    for lesson in undone:
        field.remove(*lesson)
    assert field.totals == expected.totals
    assert field.lookup("abcdefgh") == expected.lookup("abcdefgh")


@given(lessons, tokens)
def test_looking_tokens_up_gives_the_same_votes_as_holding_them(taught, message):
    held = trained(taught)
    lazy = Field(
        held.totals, lambda wanted: {t: held.counts[t] for t in wanted if t in held.counts}
    )
    assert lazy.votes(message) == held.votes(message)
