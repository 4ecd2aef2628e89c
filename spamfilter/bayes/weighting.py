"""How much a message teaches: as much as the model was wrong about it (Su et al. 2008)."""

from spamfilter.bayes.field import WEIGHT_UNIT
from spamfilter.bayes.odds import sigmoid

RECENT = 30  # So many messages make up the mix of the moment.
SMALLEST_WEIGHT = 2  # In hundredths. A smaller error is not worth the space.
_LARGE_CLASS = 2000
_SAMPLE_EVERY = 8


def is_one_sided(label: int, mix: float) -> bool:
    """Whether the recent messages, of which the share `mix` is spam, all had this label."""
    return mix == label


def weight(score: float, label: int, mix: float, class_size: int) -> int:
    """1 - P(label), in hundredths."""
    error = WEIGHT_UNIT * sigmoid(-score if label else score)
    if error >= SMALLEST_WEIGHT:
        return round(error)
    # With nothing to contrast it with, all mail soon looks easy. Skipping it then would ruin
    # `train --spam` followed by `train --ham`.
    sampled = class_size < _LARGE_CLASS or class_size % _SAMPLE_EVERY == 0
    return SMALLEST_WEIGHT if class_size < RECENT or (is_one_sided(label, mix) and sampled) else 0
