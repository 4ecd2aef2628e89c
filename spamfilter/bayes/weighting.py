"""Weigh a message by how wrong the model was about it (Su et al. 2008)."""

from spamfilter.bayes.odds import sigmoid
from spamfilter.bayes.params import DEFAULTS, WEIGHT_UNIT, Params


def is_one_sided(label: int, mix: float) -> bool:
    """Tell whether the recent messages, of which the share `mix` is spam, all had this label."""
    return mix == label


def weight(
    score: float, label: int, mix: float, class_size: int, draw: float, params: Params = DEFAULTS
) -> int:
    """Return the error in hundredths, from 0 for a sure and right score to 100 for a wrong one.

    `draw` decides which messages are sampled, and is spread evenly from 0 to 1 over them.
    """
    shortfall = params.error_margin - (score if label else -score)
    error = sigmoid(params.error_slope * shortfall)
    sampled_from = params.established_class
    if class_size < params.mix_window or is_one_sided(label, mix):
        # With nothing to contrast it with, all mail soon looks easy, and yet it must be counted.
        error = max(error, params.smallest_error)
        sampled_from = params.established_one_sided_class
    if error < params.smallest_error:
        return 0
    if error < params.sampled_error and class_size >= sampled_from:
        # A few such messages stand in for all: the same weight on average, for half the work.
        error = params.sampled_error if draw < error / params.sampled_error else 0.0
    return round(WEIGHT_UNIT * error)
