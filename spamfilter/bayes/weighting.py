"""How much a message teaches: as much as the model was wrong about it (Su et al. 2008)."""

from spamfilter.bayes.field import WEIGHT_UNIT
from spamfilter.bayes.odds import sigmoid

RECENT = 30  # So many messages make up the mix of the moment.
_SMALLEST_ERROR = 2  # In hundredths, like the weights. A smaller one is not worth the space.
_SMALL_ERROR = 10
_ESTABLISHED_CLASS = 300
_LARGE_CLASS = 2000


def is_one_sided(label: int, mix: float) -> bool:
    """Whether the recent messages, of which the share `mix` is spam, all had this label."""
    return mix == label


def weight(score: float, label: int, mix: float, class_size: int, lot: float) -> int:
    """1 - P(label), in hundredths. `lot` is evenly spread from 0 to 1 over messages."""
    error = WEIGHT_UNIT * sigmoid(-score if label else score)
    thinned_from = _ESTABLISHED_CLASS
    if class_size < RECENT or is_one_sided(label, mix):
        # With nothing to contrast it with, all mail soon looks easy. Skipping it then would ruin
        # `train --spam` followed by `train --ham`.
        error, thinned_from = max(error, _SMALLEST_ERROR), _LARGE_CLASS
    if error < _SMALLEST_ERROR:
        return 0
    if error < _SMALL_ERROR and class_size >= thinned_from:
        # A few such messages stand in for all: the same weight on average, for half the work.
        return _SMALL_ERROR if lot < error / _SMALL_ERROR else 0
    return round(error)
