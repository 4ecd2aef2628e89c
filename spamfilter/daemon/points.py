"""A verdict in SpamAssassin's terms: points, a symbol and `X-Spam-*` headers."""

from math import floor

from spamfilter import __version__
from spamfilter.bayes.odds import logit
from spamfilter.classify.delivery import header_value
from spamfilter.classify.verdict import Verdict
from spamfilter.mail.stamping import HEADER, stamp

THRESHOLD = 5.0
_HIGHEST_BELOW_THRESHOLD = 4.9
_LIMIT = 99.9
_MAX_STARS = 50
_REPLACED_FIELDS = rf"{HEADER}|X-Spam-[^\s:]*+"


def exact_points(log_odds: float, spam_cutoff: float) -> float:
    """Return a point for each unit of log odds, with the cut-off for spam at 5.0."""
    return THRESHOLD + log_odds - logit(spam_cutoff)


def points_for(verdict: Verdict, spam_cutoff: float) -> float:
    """Return the points in whole tenths, so that no client rounds them across 5.0."""
    if verdict.reason:
        return 0.0
    exact = exact_points(verdict.log_odds, spam_cutoff)
    low, high = (
        (THRESHOLD, _LIMIT) if verdict.verdict == "spam" else (-_LIMIT, _HIGHEST_BELOW_THRESHOLD)
    )
    return floor(min(max(exact, low), high) * 10) / 10


def symbol(verdict: Verdict) -> str:
    return f"SPAMFILTER_{verdict.verdict.upper()}"


def stamped(message: bytes, verdict: Verdict, points: float) -> bytes:
    """Return the message with our verdict headers in place of any that it came with."""
    is_spam = verdict.verdict == "spam"
    # spamass-milter copies this header but not X-Spamfilter, so it has the probability too.
    status = (
        f"score={points:.1f} required={THRESHOLD} tests={symbol(verdict)}"
        f" probability={verdict.probability:.4f}"
    )
    fields = [
        (HEADER, header_value(verdict)),
        ("X-Spam-Checker-Version", f"spamfilter {__version__}"),
        ("X-Spam-Status", f"{'Yes' if is_spam else 'No'}, {status}"),
        ("X-Spam-Score", f"{points:.1f}"),
        ("X-Spam-Level", "*" * min(int(points), _MAX_STARS)),
    ]
    if is_spam:  # spamass-milter takes any value, even NO, for spam.
        fields.append(("X-Spam-Flag", "YES"))
    return b"".join(stamp(message, fields, replacing=_REPLACED_FIELDS))
