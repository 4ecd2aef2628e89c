"""How much a message teaches: as much as the model was wrong about it (Su et al. 2008)."""

from spamfilter.bayes.odds import sigmoid
from spamfilter.bayes.params import DEFAULTS, WEIGHT_UNIT, Params


def is_one_sided(label: int, mix: float) -> bool:
    """Tell whether the recent messages, of which the share `mix` is spam, all had this label."""
    return mix == label


def weight(
    score: float, label: int, mix: float, class_size: int, draw: float, params: Params = DEFAULTS
) -> int:
    """Give 1 - P(label), in hundredths. `draw` is spread evenly from 0 to 1 over messages."""
    error = sigmoid(-score if label else score)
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
