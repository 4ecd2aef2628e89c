"""Turn a score into a log likelihood ratio, by Platt scaling on scores taken before learning."""

from collections import Counter
from collections.abc import Sequence

from spamfilter.bayes.odds import sigmoid

WINDOW = 2000  # Of each class, the latest messages that the fit uses.
DEFAULT = (1.0, 0.0)  # Scale and offset.
_PULL = (8.0, 2.0)  # How firmly each is held to its default: the prior's precision.
_SCALE_BOUNDS = (0.3, 4.0)
_BINS_PER_UNIT = 4


def fit(ham_scores: Sequence[float], spam_scores: Sequence[float]) -> tuple[float, float]:
    """Scale and offset, by Newton's method."""
    if not ham_scores or not spam_scores:
        return DEFAULT
    # The classes weigh the same, which takes the training mix out and leaves that to the prior.
    class_weight = 2 / (1 / len(ham_scores) + 1 / len(spam_scores))
    points = [
        (position / _BINS_PER_UNIT, label, count * class_weight / len(scores))
        for label, scores in enumerate((ham_scores, spam_scores))
        for position, count in sorted(Counter([round(s * _BINS_PER_UNIT) for s in scores]).items())
    ]
    scale, offset = DEFAULT
    for _ in range(50):
        scale_step, offset_step = _newton_step(points, scale, offset)
        # Short steps cannot overshoot into the flat ends of the curve.
        length = max(1.0, 2 * abs(scale_step), 2 * abs(offset_step))
        before = scale
        scale = min(max(scale + scale_step / length, _SCALE_BOUNDS[0]), _SCALE_BOUNDS[1])
        offset += offset_step / length
        if abs(scale - before) + abs(offset_step) < 1e-4:
            break
    return scale, offset


def _newton_step(
    points: list[tuple[float, int, float]], scale: float, offset: float
) -> tuple[float, float]:
    scale_slope = _PULL[0] * (DEFAULT[0] - scale)
    offset_slope = _PULL[1] * (DEFAULT[1] - offset)
    scale_curve, offset_curve = _PULL
    cross_curve = 0.0
    for score, label, weight in points:
        probability = sigmoid(scale * score + offset)
        error = weight * (label - probability)
        curve = weight * probability * (1 - probability)
        scale_slope += error * score
        offset_slope += error
        scale_curve += curve * score * score
        cross_curve += curve * score
        offset_curve += curve
    determinant = scale_curve * offset_curve - cross_curve * cross_curve
    return (
        (scale_slope * offset_curve - offset_slope * cross_curve) / determinant,
        (offset_slope * scale_curve - scale_slope * cross_curve) / determinant,
    )
