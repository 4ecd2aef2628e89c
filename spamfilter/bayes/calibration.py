"""Turn a score into a log likelihood ratio, by Platt scaling on scores taken before learning."""

from collections import Counter
from collections.abc import Sequence

from spamfilter.bayes.odds import logit, sigmoid
from spamfilter.bayes.params import DEFAULTS, Params
from spamfilter.bayes.prior import bounded

_BINS_PER_UNIT = 4

# A message's label, its score, and the share of spam in the messages learned just before it.
Observation = tuple[int, float, float]
_Point = tuple[int, float, float, float]  # Label, score, prior shift and weight.


def fit(observations: Sequence[Observation], params: Params = DEFAULTS) -> tuple[float, float]:
    """Fit the scale and the offset by Newton's method, with a prior that favours the defaults."""
    spam = sum(label for label, _, _ in observations)
    sizes = (len(observations) - spam, spam)
    if not all(sizes):
        return params.default_scale, params.default_offset
    # The classes weigh the same, which takes the training mix out and leaves that to the prior.
    class_weight = 2 / (1 / sizes[0] + 1 / sizes[1])
    # Where the mix at the time was unusual, it explains part of the label, as a prior would.
    usual = spam / len(observations)
    shifts = {
        mix: round(
            _BINS_PER_UNIT * (logit(usual + params.mix_trust * (mix - usual)) - logit(usual))
        )
        for mix in {mix for _, _, mix in observations}
    }
    bins = Counter(
        [(label, round(score * _BINS_PER_UNIT), shifts[mix]) for label, score, mix in observations]
    )
    points = [
        (label, score / _BINS_PER_UNIT, shift / _BINS_PER_UNIT, count * class_weight / sizes[label])
        for (label, score, shift), count in sorted(bins.items())
    ]
    scale, offset = params.default_scale, params.default_offset
    for _ in range(50):
        scale_step, offset_step = _newton_step(points, scale, offset, params)
        # Short steps cannot overshoot into the flat ends of the curve.
        length = max(1.0, 2 * abs(scale_step), 2 * abs(offset_step))
        before = scale
        scale = bounded(scale + scale_step / length, params.scale_bounds)
        offset += offset_step / length
        if abs(scale - before) + abs(offset_step) < 1e-4:
            break
    return scale, offset


def _newton_step(
    points: list[_Point], scale: float, offset: float, params: Params
) -> tuple[float, float]:
    scale_slope = params.scale_precision * (params.default_scale - scale)
    offset_slope = params.offset_precision * (params.default_offset - offset)
    scale_curve, offset_curve = params.scale_precision, params.offset_precision
    cross_curve = 0.0
    for label, score, shift, weight in points:
        probability = sigmoid(scale * score + offset + shift)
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
