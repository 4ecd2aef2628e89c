from hypothesis import example, given
from hypothesis import strategies as st

from spamfilter.bayes.odds import logit
from spamfilter.classify.verdict import Verdict, verdict_at
from spamfilter.config import Settings
from spamfilter.daemon.points import points_for


@given(st.floats(-1e6, 1e6) | st.floats(-0.2, 0.2), st.floats(0.2, 0.999999))
@example(0.0, 0.98)
@example(-1e-15, 0.98)
@example(-0.04, 0.98)
def test_points_agree_with_the_verdict_however_they_are_rounded(margin, cutoff):
    log_odds = logit(cutoff) + margin
    verdict = verdict_at(log_odds, Settings(spam_cutoff=cutoff))
    points = points_for(Verdict(verdict, log_odds), cutoff)
    assert float(f"{points:.1f}") == points
    assert (points >= 5.0) == (int(points) >= 5) == (verdict == "spam")


def test_mail_that_could_not_be_judged_has_no_points():
    assert points_for(Verdict("unsure", 40.0, "too little training"), 0.98) == 0.0
