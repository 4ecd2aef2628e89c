"""Add up the log ratios r of a field's tokens into a vote: sum(r) / (sum(|r|) + doubt).

A vote lies between -1 and 1, so a long body cannot drown the headers.

The two models' sums of ham-ward and spam-ward ratios are four lanes of one fixed-point integer.
A single `sum` then adds up a field, exactly and so in any order.
"""

from functools import cache

ONE = 1 << 8
MULTINOMIAL_DOUBT = 20 * ONE
BERNOULLI_DOUBT = 5 * ONE
# Only the part beyond this counts: the many mild tokens are mostly each other's echo.
BERNOULLI_THRESHOLD = round(1.7 * ONE)

_LANE = 30  # Room for 100,000 tokens; a field has a few hundred.
_MASK = (1 << _LANE) - 1


@cache
def multinomial_evidence(log_ratio: int) -> int:
    return _in_lanes(log_ratio, abs(log_ratio))


@cache
def bernoulli_evidence(log_ratio: int) -> int:
    return _in_lanes(log_ratio, max(0, abs(log_ratio) - BERNOULLI_THRESHOLD)) << 2 * _LANE


def _in_lanes(sign: int, strength: int) -> int:
    return strength << _LANE if sign > 0 else strength


def of(part: int, whole: int) -> tuple[float, float]:
    """The Multinomial and Bernoulli votes that `part` of a field's `whole` evidence makes."""
    return (
        ((part >> _LANE & _MASK) - (part & _MASK))
        / ((whole >> _LANE & _MASK) + (whole & _MASK) + MULTINOMIAL_DOUBT),
        ((part >> 3 * _LANE) - (part >> 2 * _LANE & _MASK))
        / ((whole >> 3 * _LANE) + (whole >> 2 * _LANE & _MASK) + BERNOULLI_DOUBT),
    )
